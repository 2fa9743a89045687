"""Scores from the real MediaPipe. Run as a script, in MediaPipe's own environment, it is the other end."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

PYTHON = Path(__file__).parents[1] / ".tools/mediapipe/bin/python"  # from .ci/install-mediapipe


def mediapipe_scores(model: Path, texts: Sequence[str]) -> list[dict[str, float]]:
    """Each text's labels and their scores, from one TextClassifier."""
    command = [PYTHON, "-I", __file__, model]  # isolated from our environment
    done = subprocess.run(list(map(str, command)), input=json.dumps(texts), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


if __name__ == "__main__":
    from mediapipe.tasks.python.text import TextClassifier

    with TextClassifier.create_from_model_path(sys.argv[1]) as classifier:
        results = [classifier.classify(text).classifications[0].categories for text in json.load(sys.stdin)]
    json.dump([{each.category_name: each.score for each in result} for result in results], sys.stdout)
