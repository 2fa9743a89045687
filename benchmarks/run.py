"""`make bench`: train, export and measure us beside the peers. Run it on an idle machine."""

import argparse
from collections.abc import Callable
from pathlib import Path

from benchmarks import build
from benchmarks.accuracy import classic, everyday, fidelity, own_data, small_data, teachers
from benchmarks.peers import making, table
from benchmarks.platforms import android, mediapipe, web
from benchmarks.speed import commands, drift, imported, predict, serve, stress, summary, targets

# In order: a stage may need the files of one before it.
_NAMED_AS_THEY_ARE = (
    *(build.api, build.training, build.exporting, build.files),
    *(making.stock_models, making.fasttext_models, build.everyday_default, build.everyday_tutorial),
    *(fidelity.fidelity, table.peer_accuracy, table.peer_speed),
    *(targets.targets, predict.interfaces, predict.long_texts, predict.old_interpreter),
    *(commands.commands, commands.formats, stress.stress),
    *(serve.serve_speed, summary.summary_speed, summary.summary_topics),
    *(android.android, mediapipe.mediapipe, web.web, imported.imported),
    *(own_data.other_sets, own_data.fine_tuning, own_data.many_rows),
    *(small_data.small_data, small_data.wrong_labels, small_data.small_data_time),
    *(classic.classic_accuracy, classic.classic_speed, classic.naive_bayes, classic.techniques),
    *(drift.drift_signs, drift.drift_speed),
    *(teachers.unlabelled, teachers.max_size, teachers.encoder),
)
STAGES: dict[str, Callable[[Path], None]] = {stage.__name__: stage for stage in _NAMED_AS_THEY_ARE}
STAGES["everyday"] = everyday.run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/figures.md describes")
    parser.add_argument(
        "--only", nargs="+", choices=STAGES, help="these stages, on the files of an earlier run"
    )
    arguments = parser.parse_args()
    for name in arguments.only or STAGES:
        STAGES[name](arguments.data)


if __name__ == "__main__":
    main()
