"""Fit a model to labelled texts."""

import sys

from export.sources import ARTIFACTS
from runtime.cli.command import Arguments, command
from train import cli, fit_splits
from train.data.outputs import METRICS, REPORT
from train.options import OPTIONS


@command
def main(argv: Arguments) -> None:
    parser = cli.make_parser("python -m train", __doc__, ARTIFACTS, ["test", "unlabelled", *OPTIONS])
    arguments = parser.parse_args(argv)
    options, out = cli.read_options(arguments), arguments.out
    if not arguments.data and "init" not in options:
        options.setdefault("model", "bilstm")
    try:
        run = fit_splits(cli.read_splits(arguments), out, options)
    except KeyboardInterrupt as stop:
        print(*stop.args, file=sys.stderr, end="\n" * len(stop.args))
        raise
    print(*run.metrics["notes"], *run.metrics["verdict"], sep="\n")
    print(f"Wrote {run.path}, {out / METRICS} and {out / REPORT}")


if __name__ == "__main__":
    main()
