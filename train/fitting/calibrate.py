"""Make confidence and abstention mean what they say, on the validation split."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from runtime.text.tokenizer import Tokenizer

MAX_MIN_COVERAGE = 0.5
_TEMPERATURES = np.geomspace(1 / 8, 8, 121)
_PRIOR = 2.0  # pulls the temperature towards 1, which matters only with few texts


def log_loss(scores: np.ndarray, classes: np.ndarray, temperature: float = 1.0) -> float:
    logits = np.log(np.maximum(scores.astype(np.float64), 1e-12)) / temperature
    return float(np.mean(np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(classes)), classes]))


def best_temperature(scores: np.ndarray, classes: np.ndarray) -> float:
    def cost(temperature: float) -> float:
        return len(classes) * log_loss(scores, classes, temperature) + _PRIOR * np.log(temperature) ** 2

    return float(min(_TEMPERATURES, key=cost))


def apply_temperature(model: Any, temperature: float) -> None:
    """Fold it into the last Dense layer, so that nothing downstream needs to know of it."""
    last = [layer for layer in model.layers if isinstance(layer, keras.layers.Dense)][-1]
    last.set_weights([weights / temperature for weights in last.get_weights()])


def min_coverage(texts: Sequence[str], tokenizer: Tokenizer) -> float:
    """A bar well under what unseen texts of this kind reach. A small vocabulary gets a low one."""
    counts = (tokenizer.encode(text)[1:] for text in texts)
    coverages = [known / (known + unknown) for known, unknown in counts if known]
    if not coverages:
        return 0.0
    # The lowest of a few texts says little about the lowest of many.
    margin = 0.8 * len(coverages) / (len(coverages) + 100)
    return round(min(margin * float(np.quantile(coverages, 0.002)), MAX_MIN_COVERAGE), 3)
