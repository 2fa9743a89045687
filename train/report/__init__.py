"""`report.html`: one self-contained page about a training run."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from export.checkpoint import Checkpoint
from runtime.labelled import Examples
from train.data.outputs import write_text
from train.fitting.loop import Epoch

Scores = tuple[str, Examples, np.ndarray]  # a split's name, its texts and their probabilities


def write(
    path: Path, checkpoint: Checkpoint, training: Examples, history: Sequence[Epoch], scores: Scores
) -> None:
    """A failure is only a warning, as the model matters more. It leaves no earlier model's report behind."""
    try:
        path.unlink(missing_ok=True)
        from train.report.page import Scored, page

        write_text(path, page(checkpoint, training, history, Scored(*scores)))
    except Exception as error:
        warnings.warn(f"the model is saved, but {path} could not be written: {error!r}", stacklevel=2)
