"""The lines that answer texts on the command line and on standard input."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from runtime.classifier import Classifier, Prediction
from runtime.errors import SentimentError
from runtime.explain import WordEffect
from runtime.streaming import TOO_LONG, as_fields, predict_each
from runtime.tables.lines import BAD_BYTE
from runtime.tables.options import ReadOptions

SHOWN_WORDS = 8
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')


@dataclass(frozen=True)
class Answerer:
    classifier: Classifier
    as_json: bool
    explain: bool

    def answer(self, texts: Sequence[str]) -> list[str]:
        predictions = predict_each(self.classifier, texts)
        if self.as_json:
            return list(map(json.dumps, map(as_fields, predictions, self._effects(texts, predictions))))
        none = self._no_label()
        lines = [
            f"{each.label or none}\t{each.confidence:.4f}" if each else self.refuse(TOO_LONG)
            for each in predictions
        ]
        if self.explain:
            for i, effects in enumerate(self._effects(texts, predictions)):
                if effects:
                    lines[i] += "\t" + "  ".join(
                        f"{each.word} {each.effect:+.3f}" for each in effects[:SHOWN_WORDS]
                    )
        return lines

    def refuse(self, cause: str) -> str:
        return (
            json.dumps(as_fields(None) | {"error": cause})
            if self.as_json
            else f"{self._no_label()}\t\t{cause}"
        )

    def answer_lines(self, lines: list[str], options: ReadOptions) -> list[str]:
        """Like `answer`, but a line may be a JSON object that holds the text, or be damaged."""
        joined = "".join(lines)
        if "{" not in joined and BAD_BYTE not in joined and not options.text_column:
            return self.answer(lines)
        from runtime.tables.objects import find_text, parse_object  # plain lines start sooner without it

        texts, objects, causes = list(lines), {}, {}
        for i, line in enumerate(lines):
            if BAD_BYTE in line:
                causes[i] = "the line has a byte that is no text: name its encoding with --encoding"
            elif not (_JSON_OBJECT.match(line) or options.text_column):
                continue
            elif (fields := parse_object(line)) is None:
                causes[i] = "the line is no whole JSON object: for a table or an array, use --input -"
            else:
                objects[i] = fields
                try:
                    texts[i] = find_text(fields, options)
                except SentimentError as error:
                    causes[i] = str(error)
        answers = self.answer(texts)
        for i, cause in causes.items():
            answers[i] = self.refuse(cause)
        for i, fields in objects.items() if self.as_json else ():
            answers[i] = _merge(lines[i], fields, answers[i])
        return answers

    def _effects(
        self, texts: Sequence[str], predictions: Sequence[Prediction | None]
    ) -> Sequence[list[WordEffect] | None]:
        if not self.explain:
            return [None] * len(texts)
        return [
            self.classifier.explain(text) if each else []
            for text, each in zip(texts, predictions, strict=True)
        ]

    def _no_label(self) -> str:
        return "(no label)" if "none" in map(str.lower, self.classifier.labels) else "none"


def _merge(line: str, fields: dict[str, Any], answer: str) -> str:
    """The object exactly as it was written, then the answer under names that the object does not use."""
    if not fields:
        return answer
    added = json.loads(answer)
    while not fields.keys().isdisjoint(added):
        added = {f"predicted_{name}": value for name, value in added.items()}
        answer = json.dumps(added)
    return f"{line.strip()[:-1]}, {answer[1:]}"
