"""Search units, embedding size, dropout and learning rate for the best macro F1 on validation texts."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from export.sources import ARTIFACTS
from export.startup import start_tensorflow
from runtime.command import Arguments, command
from runtime.errors import SentimentError, require
from train import arguments as shared
from train import models, options
from train.split import MIN_TEXTS_TO_SPLIT, Split, fingerprint

if TYPE_CHECKING:
    from optuna.trial import FrozenTrial

    from export.checkpoint import Checkpoint
    from train.recipe import Recipe

_MAX_TOO_LARGE = 30  # trials in a row


@dataclass(frozen=True)
class Search:
    """A search that lives in the folder `out`. Options that `fixed` sets are not searched."""

    model: str
    fixed: dict[str, Any]
    data: Split
    validation: Split | None
    out: Path
    seed: int = 0
    max_kb: float | None = None

    def trials(self, seconds: float, most: int | None = None) -> Iterator[FrozenTrial]:
        """Yield each new trial as it ends, and keep the best model of all in `out`."""
        from optuna.trial import TrialState

        deadline, space, study = time.monotonic() + seconds, self._space(), self.study()
        done = too_large = 0
        while done != most and time.monotonic() < deadline:
            trial = study.ask(space)
            recipe = options.applied(models.recipe_named(self.model), self.fixed | trial.params)
            best = study.best_value if self.finished(study) else -1.0
            try:
                score, kilobytes = self._attempt(recipe, best, deadline)
            except TimeoutError:
                return
            trial.set_user_attr("kb", kilobytes)
            yield study.tell(trial, score, TrialState.PRUNED if score is None else TrialState.COMPLETE)
            done, too_large = (done, too_large + 1) if score is None else (done + 1, 0)
            if too_large == _MAX_TOO_LARGE:
                raise SentimentError(f"{too_large} models in a row are over --max-kb: lower --words")

    def study(self) -> Any:
        """The stored study, with the trial that was cut short, or else the model's defaults, next in line."""
        import optuna
        from optuna.storages.journal import JournalFileBackend, JournalStorage

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        storage = JournalStorage(JournalFileBackend(str(self.out / "study.log")))
        study = optuna.create_study(
            storage=storage, study_name="tune", direction="maximize", load_if_exists=True
        )
        identity = fingerprint([self.data, self.validation], self.model, self.fixed, self.seed, self.max_kb)
        if study.user_attrs.get("identity", identity) != identity:
            raise SentimentError(f"{self.out} holds a search on other texts or options: give another --out")
        study.set_user_attr("identity", identity)
        # The same seed would draw the same first trials again.
        seed = (self.seed + len(study.trials)) % 2**32
        study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=5)
        for trial in study.get_trials(states=[optuna.trial.TrialState.RUNNING]):
            study.tell(trial.number, state=optuna.trial.TrialState.FAIL)
            study.enqueue_trial(trial.params)
        if not study.trials:
            defaults = self._defaults()
            study.enqueue_trial({name: defaults[name] for name in self._space()})
        return study

    @staticmethod
    def finished(study: Any) -> list[FrozenTrial]:
        return [trial for trial in study.trials if trial.value is not None]

    def _defaults(self) -> dict[str, float]:
        recipe = options.applied(models.recipe_named(self.model), self.fixed)
        searched = {name: getattr(recipe, name) for name in ("units", "dropout", "learning_rate")}
        return {"embedding_size": recipe.embedding, **searched}

    def _space(self) -> dict[str, Any]:
        from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

        defaults = self._defaults()
        rates = [float(f"{defaults['learning_rate'] * 2 ** (step / 2):.2g}") for step in range(-6, 5)]
        space = {
            "embedding_size": IntDistribution(8, 128, log=True),  # narrower vectors would stay float
            "units": IntDistribution(8, 128, log=True),
            "dropout": FloatDistribution(0, 0.6, step=0.05),
            "learning_rate": CategoricalDistribution(rates),
        }
        space = {name: value for name, value in space.items() if defaults[name] and name not in self.fixed}
        if not space:
            raise SentimentError(f"{self.model} has nothing left to search: use `python -m train`")
        return space

    def _attempt(self, recipe: Recipe, best: float, deadline: float) -> tuple[float | None, float]:
        """The model's score, or None if it is too large, and its int8 file's kilobytes."""
        import keras

        from train.run import figures, save, train

        keras.backend.clear_session()
        trained = partial(train, data=self.data, validation=self.validation, seed=self.seed)
        # A model's size is known before it is fitted.
        if self.max_kb and (size := _kilobytes(trained(replace(recipe, epochs=0)).checkpoint)) > self.max_kb:
            return None, size
        run = trained(recipe, deadline=deadline)
        if not run.validation:
            raise SentimentError(
                f"tuning needs --validation, or at least {MIN_TEXTS_TO_SPLIT} different texts"
            )
        score, size = figures(run.checkpoint, run.validation)["f1"], _kilobytes(run.checkpoint)
        if self.max_kb and size > self.max_kb:
            return None, size
        if score > best:
            save(run, self.out)
        return score, size


def _kilobytes(checkpoint: Checkpoint) -> float:
    from export.probes import with_probes
    from export.tflite import convert

    return len(convert(with_probes(checkpoint), "int8")) / 1000


def _described(trial: FrozenTrial) -> str:
    result = "too large" if trial.value is None else f"macro F1 {trial.value:.2%}"
    flags = " ".join(f"{options.flag(name)} {value:g}" for name, value in sorted(trial.params.items()))
    return f"{result}, {trial.user_attrs['kb']:,.0f} kB: {flags}"


@command
def main(argv: Arguments) -> None:
    parser = shared.parser("python -m train.tune", __doc__, ARTIFACTS / "tune", test=False)
    add, between = parser.add_argument, options.between
    add("--model", choices=models.NAMES, default="bilstm", help="default: bilstm")
    add(
        "--minutes", type=between(float, 0, 100_000), default=10, metavar="X", help="the budget (default: 10)"
    )
    add("--trials", type=between(int, 1, 100_000), metavar="N", help="stop sooner, after so many models")
    add("--max-kb", type=between(float, 1, 1_000_000), metavar="X", help="the largest int8 TFLite file")
    options.add_arguments(parser)
    arguments = parser.parse_args(argv)
    fixed = options.given(arguments)
    require("train", "optuna")
    data, validation, _ = shared.read_splits(arguments, partial(print, flush=True))

    start_tensorflow()
    search = Search(arguments.model, fixed, data, validation, arguments.out, arguments.seed, arguments.max_kb)
    for trial in search.trials(60 * arguments.minutes, arguments.trials):
        print(f"Trial {trial.number + 1}: {_described(trial)}", flush=True)
    if not search.finished(study := search.study()):
        raise SentimentError("no model was finished in time: run it again with more --minutes")
    print(f"Best of {len(search.finished(study))}: {_described(study.best_trial)}")
    print(f"That model is {arguments.out / 'model.keras'}. The same command continues the search.")


if __name__ == "__main__":
    main()
