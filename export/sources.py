"""Where checkpoints and their validation samples lie."""

from os import PathLike
from pathlib import Path

from runtime.errors import SentimentError

Name = str | PathLike[str]

ARTIFACTS = Path("artifacts")
PRETRAINED = Path(__file__).with_name("pretrained") / "pretrained.keras"


def checkpoint_named(name: Name | None) -> Path:
    """The file that a user means by a path, a run's folder, `pretrained`, or nothing."""
    if name is None:
        trained = ARTIFACTS / "model.keras"
        return trained if trained.exists() else PRETRAINED
    if str(name) == "pretrained":
        return PRETRAINED
    name = Path(name)
    if (name / "saved_model.pb").exists():
        raise SentimentError(
            f"{name} is a SavedModel, which is a program: load it in Keras 2 and save it as model.keras"
        )
    if name.is_dir():
        name /= "model.keras"
    if not name.is_file():
        raise SentimentError(f"there is no model file {name}: `python -m train` makes one")
    return name


def sample_beside(checkpoint: Path) -> Path:
    """Labelled texts to check an export on. They stay out of the checkpoint, which gets shared."""
    return checkpoint.with_suffix(".sample.jsonl")
