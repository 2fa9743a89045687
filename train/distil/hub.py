"""Load and run Hugging Face models."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Self

import torch
import transformers

from runtime.errors import SentimentError

MAX_TOKENS = 512
_BATCH_TOKENS = 2_048

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client, the configuration and each weight format have their own
        cause = str(error).strip().partition("\n")[0]
        raise SentimentError(
            f"cannot load {name} ({cause}): give a Hugging Face model's name or folder"
        ) from error


def configuration(name: str) -> Any:
    with _loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


@dataclass(frozen=True)
class HubModel:
    network: Any
    tokenizer: Any

    @classmethod
    def load(cls, name: str, kind: Any, **settings: Any) -> Self:
        """`kind` is one of the `AutoModelFor...` classes. Code that comes with a model is never run."""
        with _loading(name):
            network = kind.from_pretrained(name, trust_remote_code=False, dtype=torch.float32, **settings)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        return cls(network.to(torch.accelerator.current_accelerator(check_available=True)), tokenizer)

    @cached_property
    def identity(self) -> str:
        """Changes with the weights, also where the name or folder stays."""
        digest = hashlib.sha256()
        for weights in self.network.parameters():
            digest.update(weights.detach().cpu().contiguous().numpy())
        return digest.hexdigest()

    def encoded(self, texts: Sequence[str]) -> Any:
        whole = [text.encode("utf-8", "replace").decode() for text in texts]  # it refuses lone surrogates
        limit = min(self.tokenizer.model_max_length, MAX_TOKENS)
        return self.tokenizer(whole, truncation=True, max_length=limit)

    def padded(self, encoded: Any, places: Sequence[int]) -> Any:
        rows = {name: [values[i] for i in places] for name, values in encoded.items()}
        return self.tokenizer.pad(rows, return_tensors="pt").to(self.network.device)

    def batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Any]]:
        """Places in `texts`, and those texts as the network's input. A batch has next to no padding."""
        encoded = self.encoded(texts)
        lengths = list(map(len, encoded.input_ids))
        order = sorted(range(len(texts)), key=lengths.__getitem__)
        for _, alike in groupby(order, lambda i: lengths[i] if lengths[i] < 32 else lengths[i] | 15):
            places = list(alike)
            size = _BATCH_TOKENS // max(lengths[places[-1]], 1)
            for start in range(0, len(places), size):
                yield places[start : start + size], self.padded(encoded, places[start : start + size])


def fast_arithmetic() -> Any:
    """A context that computes in bfloat16 where the processor has it, for twice the speed."""
    capabilities = torch.cpu.get_capabilities()
    return torch.autocast("cpu", enabled=any(map(capabilities.get, ("avx512_bf16", "amx_bf16", "bf16"))))
