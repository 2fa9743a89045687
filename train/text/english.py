"""English words that need special care, spelled as the standard tokenizer rules leave them."""

from functools import cache

_VERBS = "ai are ca could did do does had has have is might must need sha should was were wo would"
_WORDS = "barely cannot hardly neither never no nobody non none nor not nothing nowhere scarcely without"
_INFORMAL = "nada naught nil nix noone nope nought zilch"
NEGATIONS = frozenset([*_WORDS.split(), *_INFORMAL.split(), *(f"{verb}nt" for verb in _VERBS.split())])


@cache
def stop_words() -> tuple[str, ...]:
    """scikit-learn's list, less the negations."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

    return tuple(sorted(ENGLISH_STOP_WORDS - NEGATIONS))
