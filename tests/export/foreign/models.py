"""The models that other releases of Keras saved, with their answers. saved/make.py made them."""

import json
from pathlib import Path

from export.foreign.adopt import adopt
from export.options import ImportOptions

SAVED = Path(__file__).with_name("saved")
MODELS = sorted(path.name for path in SAVED.iterdir() if path.suffix in (".h5", ".keras"))
BILSTM, VECTORIZED = "keras-2.15.0-bilstm.h5", "keras-3.8.0-vectorized.keras"


def answers_of(name):
    answers = json.loads((SAVED / f"{name}.json").read_text())
    if "vocab" in answers["options"]:
        answers["options"]["vocab"] = SAVED / answers["options"]["vocab"]
    return answers


def adopted(path, labels="xy", **options):
    return adopt(path, ImportOptions(outputs=list(labels), **options))[0]
