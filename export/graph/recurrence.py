"""LSTM, GRU and SimpleRNN cells as plain ops: unrolled over a short sequence, in a loop over a long one.

TFLite's own LSTM op is slower than either, and keeps its state from one call to the next.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import keras
import numpy as np

from export import graph
from export.graph import Tensor, activate, dense, op

MAX_UNROLLED = 32
_STEPS_PER_TURN = 10  # of a loop. Each turn costs about as much as two steps

State = Sequence[Tensor]  # (h,) or (h, c); empty for all zeros
# Gives one step's gates at these places of Keras's order, after this activation.
Gates = Callable[[Sequence[int], Any], Sequence[Tensor]]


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

    def step(self, gates: Gates, state: State, mask: Tensor | None) -> State:
        new = self._update(gates, state)
        if mask is None:
            return new
        if not state:
            return [mask * value for value in new]
        return [old + mask * (value - old) for old, value in zip(state, new, strict=True)]

    def multiply(self, joined: Tensor, places: Sequence[int], activation: Any) -> Sequence[Tensor]:
        """`Gates` from [x, h], or from x alone while h is zero. They share one product and one activation."""
        columns = np.arange(len(self.bias)).reshape(-1, self.units)[list(places)].ravel()
        weights = np.vstack([self.kernel, self.recurrent])[: joined.shape[-1], columns]
        return graph.split(activate(activation, dense(joined, weights, self.bias[columns])), len(places))

    def _update(self, gates: Gates, state: State) -> State:
        squash = self.layer.activation
        if self.kind == "SimpleRNN":
            return gates([0], squash)
        if self.kind == "LSTM":
            (candidate,) = gates([2], squash)  # first, so that [x, h] is freed sooner
            write, show, *forget = gates([0, 3, 1] if state else [0, 3], self.layer.recurrent_activation)
            c = write * candidate
            if state:
                c = c + forget[0] * state[1]
            return [show * activate(squash, c), c]
        keep, reset = gates([0, 1], self.layer.recurrent_activation)
        candidate, *from_h = gates(range(2, self.gate_count), keras.activations.linear)
        if from_h:
            candidate = candidate + reset * from_h[0]
        elif state:
            candidate = candidate + dense(reset * state[0], self.candidate)
        new = activate(squash, candidate)
        return [new + keep * (state[0] - new) if state else (1.0 - keep) * new]


def _pick(sums: Sequence[Tensor], places: Sequence[int], activation: Any) -> Sequence[Tensor]:
    """`Gates` from their sums."""
    return [activate(activation, sums[place]) for place in places]


def as_plain_ops(run: Pass) -> Tensor:
    return _unrolled(run) if run.x.shape[0] <= MAX_UNROLLED else _looped(run)


def _unrolled(run: Pass) -> Tensor:
    """Each direction has its own products: one for both would be half zeros, and a third slower."""
    cell, order = _Cell(run.layer), -1 if run.layer.go_backwards else 1
    xs = graph.unstack(run.x)
    masks = graph.unstack(run.mask) if run.mask else [None] * len(xs)
    state: State = ()
    outputs = []
    for x, mask in zip(xs[::order], masks[::order], strict=True):
        joined = graph.concatenate([x, *state[:1]])
        state = cell.step(partial(cell.multiply, joined), state, mask)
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
            sums = graph.split(from_x + dense(state[0], cell.recurrent), cell.gate_count)
            state = cell.step(partial(_pick, sums), state, step_mask)
            outputs.append(state[0])
        # A loop's shapes cannot grow, so new outputs push the initial zeros out.
        shifted = [graph.concatenate([ys[per_turn:], graph.stack(outputs)], 0) for ys in rest[len(initial) :]]
        return [places + np.array([order * per_turn]), *whole, *state, *shifted]

    places = graph.constant(np.arange(steps)[::order][:per_turn])
    _, *final = graph.loop(steps // per_turn, turn, [places, *sequences, *initial, *collected])
    if not collected:
        return final[len(sequences)]
    return final[-1][::-1] if order < 0 else final[-1]
