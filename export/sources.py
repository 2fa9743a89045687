"""Where checkpoints and their validation samples lie."""

from pathlib import Path

from runtime.errors import SentimentError

ARTIFACTS = Path("artifacts")
PRETRAINED = Path(__file__).with_name("pretrained") / "pretrained.keras"


def default_checkpoint() -> Path:
    trained = ARTIFACTS / "model.keras"
    return trained if trained.exists() else PRETRAINED


def checkpoint_named(name: Path) -> Path:
    """The file that a user means by a path or by `pretrained`."""
    if str(name) == "pretrained":
        return PRETRAINED
    if (name / "saved_model.pb").exists():
        raise SentimentError(
            f"{name} is a SavedModel, which is a program: load it in Keras 2 and save it as model.keras"
        )
    if not name.is_file():
        raise SentimentError(f"there is no model file {name}: `python -m train` makes one")
    return name


def sample_beside(checkpoint: Path) -> Path:
    """Labelled texts to check an export on. They stay out of the checkpoint, which gets shared."""
    return checkpoint.with_suffix(".sample.jsonl")
