"""LiteRT, the fastest way to run a TFLite file."""

from functools import partial

from ai_edge_litert.interpreter import Interpreter

from runtime.backends.interpreters import Interpreters

load = partial(Interpreters, Interpreter)
