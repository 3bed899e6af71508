"""A model with a fault, for frontend.py. Running it exits 1 with the message."""

import sys

from frontend import Node, trace

import irtrace


def block(x: Node, weight: Node) -> Node:
    return x + x @ weight


def model(x: Node, square: Node, narrow: Node) -> Node:
    hidden = block(x, square)
    return block(hidden, narrow)


try:
    trace(model, [2, 8], [8, 8], [8, 4])
except irtrace.DiagnosticError as error:
    sys.exit(str(error))
