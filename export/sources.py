"""Where checkpoints and their validation samples lie."""

from pathlib import Path

ARTIFACTS = Path("artifacts")
PRETRAINED = Path(__file__).with_name("pretrained") / "pretrained.keras"


def sample_beside(checkpoint: Path) -> Path:
    """Labelled texts to check an export on. They stay out of the checkpoint, which gets shared."""
    return checkpoint.with_suffix(".sample.jsonl")
