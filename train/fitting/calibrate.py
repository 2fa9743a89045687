"""Make confidence and abstention mean what they say, from texts that the model did not learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from runtime.text.tokenizer import Encoded

MAX_MIN_COVERAGE = 0.5
_FEW_TEXTS = 50  # around here, the texts begin to outweigh the expected biases


@dataclass(frozen=True)
class Calibration:
    """One scale for all the logits, and a bias for each class."""

    scale: float = 1.0
    biases: np.ndarray | float = 0.0

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return special.softmax(self.scale * logits + self.biases, axis=1)

    def fold_into(self, model: Any) -> None:
        """Change the last layer, so that nothing downstream needs to know of calibration."""
        kernel, bias = read_head(model)
        write_head(model, self.scale * kernel, self.scale * bias + self.biases)


def calibrate(logits: np.ndarray, classes: np.ndarray, expected: np.ndarray) -> Calibration:
    """The likeliest calibration. `expected` are the biases that would undo training's class weights."""
    count, width = logits.shape
    # Platt's targets: a few right answers don't prove a model sure.
    doubt = 1 / (count + 2)
    targets = np.eye(width)[classes] * (1 - doubt) + doubt / width

    bias_prior = 1 + (_FEW_TEXTS / count) ** 2

    def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
        log_scale, shifts = values[0], values[1:]
        scaled = np.exp(log_scale) * (logits + shifts)
        loss, slopes = cross_entropy(scaled + expected, targets)
        loss += log_scale**2 + bias_prior * shifts @ shifts
        by_scale = np.sum(slopes * scaled) + 2 * log_scale
        by_shifts = np.exp(log_scale) * slopes.sum(axis=0) + 2 * bias_prior * shifts
        return loss / count, np.array([by_scale, *by_shifts]) / count

    best = optimize.minimize(cost, np.zeros(width + 1), jac=True).x
    scale = float(np.exp(best[0]))
    return Calibration(scale, expected + scale * best[1:])


def cross_entropy(logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The sum over the texts, and its gradient by the logits. A row of `targets` adds up to its weight."""
    logs = special.log_softmax(logits, axis=1)
    return float(-np.sum(targets * logs)), np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets


def read_head(model: Any) -> tuple[np.ndarray, np.ndarray]:
    """The last layer's kernel and bias, with a column for each class."""
    kernel, bias = model.layers[-1].get_weights()
    if len(bias) > 1:
        return kernel, bias
    halves = np.array([-0.5, 0.5])  # a sigmoid of z is the softmax of (-z / 2, z / 2)
    return kernel * halves, bias * halves


def write_head(model: Any, kernel: np.ndarray, bias: np.ndarray) -> None:
    head = model.layers[-1]
    head.set_weights([kernel, bias] if head.units > 1 else [np.diff(kernel), np.diff(bias)])


def min_coverage(encoded: Sequence[Encoded]) -> float:
    """A bar well under what unseen texts of this kind reach. A small vocabulary gets a low one."""
    coverages = [known / (known + unknown) for _, known, unknown in encoded if known]
    if not coverages:
        return 0.0
    # The lowest of a few texts says little about the lowest of many.
    margin = 0.8 * len(coverages) / (len(coverages) + 100)
    return round(min(margin * float(np.quantile(coverages, 0.002)), MAX_MIN_COVERAGE), 3)
