"""The two transformers that the pretrained model learns from: one for labels, and one for meaning."""

import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tqdm import tqdm

from runtime.labelled import Examples
from train.distil.hub import HubModel
from train.pretrained.corpora import Corpora
from train.pretrained.grammar import LABELS, NEUTRAL, Grammar
from train.pretrained.noise import roughen

# The most texts of each source that the teacher sees. The others' labels are too noisy, or it has enough.
_LESSONS = {
    **dict.fromkeys(("goemotions/train", "tweets/train", "review-sentences/train"), 50_000),
    **dict.fromkeys(("vader/tweets", "vader/news", "sst3/train", "sst2/train", "stars/play-store"), 9_000),
    **dict.fromkeys(("plain/assistant", "plain/wikipedia", "plain/bookings", "stars/restaurants"), 3_000),
    **dict.fromkeys(("stars/clothing", "apps/all", "imdb/counterfactual"), 1_000),
    "casual-tweets/train": 18_000,
    "imdb/train": 4_000,
}
_NEVER_NEUTRAL = "sst2/train"  # its phrases teach only the choice between the other two labels
_COMPOSED = 16_000
_EPOCHS, _LEARNING_RATE, _WARM_UP = 2, 2e-5, 0.06
_TRAINING_TOKENS, _ANSWERING_TOKENS, _CHUNK_TEXTS = 6_000, 50_000, 50_000


def fine_tune(name: str, corpora: Corpora, folder: Path) -> None:
    """Save the encoder `name` into `folder` as a classifier of the three labels."""
    torch.manual_seed(0)
    model = HubModel.load(
        name, transformers.AutoModelForSequenceClassification, id2label=dict(enumerate(LABELS))
    )
    examples, polar_only = _choose_lessons(corpora)
    network, rng = model.network.train(), random.Random(0)
    rows = model.encoded(examples.texts).input_ids
    classes = torch.tensor([LABELS.index(label) for label in examples.labels], device=network.device)
    ruled_out = torch.zeros(len(rows), len(LABELS), device=network.device)
    ruled_out[polar_only, LABELS.index(NEUTRAL)] = -1e4

    batches = [batch for _ in range(_EPOCHS) for batch in _plan_epoch(rows, rng)]
    usual_size = _EPOCHS * len(rows) / len(batches)
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, _WARM_UP * len(batches), len(batches))
    for places in tqdm(batches, "Fine-tuning the teacher", unit="batch", disable=None):
        ids = _pad([rows[i] for i in places], model)
        with torch.autocast(network.device.type, torch.bfloat16):
            logits = network(ids, attention_mask=ids != model.tokenizer.pad_token_id).logits
        loss = torch.nn.functional.cross_entropy(logits.float() + ruled_out[places], classes[places])
        (loss * min(len(places) / usual_size, 1) ** 0.5).backward()  # a few long texts are a noisy guide
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    for part in network, model.tokenizer:
        part.save_pretrained(folder)


def load_labeller(folder: Path) -> Callable[[Sequence[str]], np.ndarray]:
    """From texts to [texts, labels] logits."""
    model = HubModel.load(str(folder), transformers.AutoModelForSequenceClassification)
    return lambda texts: _ask(model, texts, lambda output: output.logits)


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
        size = min(_TRAINING_TOKENS // len(rows[order[start]]), 256)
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
    network = model.network.to(torch.bfloat16).eval()
    order, answers = [], []
    with torch.inference_mode():
        for places, ids in _batch_equal_lengths(model, texts):
            order += places
            answers.append(read(network(torch.from_numpy(ids).to(network.device))))
    return torch.cat(answers).half().cpu().numpy()[np.argsort(order)]


def _batch_equal_lengths(model: HubModel, texts: Sequence[str]) -> Iterator[tuple[list[int], np.ndarray]]:
    """Places in `texts` and their ids, which need no padding. The next chunk is tokenized meanwhile."""

    def prepare(chunk: list[int]) -> list[tuple[list[int], np.ndarray]]:
        rows = dict(zip(chunk, model.encoded([texts[i] for i in chunk]).input_ids, strict=True))
        batches = []
        for length, alike in groupby(sorted(chunk, key=lambda i: len(rows[i])), lambda i: len(rows[i])):
            places, size = list(alike), _ANSWERING_TOKENS // length
            for start in range(0, len(places), size):
                batch = places[start : start + size]
                batches.append((batch, np.array([rows[i] for i in batch])))
        return batches

    order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
    chunks = [order[start : start + _CHUNK_TEXTS] for start in range(0, len(order), _CHUNK_TEXTS)]
    with ThreadPoolExecutor(1) as executor:
        for batches in executor.map(prepare, chunks):
            yield from batches
