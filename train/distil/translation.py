"""Back-translation: paraphrases by way of another language."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

import torch
import transformers

from runtime.text.tokenizer import Tokenizer
from train.distil import answers
from train.distil.hub import HubModel, fast_arithmetic
from train.text.english import NEGATIONS
from train.text.rules import standard_rules

# Translation models are trained on sentences, and leave out much of a longer text.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|(?:<br ?/?>|\n)+")


def paraphrase(texts: Sequence[str], steps: Sequence[tuple[str, str]], folder: Path) -> list[str]:
    """Each text through each (model, prompt) in turn. A sentence that comes back damaged stays as it was."""
    by_text = [list(filter(str.strip, _SENTENCE_END.split(text))) for text in texts]
    translated = originals = list(chain.from_iterable(by_text))
    for name, prompt in steps:
        model = HubModel.load(name, transformers.AutoModelForSeq2SeqLM)
        prompted = [f"{prompt} {text}".strip() for text in translated]
        translated = answers.cached(
            folder, model.identity, partial(_translate, model), prompted, "Translating"
        )
    chosen = map(partial(_choose, Tokenizer(standard_rules())), originals, translated)
    return [" ".join(islice(chosen, len(sentences))) for sentences in by_text]


def _choose(tokenizer: Tokenizer, original: str, paraphrase: str) -> str:
    """A paraphrase must have about the original's length, and as many English negations."""
    before, after = ([word.decode() for word in tokenizer.words(text)] for text in (original, paraphrase))
    same_negations = sum(word in NEGATIONS for word in before) == sum(word in NEGATIONS for word in after)
    return paraphrase if same_negations and len(before) / 2 <= len(after) <= len(before) * 2 else original


def _translate(model: HubModel, texts: list[str]) -> list[str]:
    results: dict[int, str] = {}
    with torch.no_grad(), fast_arithmetic():
        for places, batch in model.batches(texts):
            ids = model.network.generate(
                **batch, max_new_tokens=2 * batch.input_ids.shape[1], do_sample=False
            )
            results.update(
                zip(places, model.tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
            )
    return [results[place] for place in range(len(texts))]
