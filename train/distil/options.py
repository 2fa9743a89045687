"""The command-line options that bring teachers in."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import islice
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, Self

from runtime.errors import SentimentError, require
from runtime.labelled import MAX_ROWS, Examples
from runtime.tables.options import ReadOptions, parse_labels
from runtime.tables.reader import read_texts
from runtime.text.tokenizer import Tokenizer
from train.cli.options import BACK_TRANSLATION
from train.data.split import wording
from train.text.rules import standard_rules

if TYPE_CHECKING:
    from train.recipe import Lessons, Recipe
    from train.run import Run


@dataclass(frozen=True)
class Teaching:
    unlabelled: Sequence[str]
    teacher: str | None
    teacher_labels: Mapping[str, str]
    translators: Sequence[tuple[str, str]]  # a model and its prompt, there and back
    folder: Path  # for slow models' answers

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        option = parser.add_argument_group("teachers").add_argument
        option("--unlabelled", type=Path, action="append", metavar="PATH", help="more texts, without labels")
        option("--teacher", metavar="NAME_OR_FOLDER", help="a Hugging Face text classifier or plain encoder")
        option("--teacher-labels", metavar="TEACHERS=YOURS,...", help="where the labels' names differ")
        pair = ("THERE", "BACK")
        option("--translators", nargs=2, metavar=pair, help=f"Hugging Face models for {BACK_TRANSLATION}")
        option("--translation-prompts", nargs=2, metavar=pair, help="what they need before each sentence")

    @staticmethod
    def check(arguments: argparse.Namespace) -> None:
        if (arguments.augment == BACK_TRANSLATION) != bool(arguments.translators):
            raise SentimentError(f"--augment {BACK_TRANSLATION} and --translators THERE BACK go together")
        if arguments.translation_prompts and not arguments.translators:
            raise SentimentError("--translation-prompts needs --translators")
        if arguments.teacher_labels and not arguments.teacher:
            raise SentimentError("--teacher-labels needs --teacher")
        if arguments.teacher or arguments.translators:
            require("teacher", "torch", "transformers")

    @classmethod
    def from_arguments(
        cls, arguments: argparse.Namespace, splits: Sequence[Examples | None], show: Callable[[str], object]
    ) -> Self:
        """Unlabelled texts that repeat one of the `splits` are left out."""
        reading, renamed = ReadOptions.from_arguments(arguments), arguments.teacher_labels
        prompts = arguments.translation_prompts or ("", "")
        return cls(
            _new_texts(arguments.unlabelled, reading, splits, show) if arguments.unlabelled else (),
            arguments.teacher,
            parse_labels(renamed, "--teacher-labels") if renamed else {},
            list(zip(arguments.translators or (), prompts, strict=False)),
            arguments.out,
        )

    def lessons(
        self,
        recipe: Recipe,
        data: Examples,
        validation: Examples,
        bilstm: Callable[..., Run],
        seed: int,
        show: Callable[[str], object],
    ) -> Lessons | None:
        if not (self.unlabelled or self.teacher or self.translators):
            return None
        from train.distil.lessons import paraphrased, taught

        if not recipe.epochs:
            raise SentimentError(
                f"{recipe.name} is computed from counts and has no teacher: use another --model"
            )
        parts, outside = [], {}
        if self.teacher:
            from train.distil.transformer import Transformer

            outside[self.teacher] = Transformer(self.teacher, data, self.teacher_labels, self.folder, seed)
        if self.translators:
            from train.distil.translation import paraphrases

            texts = paraphrases(data.texts, self.translators, self.folder)
            parts.append(paraphrased(data, texts, balance=recipe.balance))
            show(f"Back-translation paraphrased {len(parts[0].texts):,} of {len(data):,} texts")
        if self.teacher or self.unlabelled:
            parts.append(taught(data, validation, self.unlabelled, outside, bilstm, seed, show))
        return reduce(add, parts)


def _new_texts(
    paths: Sequence[Path],
    options: ReadOptions,
    splits: Sequence[Examples | None],
    show: Callable[[str], object],
) -> list[str]:
    words = partial(wording, Tokenizer(standard_rules()))
    texts = list(islice((text for path in paths for text in read_texts(path, options)), MAX_ROWS + 1))
    if len(texts) > MAX_ROWS:
        raise SentimentError(f"--unlabelled has over {MAX_ROWS:,} texts: use a sample")
    distinct = {words(text): text for text in texts}
    for text in (text for split in splits if split for text in split.texts):
        distinct.pop(words(text), None)
    if not distinct:
        raise SentimentError("--unlabelled has no text that the labelled data lacks: leave it out")
    show(
        f"{len(texts):,} unlabelled texts read: {len(texts) - len(distinct):,} repeat one another "
        f"or a training, validation or test text, {len(distinct):,} kept"
    )
    return list(distinct.values())
