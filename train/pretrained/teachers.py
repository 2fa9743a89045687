"""The transformer that the pretrained model learns from: fine-tuned for labels, and as it is for meaning."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tqdm import tqdm

from runtime.labelled import Examples
from runtime.streaming import chunks
from train.distil.hub import HubModel, fast_arithmetic
from train.pretrained.corpora import Corpora, one_hot
from train.pretrained.grammar import LABELS, NEUTRAL, Grammar
from train.pretrained.noise import roughen

# The most texts of each source that the teacher sees. It reads sentences only.
_LESSONS = {
    "goemotions/train": 50_000,
    "tweets/train": 30_000,
    "review-sentences/train": 50_000,
    "vader/tweets": 9_000,
    "vader/news": 9_000,
    "sst3/train": 9_000,
    "sst2/train": 25_000,
    "plain/assistant": 1_500,
    "plain/wikipedia": 1_500,
    "plain/bookings": 1_000,
    "casual-tweets/train": 12_000,
}
_NEVER_NEUTRAL = "sst2/train"  # its phrases teach only the choice between the other two labels
_COMPOSED = 10_000
_LEARNING_RATE, _WARM_UP_STEPS = 1.2e-4, 100
_TEXT_TOKENS, _BATCH_TOKENS = 64, 1_500


def fine_tune(name: str, corpora: Corpora, folder: Path) -> None:
    """Save the encoder `name` into `folder` as a classifier of the three labels, after one epoch."""
    torch.manual_seed(0)
    classifier = transformers.AutoModelForSequenceClassification
    model = HubModel.load(name, classifier, id2label=dict(enumerate(LABELS)))
    network = model.network.eval()  # one epoch needs no dropout
    network.get_input_embeddings().requires_grad_(False)
    examples, polar_only = _choose_lessons(corpora)
    given = corpora.given["roberta"]
    rows = [row[:_TEXT_TOKENS] for row in model.encoded([*examples.texts, *given.texts]).input_ids]
    targets = torch.tensor(np.vstack([one_hot(examples.labels), given.scores]), device=network.device)
    ruled_out = torch.zeros_like(targets)
    ruled_out[polar_only, LABELS.index(NEUTRAL)] = -1e4

    batches = _plan_epoch(rows, random.Random(0))
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, _WARM_UP_STEPS, len(batches))
    for places in tqdm(batches, "Fine-tuning the teacher", unit="batch", disable=None):
        ids = _pad([rows[i] for i in places], model)
        with fast_arithmetic():
            logits = network(ids, attention_mask=ids != model.tokenizer.pad_token_id).logits
        torch.nn.functional.cross_entropy(logits.float() + ruled_out[places], targets[places]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    for part in network, model.tokenizer:
        part.save_pretrained(folder)


def load_labeller(folder: Path) -> Callable[[Sequence[str]], np.ndarray]:
    """From texts to [texts, labels] probabilities."""
    model = HubModel.load(str(folder), transformers.AutoModelForSequenceClassification)
    return lambda texts: _ask(model, texts, lambda output: output.logits.float().softmax(dim=1))


def load_encoder(name: str) -> Callable[[Sequence[str]], np.ndarray]:
    """From texts to sentence vectors of length 1."""
    model = HubModel.load(name, transformers.AutoModel)
    normalize = torch.nn.functional.normalize
    return lambda texts: _ask(model, texts, lambda output: normalize(output.last_hidden_state.mean(dim=1)))


def _choose_lessons(corpora: Corpora) -> tuple[Examples, list[int]]:
    """The labelled texts, and the places of those that say nothing of `neutral`."""
    rng, examples, polar_only = random.Random(0), Examples([], []), list[int]()
    for name, most in _LESSONS.items():
        source = corpora.sources[name]
        places = [place for place, label in enumerate(source.labels) if label]
        chosen = source.subset(rng.sample(places, min(most, len(places))))
        if name == _NEVER_NEUTRAL:
            polar_only += range(len(examples), len(examples) + len(chosen))
        examples += chosen
    sentences = corpora.sources["review-sentences/train"] + corpora.sources["plain/assistant"]
    real = {
        label: [t for t, own in zip(sentences.texts, sentences.labels, strict=True) if own == label]
        for label in LABELS
    }
    grammar = Grammar(0, real)
    composed = grammar.compose(_COMPOSED)
    examples += composed.subset(i for i, text in enumerate(composed.texts) if corpora.allows(text))

    texts = []
    for text, label in zip(examples.texts, examples.labels, strict=True):
        if rng.random() < 0.15:
            text = roughen(text, grammar, polar=label != NEUTRAL)
        texts.append(_restyle(text, rng))
    return Examples(texts, examples.labels), polar_only


def _restyle(text: str, rng: random.Random) -> str:
    """Some sources have no capitals or full stops. The teacher must not learn their labels from that."""
    chance = rng.random()
    if chance < 0.2:
        return text.lower().rstrip(".")
    if chance < 0.8:
        return text[:1].upper() + text[1:] + ("." if text[-1:].isalnum() else "")
    return text


def _plan_epoch(rows: Sequence[list[int]], rng: random.Random) -> list[list[int]]:
    """Batches of texts of like length."""
    order = sorted(range(len(rows)), key=lambda i: len(rows[i]) * rng.uniform(1, 1.25), reverse=True)
    batches, start = [], 0
    while start < len(order):
        size = min(_BATCH_TOKENS // len(rows[order[start]]), 256)
        batches.append(order[start : start + size])
        start += size
    rng.shuffle(batches)
    return batches


def _pad(rows: Sequence[list[int]], model: HubModel) -> torch.Tensor:
    ids = np.full((len(rows), max(map(len, rows))), model.tokenizer.pad_token_id)
    for padded, row in zip(ids, rows, strict=True):
        padded[: len(row)] = row
    return torch.from_numpy(ids).to(model.network.device)


def _ask(model: HubModel, texts: Sequence[str], read: Callable[[Any], torch.Tensor]) -> np.ndarray:
    network = model.network.eval()
    order, answers = [], []
    with torch.no_grad(), fast_arithmetic():
        for places, ids in _batch_equal_lengths(model, texts):
            order += places
            answers.append(read(network(torch.from_numpy(ids).to(network.device))))
    return torch.cat(answers).half().cpu().numpy()[np.argsort(order)]


def _batch_equal_lengths(model: HubModel, texts: Sequence[str]) -> Iterator[tuple[list[int], np.ndarray]]:
    """Places in `texts` and their ids, which need no padding."""
    rows = [row[:_TEXT_TOKENS] for row in model.encoded(texts).input_ids]
    order = sorted(range(len(rows)), key=lambda i: len(rows[i]))
    for length, alike in groupby(order, lambda i: len(rows[i])):
        for places in chunks(alike, lambda _: 1, _BATCH_TOKENS // length):
            yield places, np.array([rows[i] for i in places])
