"""Search units, embedding size, dropout and learning rate for the best macro F1 on held-out texts."""

from typing import Any

from export.sources import ARTIFACTS
from export.startup import start_tensorflow
from runtime.cli.command import Arguments, command
from runtime.errors import SentimentError, require
from train import cli
from train.data.outputs import CHECKPOINT
from train.options import RECIPE_OPTIONS, flag, number, read_option


@command
def main(argv: Arguments) -> None:
    names = ["model", "max_size", "seed", *RECIPE_OPTIONS]
    parser = cli.make_parser("python -m train.tune", __doc__, ARTIFACTS / "tune", names)
    parser.add_argument("--minutes", default=10, metavar="X", help="the budget (default: 10)")
    parser.add_argument("--trials", metavar="N", help="stop sooner, after so many models")
    arguments = parser.parse_args(argv)
    minutes = read_option("minutes", number(float, 0, 100_000), arguments.minutes)
    most = arguments.trials and read_option("trials", number(int, 1, 100_000), arguments.trials)
    options = cli.read_options(arguments)
    require("train", "optuna")
    splits = cli.read_splits(arguments)
    start_tensorflow()
    from train.fitting.search import Search

    search = Search(splits, arguments.out, options)
    for trial in search.trials(60 * minutes, most):
        print(f"Trial {trial.number + 1}: {_describe(trial)}", flush=True)
    if not (finished := search.finished()):
        raise SentimentError("no model was finished in time: run it again with more --minutes")
    print(f"Best of {len(finished)}: {_describe(finished[0])}")
    print(f"That model is {arguments.out / CHECKPOINT}. The same command continues the search.")


def _describe(trial: Any) -> str:
    facts = trial.user_attrs
    flags = " ".join(f"{flag(name)} {value}" for name, value in facts["settings"].items())
    if trial.value is None:
        return f"skipped {flags} ({facts['reason']})"
    return f"{facts['figures']}, {facts['bytes'] / 1000:,.0f} kB: {flags}"


if __name__ == "__main__":
    main()
