"""LSTM, GRU and SimpleRNN cells as plain ops: unrolled over a short sequence, in a loop over a long one.

TFLite's own LSTM op is slower than either, and keeps its state from one call to the next.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from export import graph
from export.graph import Tensor, activate, dense, op

MAX_UNROLLED = 32
_STEPS_PER_TURN = 10  # of a loop. Each turn costs about as much as two steps

State = Sequence[Tensor]  # (h,) or (h, c); empty for all zeros


@dataclass(frozen=True)
class Pass:
    """One direction of one recurrent layer."""

    layer: Any
    x: Tensor  # [steps, ..., features]
    mask: Tensor | None  # [steps, ..., 1]; a step with 0 repeats the state before it
    padded_first: bool  # whether the masked steps are the first of x, or the last


# Gives the last h, or with `return_sequences` every h, in the order of x.
Recurrence = Callable[[Pass], Tensor]


class _Cell:
    """Gates are [x, h] @ weights + bias. A GRU's candidate is two such gates, so that it fits that form."""

    def __init__(self, layer: Any) -> None:
        self.layer, self.kind, self.units = layer, type(layer).__name__, layer.units
        kernel, recurrent, *bias = layer.get_weights()
        self.kernel, self.recurrent = kernel, recurrent
        self.bias = bias[0] if bias else np.zeros(kernel.shape[1])
        if self.kind == "GRU":
            gates = 2 * self.units
            self.candidate = recurrent[:, gates:]
            self.recurrent = np.hstack([recurrent[:, :gates], 0 * self.candidate])
            if layer.reset_after:
                x_bias, h_bias = np.broadcast_to(self.bias, (2, 3 * self.units))
                self.kernel = np.hstack([kernel, 0 * kernel[:, gates:]])
                self.recurrent = np.hstack([self.recurrent, self.candidate])
                self.bias = np.r_[(x_bias + h_bias)[:gates], x_bias[gates:], h_bias[gates:]]
        self.gate_count = len(self.bias) // self.units

    def step(self, gates: Sequence[Tensor], state: State, mask: Tensor | None) -> State:
        new = self._update(gates, state)
        if mask is None:
            return new
        if not state:
            return [mask * value for value in new]
        return [old + mask * (value - old) for old, value in zip(state, new, strict=True)]

    def _update(self, gates: Sequence[Tensor], state: State) -> State:
        def squash(x: Tensor) -> Tensor:
            return activate(self.layer.activation, x)

        def gate(x: Tensor) -> Tensor:
            return activate(self.layer.recurrent_activation, x)

        if self.kind == "SimpleRNN":
            return [squash(gates[0])]
        if self.kind == "LSTM":
            write, forget, candidate, show = gates
            c = gate(write) * squash(candidate)
            if state:
                c = c + gate(forget) * state[1]
            return [gate(show) * squash(c), c]
        keep, reset, candidate, *from_h = gates
        if from_h:
            candidate = candidate + gate(reset) * from_h[0]
        elif state:
            candidate = candidate + dense(gate(reset) * state[0], self.candidate)
        new = squash(candidate)
        return [new + gate(keep) * (state[0] - new) if state else (1.0 - gate(keep)) * new]


def as_plain_ops(run: Pass) -> Tensor:
    return _unrolled(run) if run.x.shape[0] <= MAX_UNROLLED else _looped(run)


def _unrolled(run: Pass) -> Tensor:
    """One small product for each gate: cheaper than one large product and the copies that split it."""
    cell, order = _Cell(run.layer), -1 if run.layer.go_backwards else 1
    xs = graph.unstack(run.x)
    masks = graph.unstack(run.mask) if run.mask else [None] * len(xs)
    state: State = ()
    outputs = []
    for x, mask in zip(xs[::order], masks[::order], strict=True):
        joined = graph.concatenate([x, *state[:1]])
        weights = np.vstack([cell.kernel, cell.recurrent]) if state else cell.kernel
        pieces = zip(np.hsplit(weights, cell.gate_count), np.split(cell.bias, cell.gate_count), strict=True)
        state = cell.step([dense(joined, *piece) for piece in pieces], state, mask)
        outputs.append(state[0])
    return graph.stack(outputs[::order]) if run.layer.return_sequences else outputs[-1]


def _looped(run: Pass) -> Tensor:
    """Each turn takes several steps, and multiplies their inputs in one product."""
    cell, order, steps = _Cell(run.layer), -1 if run.layer.go_backwards else 1, run.x.shape[0]
    per_turn = max(n for n in range(1, _STEPS_PER_TURN + 1) if steps % n == 0)
    sequences = [run.x, run.mask] if run.mask else [run.x]
    zeros = dense(run.x, np.zeros((run.x.shape[-1], 1)))  # [steps, ..., 1]
    initial = [graph.sum_steps(zeros) + np.zeros(cell.units)] * (2 if cell.kind == "LSTM" else 1)
    collected = [zeros + np.zeros(cell.units)] if run.layer.return_sequences else []

    def turn(places: Tensor, *rest: Tensor) -> list[Tensor]:
        whole, rest = rest[: len(sequences)], rest[len(sequences) :]
        state: State = rest[: len(initial)]
        x, *mask = (op("GATHER", sequence, places) for sequence in whole)
        masks = graph.unstack(mask[0]) if mask else [None] * per_turn
        outputs = []
        for from_x, step_mask in zip(graph.unstack(dense(x, cell.kernel, cell.bias)), masks, strict=True):
            gates = [from_x + dense(state[0], cell.recurrent)]
            if cell.gate_count > 1:
                gates = graph.multiple_outputs(
                    "SPLIT", len(from_x.shape) - 1, *gates, numSplits=cell.gate_count
                )
            state = cell.step(gates, state, step_mask)
            outputs.append(state[0])
        # A loop's shapes cannot grow, so new outputs push the initial zeros out.
        shifted = [graph.concatenate([ys[per_turn:], graph.stack(outputs)], 0) for ys in rest[len(initial) :]]
        return [places + np.array([order * per_turn]), *whole, *state, *shifted]

    places = graph.constant(np.arange(steps)[::order][:per_turn])
    _, *final = graph.loop(steps // per_turn, turn, [places, *sequences, *initial, *collected])
    if not collected:
        return final[len(sequences)]
    return final[-1][::-1] if order < 0 else final[-1]
