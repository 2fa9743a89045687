"""On Android, java.util.regex is ICU's engine and not the JDK's. So the patterns run on ICU too."""

import ctypes
import ctypes.util
import time

import pytest

from runtime import Classifier
from runtime.text.splitter import MAX_CHARACTERS, nfkc, substitute
from tests.android.texts import longest_texts, typed_texts, unmatched
from train.text.rules import standard_rules

pytestmark = pytest.mark.full

RULES = standard_rules(), Classifier().manifest.rules
SUBSTITUTIONS = list(
    dict.fromkeys(each for rules in RULES for each in (*rules.substitutions, *rules.respellings))
)


class IcuPattern:
    def __init__(self, pattern):
        name = ctypes.util.find_library("icui18n")
        self._library, self._version = ctypes.CDLL(name), name.split(".so.")[1]
        self._handle = ctypes.c_void_p(self._call("open", *_utf16(pattern), 0, None, result=ctypes.c_void_p))

    def replace(self, text, replacement):
        content, size = _utf16(text)  # ICU keeps reading this, so it must outlive the call
        self._call("setText", self._handle, content, size)
        capacity = 2 * size + 16
        output = ctypes.create_string_buffer(2 * capacity)
        written = self._call("replaceAll", self._handle, *_utf16(replacement), output, capacity)
        return output.raw[: 2 * written].decode("utf-16-le", "surrogatepass")

    def _call(self, name, *arguments, result=ctypes.c_int):
        function, status = getattr(self._library, f"uregex_{name}_{self._version}"), ctypes.c_int()
        function.restype = result
        returned = function(*arguments, ctypes.byref(status))
        assert status.value <= 0, f"uregex_{name} failed with {status.value:#x}"
        return returned


def _utf16(text):
    content = text.encode("utf-16-le", "surrogatepass")
    return content, len(content) // 2


def test_each_pattern_and_hint_means_what_it_means_in_python(android_tools):
    texts = [text.lower() for text in typed_texts(4000, "icu", more="\0ж\udc00")]
    assert unmatched(SUBSTITUTIONS, texts) == []
    for each in SUBSTITUTIONS:
        pattern, hint = IcuPattern(each.pattern), each.hint and IcuPattern(each.hint)
        for text in texts:
            expected = substitute([each], text)
            assert pattern.replace(text, each.replacement) == expected, ascii((each.pattern, text))
            if hint and expected != text:
                assert hint.replace(text, "") != text, ascii((each.hint, text))


def test_the_longest_texts_overflow_no_stack_and_take_little_time(android_tools):
    texts = [*longest_texts(), nfkc("ⅲ" * MAX_CHARACTERS)]
    for each in SUBSTITUTIONS:
        pattern = IcuPattern(each.pattern)
        for text in (text for text in texts if each.guard in text):
            start = time.process_time()
            pattern.replace(text, each.replacement)
            assert time.process_time() - start < 5, ascii((each.pattern, text[:20]))
