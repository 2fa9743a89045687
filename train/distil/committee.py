"""Several teachers' answers as one."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import optimize, special

from runtime.labelled import Examples
from train.data.split import classes_of

Teacher = Callable[[Sequence[str]], np.ndarray]  # texts to [texts, classes] logits

_PRIOR = 5.0  # pulls the weights towards equal shares, which matters only with few texts


def as_teacher(score: Callable[[Sequence[str]], np.ndarray]) -> Teacher:
    return lambda texts: np.log(np.maximum(score(texts), 1e-7))


def weights(teachers: Sequence[Teacher], validation: Examples | None, labels: Sequence[str]) -> np.ndarray:
    """How much of each teacher's logits gives the validation labels the highest likelihood."""
    equal = np.full(len(teachers), 1 / len(teachers))
    if not validation:
        return equal
    answers = np.stack([teacher(validation.texts) for teacher in teachers], axis=-1)
    classes = classes_of(validation, labels)

    def cost(shares: np.ndarray) -> float:
        likelihoods = special.log_softmax(answers @ shares, axis=1)[np.arange(len(classes)), classes]
        return _PRIOR * np.sum((shares - equal) ** 2) - likelihoods.sum()

    return optimize.minimize(cost, equal, bounds=[(0, None)] * len(teachers)).x


def probabilities(answers: Sequence[np.ndarray], shares: np.ndarray) -> np.ndarray:
    return special.softmax(np.stack(answers, axis=-1) @ shares, axis=1)
