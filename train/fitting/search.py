"""The search behind `python -m train.tune`."""

import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import FloatDistribution, IntDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from runtime.errors import SentimentError
from runtime.quality.metrics import describe
from train import models
from train.data.outputs import check_folder
from train.data.split import MIN_TEXTS_TO_RANK, Splits, fingerprint, set_aside
from train.fitting.baseline import Baseline
from train.fitting.draft import int8_bytes, shrink
from train.fitting.trainer import train
from train.options import apply_options
from train.recipe import Recipe
from train.run import save

_MAX_TOO_LARGE = 20  # trials in a row


class Search:
    """A search that lives in the folder `out`. Settings that the options fix are not searched."""

    def __init__(self, splits: Splits, out: Path, options: Mapping[str, Any]) -> None:
        check_folder(out)
        if not splits.validation and len(set(splits.data.texts)) < MIN_TEXTS_TO_RANK:
            raise SentimentError(
                f"tuning needs --validation, or at least {MIN_TEXTS_TO_RANK} different texts"
            )
        self._out, self._options, self._seed = out, options, options.get("seed", 0)
        self._model = models.recipe_named(options.get("model", "bilstm"))
        share, most = self._model.validation_share, self._model.max_validation
        self._data, self._validation = set_aside(splits.data, splits.validation, self._seed, share, most)

    def trials(self, seconds: float, most: int | None = None) -> Iterator[FrozenTrial]:
        """Yield each new trial as it ends, and keep the best model of all in `out`."""
        deadline, space = time.monotonic() + seconds, self._space()
        baseline = Baseline(self._data, self._validation, self._seed)
        done = too_large = saved = 0
        while done != most and time.monotonic() < deadline:
            trial = self._study.ask(space)
            trial.set_user_attr("settings", settings := _round(trial.params))
            try:
                recipe = self._recipe(settings)
            except SentimentError as error:
                trial.set_user_attr("reason", str(error))
                yield self._study.tell(trial, state=TrialState.PRUNED)
                if (too_large := too_large + 1) == _MAX_TOO_LARGE:
                    raise
                continue
            try:
                fitted = train(
                    recipe,
                    self._data,
                    self._validation,
                    seed=self._seed,
                    baseline=baseline,
                    deadline=deadline,
                )
            except TimeoutError:
                return
            if all(fitted.f1 > other.value for other in self.finished()):
                save(fitted, baseline, self._out, keep_earlier=not saved)
                saved += 1
            trial.set_user_attr("figures", describe(fitted.figures))
            trial.set_user_attr("bytes", int8_bytes(fitted.checkpoint))
            yield self._study.tell(trial, fitted.f1)
            done, too_large = done + 1, 0

    def finished(self) -> list[Any]:
        """The trials that have a score, the best first."""
        scored = [trial for trial in self._study.trials if trial.value is not None]
        return sorted(scored, key=lambda trial: -trial.value)

    @cached_property
    def _study(self) -> Any:
        """The stored study, with the trial that was cut short, or else the model's defaults, next in line."""
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        log = self._out / "study.log"
        try:
            storage = JournalStorage(JournalFileBackend(str(log)))
        except (LookupError, TypeError, ValueError) as error:
            raise SentimentError(f"{log} is damaged: delete it to start the search again") from error
        identity = fingerprint([self._data, self._validation], sorted(self._options.items()))
        if any(
            each.best_trial and each.study_name != identity
            for each in optuna.get_all_study_summaries(storage)
        ):
            raise SentimentError(f"{self._out} holds a search on other texts or options: give another --out")
        study = optuna.create_study(
            storage=storage, study_name=identity, direction="maximize", load_if_exists=True
        )
        # The same seed would draw the same first trials again.
        seed = (self._seed + len(study.trials)) % 2**32
        study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=5)
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(trial.number, state=TrialState.FAIL)
            study.enqueue_trial(trial.params)
        if not study.trials:
            study.enqueue_trial(self._defaults)
        return study

    @cached_property
    def _defaults(self) -> dict[str, float]:
        """The model's own value of each setting that is searched."""
        recipe = apply_options(self._model, self._options)
        own = {
            "embedding_size": recipe.embedding,
            "units": recipe.units,
            "dropout": recipe.dropout,
            "learning_rate": recipe.learning_rate,
        }
        if not (
            searched := {name: value for name, value in own.items() if value and name not in self._options}
        ):
            raise SentimentError(f"{recipe.name} has nothing left to search: use `python -m train`")
        return searched

    def _space(self) -> dict[str, Any]:
        def around(name: str, default: float) -> Any:
            if name == "learning_rate":
                return FloatDistribution(default / 8, default * 4, log=True)
            if name == "dropout":
                return FloatDistribution(0, 0.6, step=0.05)
            return IntDistribution(8, 128, log=True)  # narrower vectors would stay float

        return {name: around(name, default) for name, default in self._defaults.items()}

    def _recipe(self, settings: dict[str, float]) -> Recipe:
        """With as many words as fit, so that the search weighs wider vectors against more of them."""
        recipe = apply_options(self._model, {**self._options, **settings})
        limit = self._options.get("max_size")
        return recipe if limit is None else shrink(recipe, limit, self._data, narrow=False)


def _round(params: dict[str, float]) -> dict[str, float]:
    """Rounded, so that the printed options give the same model."""
    return {name: x if isinstance(x, int) else float(f"{x:.2g}") for name, x in sorted(params.items())}
