"""Texts that reach each of the tokenizer's rules, for its other implementations."""

import random
import re

from runtime.text.splitter import MAX_CHARACTERS

WORDS = "good Good GOOD fine bad the The don't DON’T he'll I aaa sooo goood baaad goodbad badly #sogood é 好"
TYPED = r"""
<br/> <p> </p> <a href="x"> <style> <script> </script> <!-- --> <!DOCTYPE [b] [/url] [url=a] < > [ ] ( ) { }
&amp; &lt; &Eacute; &nope; &#39; &#36; &#92; &#x1F600; &#XD800; &#9999999; &#0; & ; &&
https:// ftp:// www. WWW. a.b example.com .org .co/a :8080/ 10.0.0.1 a@b @shop @ \\host\share \ / ?a=1 # % + ~
f*ck f** f#*king sh*t s** bull b*d h@ppy b@d sh!t a$$ * $ ing er ty s t
4.5 3 5 10 100 /5 /10 stars star min out of . ... , ! ? ' " _ - = | ^
:) :-( :'( :D :P :/ :s :| ;) ;_; ;( =) =( ^_^ -_- >_< T_T -.- <3 </3 👍 👍🏽 👎 🤮 ❤️ ☃ 🇫🇷 👨‍👩‍👧
"""
PIECES = [*WORDS.split(), *TYPED.split(), *" " * 40, *"\t\n\r\x85\u2028"]
# Each starts a match that never ends, or one that is as long as the text.
RUNS = r"a e ab a. a- 1. 1 d ) / \ * @ a@ a@a. &a < <a <a= <!-- <style> [b= www.a a.com/ a:// :( ^_ -_ 👍"
STARTS = ["https://", "<a b=", "<style>", "[url=", "\\\\ab\\", "<3", ":", "a.com/"]


def typed_texts(count, seed, more=()):
    """Random pieces, joined with and without spaces."""
    rng, pieces = random.Random(seed), [*PIECES, *more]
    return ["".join(rng.choices(pieces, k=rng.randrange(30))) for _ in range(count)]


def longest_texts():
    """What would overflow a stack or take quadratic time, if a pattern could."""
    pairs = [("", run) for run in RUNS.split()] + [(start, run) for start in STARTS for run in "a3d(/"]
    return [(start + run * MAX_CHARACTERS)[:MAX_CHARACTERS] for start, run in pairs]


def unmatched(substitutions, texts):
    """The patterns that these texts do not exercise."""
    lowered = [text.lower() for text in texts]
    return [each.pattern for each in substitutions if not any(map(re.compile(each.pattern).search, lowered))]
