"""Search units, embedding size, dropout and learning rate for the best macro F1 on validation texts."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from export.sources import ARTIFACTS
from export.startup import start_tensorflow
from runtime.cli.command import Arguments, command
from runtime.errors import SentimentError, require
from runtime.labelled import Examples
from train import models
from train.cli import arguments as shared
from train.cli import options
from train.data.split import MIN_TEXTS_TO_SPLIT, fingerprint
from train.fitting import size

if TYPE_CHECKING:
    from optuna.trial import FrozenTrial

    from train.recipe import Recipe

_MAX_TOO_LARGE = 20  # trials in a row


@dataclass(frozen=True)
class Search:
    """A search that lives in the folder `out`. Options that `fixed` sets are not searched."""

    model: str
    fixed: dict[str, Any]
    data: Examples
    validation: Examples
    out: Path
    seed: int = 0
    max_bytes: int | None = None

    def trials(self, seconds: float, most: int | None = None) -> Iterator[FrozenTrial]:
        """Yield each new trial as it ends, and keep the best model of all in `out`."""
        from optuna.trial import TrialState

        from train.run import figures, save, train

        deadline, space = time.monotonic() + seconds, self._space()
        done = too_large = 0
        while done != most and time.monotonic() < deadline:
            trial = self._study.ask(space)
            try:
                recipe = self._sized(self._recipe(_settings(trial.params)))
            except SentimentError as error:
                trial.set_user_attr("reason", str(error))
                yield self._study.tell(trial, state=TrialState.PRUNED)
                if (too_large := too_large + 1) == _MAX_TOO_LARGE:
                    raise
                continue
            try:
                run = train(recipe, self.data, self.validation, seed=self.seed, deadline=deadline)
            except TimeoutError:
                return
            score = figures(run.checkpoint, self.validation)["f1"]
            if all(score > other.value for other in self.finished()):
                save(run, self.out)
            trial.set_user_attr("bytes", size.int8_bytes(run.checkpoint))
            yield self._study.tell(trial, score)
            done, too_large = done + 1, 0

    def finished(self) -> list[Any]:
        """The trials that have a score, the best first."""
        scored = [trial for trial in self._study.trials if trial.value is not None]
        return sorted(scored, key=lambda trial: -trial.value)

    @cached_property
    def _study(self) -> Any:
        """The stored study, with the trial that was cut short, or else the model's defaults, next in line."""
        import optuna
        from optuna.storages.journal import JournalFileBackend, JournalStorage

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        log = self.out / "study.log"
        try:
            storage = JournalStorage(JournalFileBackend(str(log)))
        except (LookupError, TypeError, ValueError) as error:
            raise SentimentError(f"{log} is damaged: delete it to start the search again") from error
        identity = fingerprint(
            [self.data, self.validation], self.model, self.fixed, self.seed, self.max_bytes
        )
        if any(
            each.best_trial and each.study_name != identity
            for each in optuna.get_all_study_summaries(storage)
        ):
            raise SentimentError(f"{self.out} holds a search on other texts or options: give another --out")
        study = optuna.create_study(
            storage=storage, study_name=identity, direction="maximize", load_if_exists=True
        )
        # The same seed would draw the same first trials again.
        seed = (self.seed + len(study.trials)) % 2**32
        study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=5)
        for trial in study.get_trials(states=[optuna.trial.TrialState.RUNNING]):
            study.tell(trial.number, state=optuna.trial.TrialState.FAIL)
            study.enqueue_trial(trial.params)
        if not study.trials:
            study.enqueue_trial(self._defaults)
        return study

    @cached_property
    def _defaults(self) -> dict[str, float]:
        """The model's own value of each setting that is searched."""
        recipe = self._recipe({})
        own = {
            "embedding_size": recipe.embedding,
            "units": recipe.units,
            "dropout": recipe.dropout,
            "learning_rate": recipe.learning_rate,
        }
        if not (searched := {name: value for name, value in own.items() if value and name not in self.fixed}):
            raise SentimentError(f"{self.model} has nothing left to search: use `python -m train`")
        return searched

    def _space(self) -> dict[str, Any]:
        from optuna.distributions import FloatDistribution, IntDistribution

        def around(name: str, default: float) -> Any:
            if name == "learning_rate":
                return FloatDistribution(default / 8, default * 4, log=True)
            if name == "dropout":
                return FloatDistribution(0, 0.6, step=0.05)
            return IntDistribution(8, 128, log=True)  # narrower vectors would stay float

        return {name: around(name, default) for name, default in self._defaults.items()}

    def _recipe(self, settings: dict[str, float]) -> Recipe:
        return options.applied(models.recipe_named(self.model), self.fixed | settings)

    def _sized(self, recipe: Recipe) -> Recipe:
        """With as many words as fit, so that the search weighs wider vectors against more of them."""
        from train.run import unfitted

        if self.max_bytes is None:
            return recipe
        built = partial(unfitted, data=self.data, validation=self.validation)
        return size.fitting(recipe, self.max_bytes, built, narrow=False)


def _settings(params: dict[str, float]) -> dict[str, float]:
    """Rounded, so that the printed options give the same model."""
    return {name: x if isinstance(x, int) else float(f"{x:.2g}") for name, x in sorted(params.items())}


def _described(trial: FrozenTrial) -> str:
    flags = " ".join(f"{options.flag(name)} {value}" for name, value in _settings(trial.params).items())
    if trial.value is None:
        return f"skipped {flags} ({trial.user_attrs['reason']})"
    return f"macro F1 {trial.value:.2%}, {trial.user_attrs['bytes'] / 1000:,.0f} kB: {flags}"


@command
def main(argv: Arguments) -> None:
    parser = shared.parser("python -m train.tune", __doc__, ARTIFACTS / "tune", test=False)
    add, between = parser.add_argument, options.between
    add("--model", choices=models.NAMES, default="bilstm", help="default: bilstm")
    add(
        "--minutes", type=between(float, 0, 100_000), default=10, metavar="X", help="the budget (default: 10)"
    )
    add("--trials", type=between(int, 1, 100_000), metavar="N", help="stop sooner, after so many models")
    add("--max-size", type=size.parse, metavar="SIZE", help="of the int8 TFLite file, such as 300kB")
    options.add_arguments(parser)
    arguments = parser.parse_args(argv)
    fixed, model, out, seed = options.given(arguments), arguments.model, arguments.out, arguments.seed
    require("train", "optuna")
    data, validation, _ = shared.read_splits(arguments, partial(print, flush=True))

    start_tensorflow()
    from train.run import divided

    data, validation = divided(models.recipe_named(model), data, validation, seed)
    if not validation:
        raise SentimentError(f"tuning needs --validation, or at least {MIN_TEXTS_TO_SPLIT} different texts")
    search = Search(model, fixed, data, validation, out, seed, arguments.max_size)
    for trial in search.trials(60 * arguments.minutes, arguments.trials):
        print(f"Trial {trial.number + 1}: {_described(trial)}", flush=True)
    if not (finished := search.finished()):
        raise SentimentError("no model was finished in time: run it again with more --minutes")
    print(f"Best of {len(finished)}: {_described(finished[0])}")
    print(f"That model is {out / 'model.keras'}. The same command continues the search.")


if __name__ == "__main__":
    main()
