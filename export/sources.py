"""Where checkpoints and their validation samples lie."""

from pathlib import Path

from runtime.errors import SentimentError

ARTIFACTS = Path("artifacts")
PRETRAINED = Path(__file__).with_name("pretrained") / "pretrained.keras"


def checkpoint_named(name: Path) -> Path:
    """The file that a user means by a path or by `pretrained`."""
    if str(name) == "pretrained":
        return PRETRAINED
    if not name.is_file():
        raise SentimentError(f"there is no model file {name}: `python -m train` makes one")
    return name


def sample_beside(checkpoint: Path) -> Path:
    """Labelled texts to check an export on. They stay out of the checkpoint, which gets shared."""
    return checkpoint.with_suffix(".sample.jsonl")
