"""A Hugging Face text classifier as a teacher."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from tqdm import tqdm

from runtime.errors import SentimentError
from runtime.labelled import Examples
from runtime.tables.options import label_key
from train.data.split import classes_of, fingerprint
from train.distil import answers
from train.distil.hub import HubModel, configuration, fast_arithmetic

_CLASSIFIER = transformers.AutoModelForSequenceClassification
_EPOCHS, _BATCH, _LEARNING_RATE, _WARM_UP = 3, 16, 5e-5, 0.1


class Transformer:
    """Gives [texts, classes] log-probabilities of the data's labels, and keeps its work in `folder`.

    `renamed` maps its labels to the data's. A plain encoder is first fine-tuned on the data.
    """

    def __init__(
        self, name: str, data: Examples, renamed: Mapping[str, str], folder: Path, seed: int
    ) -> None:
        self._folder, labels = folder, sorted(set(data.labels))
        if not any(
            kind.endswith("ForSequenceClassification") for kind in configuration(name).architectures or ()
        ):
            if renamed:
                raise SentimentError(f"{name} is no classifier and has no labels: leave out --teacher-labels")
            name = str(_fine_tune(name, data, folder, seed))
        self.model = HubModel.load(name, _CLASSIFIER)
        own = self.model.network.config.id2label
        self._columns = _columns([own[place] for place in sorted(own)], labels, renamed)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        rows = answers.cached(self._folder, self.model.identity, self._logits, texts, "Asking the teacher")
        logits = np.array(rows).reshape(len(texts), self.model.network.config.num_labels)
        merged = np.stack([np.logaddexp.reduce(logits[:, places], axis=1) for places in self._columns], 1)
        return merged - np.logaddexp.reduce(merged, axis=1, keepdims=True)

    def _logits(self, texts: list[str]) -> list[list[float]]:
        logits = np.empty((len(texts), self.model.network.config.num_labels))
        with torch.no_grad(), fast_arithmetic():
            for places, batch in self.model.batches(texts):
                logits[places] = self.model.network(**batch).logits.float().cpu()
        return logits.round(3).tolist()


def _columns(own: Sequence[str], labels: Sequence[str], renamed: Mapping[str, str]) -> list[list[int]]:
    """For each of the data's labels, the places of the teacher's labels that mean it."""
    keys = list(map(label_key, own))
    meanings = [label_key(renamed.get(key, key)) for key in keys]
    columns = [[i for i, meaning in enumerate(meanings) if meaning == label_key(label)] for label in labels]
    if (
        not all(columns)
        or set(renamed) - set(keys)
        or {*map(label_key, renamed.values())} - {*map(label_key, labels)}
    ):
        raise SentimentError(
            f"the teacher's labels are {', '.join(own)} and the data's are {', '.join(labels)}: "
            "match each of the data's with --teacher-labels TEACHERS=YOURS,TEACHERS=YOURS"
        )
    return columns


def _fine_tune(name: str, data: Examples, folder: Path, seed: int) -> Path:
    """The folder of the encoder as a classifier of the data's labels. An earlier run's is used again."""
    labels = sorted(set(data.labels))
    torch.manual_seed(seed)
    model = HubModel.load(name, _CLASSIFIER, id2label=dict(enumerate(labels)))
    result = folder / f"teacher-{fingerprint([data], model.identity)[:12]}"
    if not result.exists():
        _fit(model, data.texts, torch.tensor(classes_of(data, labels)))
        with tempfile.TemporaryDirectory(dir=folder) as temporary:
            for part in model.network, model.tokenizer:
                part.save_pretrained(Path(temporary, "teacher"))
            Path(temporary, "teacher").rename(result)
    return result


def _fit(model: HubModel, texts: Sequence[str], classes: torch.Tensor) -> None:
    network, encoded = model.network.train(), model.encoded(texts)
    lengths = torch.tensor(list(map(len, encoded.input_ids)))
    batches = []
    for _ in range(_EPOCHS):
        alike = (lengths * (1 + 0.3 * torch.rand(len(texts)))).argsort().split(_BATCH)
        batches += [alike[i] for i in torch.randperm(len(alike))]
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, _WARM_UP * len(batches), len(batches))
    for places in tqdm(batches, "Fine-tuning the teacher", unit="batch", disable=None):
        with fast_arithmetic():
            batch = model.padded(encoded, places.tolist())
            loss = network(**batch, labels=classes[places].to(network.device)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
