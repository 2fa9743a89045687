import gzip
import io
import random
import struct
import zipfile

import numpy as np
import pytest

from runtime import SentimentError
from train.text.vector_files import read_vectors

VECTORS = [("the", [0.5, -1.0, 2.0]), ("café", [0.25, 0.0, -0.125]), ("1984", [10.0, 3.0, 1.0])]
GLOVE = "the 0.5 -1 2.0\ncafé 2.5e-1 0 -.125\n1984 10 3 1\n".encode()
BINARY = [word.encode() + b" " + struct.pack("<3f", *vector) for word, vector in VECTORS]
FILES = {
    "glove.txt": GLOVE,
    "glove.txt.gz": gzip.compress(GLOVE, mtime=0),
    "windows.txt": b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n") + b"\r\n",
    "tabs.txt": GLOVE.replace(b" ", b"\t").rstrip(),
    "word2vec.vec": b"3 3\n" + GLOVE.replace(b"\n", b" \n"),
    "word2vec.bin": b"3 3\n" + b"\n".join(BINARY) + b"\n",
    "packed.bin.gz": gzip.compress(b"3 3\n" + b"".join(BINARY), mtime=0),
}


def read(path, content):
    path.write_bytes(content)
    return [(word, vector.tolist()) for word, vector in read_vectors(path)]


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("glove.txt"), content)
    return buffer.getvalue()


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_vectors(tmp_path, name):
    assert read(tmp_path / name, FILES[name]) == VECTORS


@pytest.mark.parametrize("binary", [False, True])
def test_what_gensim_writes_is_read(tmp_path, binary):
    """Over a megabyte, so that records straddle the chunks in which a binary file is read."""
    from gensim.models import KeyedVectors

    theirs, count = KeyedVectors(300), 1000 if binary else 20
    theirs.add_vectors([f"wörd{n}" for n in range(count)], np.random.default_rng(0).normal(size=(count, 300)))
    theirs.save_word2vec_format(str(tmp_path / "vectors"), binary=binary)
    words, vectors = zip(*read_vectors(tmp_path / "vectors"), strict=True)
    assert list(words) == theirs.index_to_key
    np.testing.assert_array_equal(vectors, theirs.vectors)


def test_a_word_may_hold_spaces(tmp_path):
    assert read(tmp_path / "a.txt", b"the 1 2\n. . . 3 4\n") == [("the", [1, 2]), (". . .", [3, 4])]


REFUSED = {
    "line 2 is not a word and 2 numbers": b"a 1 2\nb 1\n",
    "line 3 is not a word and 2 numbers": b"a 1 2\nb 1 2\nc 1 2 3\n",
    "line 1 is not a word and its numbers": b"a,1,2\n",
    "line 1 has something else than numbers": b"a 0,5 0,25\n",
    "huge or missing number": b"a 1 nan\n",
    "promises 4 words and it has 3": b"4 3\n" + GLOVE,
    "cut short": FILES["word2vec.bin"][:-5],
    "the limit is 4,096": b"1 99999999999\n",
    "it is empty": b"",
    "carriage returns alone": GLOVE.replace(b"\n", b"\r"),
    "unpack it first": zipped(GLOVE),
    "in UTF-8": GLOVE.decode().encode("utf-16"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, message):
    with pytest.raises(SentimentError, match=message):
        read(tmp_path / "a.txt", REFUSED[message])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_damage_gives_sound_vectors_or_our_error(tmp_path, name):
    rng, refused = random.Random(0), 0
    pieces = b"", b" ", b"\n", b"\0", b"\xff", b"-", b"1e99", b"inf", b"9" * 30, b"\x7f\x80\x80\x7f"
    for _ in range(200):
        content = bytearray(FILES[name])
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(content))
            content[place : place + rng.choice((0, 1, 4))] = rng.choice([*pieces, rng.randbytes(2)])
        try:
            vectors = [vector for _, vector in read(tmp_path / name, content)]
        except SentimentError:
            refused += 1
        else:
            assert len(set(map(len, vectors))) <= 1
            assert np.isfinite(vectors).all()
    assert refused > 20
