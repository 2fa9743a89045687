"""The pretrained model's ids: words with their misspellings, one id for all names, and pieces."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from runtime.text.tokenizer import CONTINUES, Tokenizer
from train.pretrained.corpora import Corpora, count_words, sample
from train.pretrained.grammar import LABELS, NEGATIVE, POSITIVE, Grammar, read_lists
from train.text.english import NEGATIONS
from train.text.pieces import choose_pieces
from train.text.rules import MARKS, standard_rules
from train.text.vocabulary import RESERVED

IDS = 19_000
_PIECES, _NAMES = 2_500, 11_000
# What a text of a source counts for, where the others' count for 1.
_WEIGHTS = {"imdb/train": 0.5, "imdb/unlabelled": 0.0, "sst2/train": 0.3, "stars/play-store": 0.4}
_SURELY_ENGLISH = 2_500  # the commonest words stay, however common they are in another language
_JOINABLE = 4_000  # the commonest words also continue a word, as in a hashtag
_MISSPELLED = 6_000  # among the commonest words, those with sentiment get their misspellings
_CASED = (
    "imdb/train",
    "imdb/unlabelled",
    "dynasent/unlabelled",
    "goemotions/train",
    "tweets/train",
    "vader/news",
)
_MADE_UP = re.compile(r"[A-Z][a-z]+|#\w+")  # names and hashtags
_LATIN = re.compile("[0-9a-z\u00df-\u024f\u1e00-\u1eff]+")
_INSIDE_A_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Za-z][a-z]+\b(?!')")


def make_vocabulary(corpora: Corpora) -> list[str]:
    counts, abroad = _count_tokens(corpora), count_words(corpora.foreign)
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    english = {*ranked[:_SURELY_ENGLISH], *corpora.lexicon}
    foreign = {word for word, count in abroad.items() if count >= 2 and count > counts[word] / 3} - english

    taken: set[str] = set()
    entries = [_claim([mark], taken) for mark in MARKS]
    entries += _list_people([name for name in _find_names(corpora) if name not in foreign], taken)
    possessives = {f"{name}s" for name in taken} - english
    wanted = dict.fromkeys([*ranked[:_JOINABLE], *_list_emoji(), *ranked])
    words = [word for word in wanted if word not in taken and word not in foreign and word not in possessives]
    words = words[: IDS - _PIECES - len(entries) - len(RESERVED)]
    taken.update(words)

    # Foreign words get no ids, but their pieces do, so that the language test can tell them.
    latin = [word for word in (*words, *sample(sorted(foreign), 2_000)) if _LATIN.fullmatch(word)]
    pieces = _claim(
        [piece for piece in choose_pieces(latin, 2 * _PIECES) if piece not in taken][:_PIECES], taken
    )
    taken.update(foreign)
    for rank, word in enumerate(words):
        telling = word in corpora.lexicon or word in NEGATIONS
        entries.append([word, *_claim(_other_spellings(word, rank, telling=telling), taken)])
    return [*RESERVED, *map(" ".join, entries), *pieces]


def _list_people(found_names: Sequence[str], taken: set[str]) -> list[list[str]]:
    """The entry of all groups and names, and those that two genders share."""
    people = read_lists("people")
    genders = [_claim(line.split(), taken) for line in people["genders"]]
    groups = [word + ending for word in people["groups"].split() for ending in ("", "s")]
    return [_claim([*groups, *people["names"].split(), *sorted(found_names[:_NAMES])], taken), *genders]


def _list_emoji() -> list[str]:
    listed = " ".join(read_lists("phrases")[label]["emoji"] for label in (NEGATIVE, POSITIVE))
    return [word.decode() for word in Tokenizer(standard_rules()).words(listed)]


def _count_tokens(corpora: Corpora) -> Mapping[str, float]:
    """In how many texts each token is. Composed texts count too, since their words must be known."""
    composed = Grammar(0, dict.fromkeys(LABELS, ("",))).compose(40_000).texts
    sources = {name: examples.texts for name, examples in corpora.sources.items()}
    sources["composed"] = [_MADE_UP.sub("", text) for text in composed]
    tokenizer, totals = Tokenizer(standard_rules()), defaultdict[str, float](float)
    for name, texts in sources.items():
        if weight := _WEIGHTS.get(name, 1):
            for token, count in Counter(
                token for text in texts for token in set(tokenizer.words(text))
            ).items():
                word = token.decode(errors="replace")
                if len(word) <= 20 and sum(map(str.isdigit, word)) <= 3:
                    totals[word] += weight * count
    return totals


def _find_names(corpora: Corpora) -> list[str]:
    """Words that nearly always have a capital inside a sentence, the commonest first."""
    uses = Counter(word for text in corpora.texts(*_CASED) for word in _INSIDE_A_SENTENCE.findall(text))
    common = {*read_lists("people")["common"].split(), *corpora.lexicon}
    return [
        word.lower()
        for word, count in uses.most_common()
        if word[0].isupper() and count >= 4 + 4 * uses[word.lower()] and word.lower() not in common
    ]


def _other_spellings(word: str, rank: int, *, telling: bool) -> Iterator[str]:
    if not (word.isascii() and word.isalpha()):
        return
    if rank < _JOINABLE and len(word) >= 3:
        yield CONTINUES + word
    if rank < 300 or (telling and rank < _MISSPELLED):
        for place, letter in enumerate(word):
            before, after = word[:place], word[place + 1 :]
            if letter in "eo":  # as the rules leave it when it is stretched
                yield before + 2 * letter + after
            if len(word) >= 5 or (len(word) == 4 and after[:1] == letter):
                yield before + after
            if len(word) >= 4:
                yield before + after[:1] + letter + after[1:]


def _claim(spellings: Iterable[str], taken: set[str]) -> list[str]:
    """Those that no other id has, and that the rules leave as they are."""
    free = [
        word for word in dict.fromkeys(spellings) if word not in taken and not re.search(r"([a-z])\1\1", word)
    ]
    taken.update(free)
    return free
