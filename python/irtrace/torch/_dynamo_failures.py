"""Notes what Dynamo is doing as an exception passes, before it clears its frames and graphs."""

import sys
from typing import Any, NamedTuple

from torch import fx

import irtrace
from irtrace.torch import _private, _spelling, _stamping
from irtrace.torch import _surroundings as around
from irtrace.torch._failure import Failure, OpenGraph, chain_of
from irtrace.torch._nodes import debug_info
from irtrace.torch._session import Session

_ON_EXCEPTION = "_irtrace_failure"


class _FailedNode(NamedTuple):
    error: BaseException
    failure: Failure


class _Unwinding(NamedTuple):
    """An exception on its way out of the functions that are being translated."""

    error: BaseException
    # The translator that it has come to.
    reached: Any
    info: irtrace.DebugInfo
    graphs: list[fx.Graph]
    reason: str
    call: str


def node_failed(session: Session, output_graph: Any, node: fx.Node, error: BaseException) -> None:
    """Dynamo may yet get by, so this is only kept in case it does not."""
    translator = _private.translator_for(output_graph)
    graphs = _private.open_graphs(translator) if translator else []
    opened = [OpenGraph(x) for x in graphs if x is not node.graph] + [OpenGraph(node.graph, node)]
    failure = Failure(debug_info(node), opened)
    cause = chain_of(error)[-1]
    if not isinstance(cause, _private.get("dynamo_error")):
        failure.reason = str(cause)
    session._failed_node = _FailedNode(error, failure)


def function_failed(session: Session, translator: Any, error: BaseException) -> None:
    """Runs as `error` leaves each function that Dynamo is translating, innermost first."""
    if isinstance(error, _private.get("dynamo_restart")):
        return
    state: _Unwinding | None = session._unwinding
    if state is None or not _goes_on(state, translator, error):
        live = around.model_frames(session, around.stack_to(sys._getframe()))
        arguments = _private.simulated_arguments(translator).items()
        operands = [_spelling.Operand(name, _spelling.value_of(x, {})) for name, x in arguments]
        state = _Unwinding(
            error,
            translator,
            _stamping.stamp_simulated(translator, live),
            _private.open_graphs(translator),
            _private.simulated_exception(translator, error),
            _spelling.spell_call(translator.f_code.co_qualname, operands) if operands else "",
        )
    if caller := _private.caller_of(translator):
        session._unwinding = state._replace(error=error, reached=caller)
        return
    session._unwinding = None
    failed: _FailedNode | None = session._failed_node
    if failed and (_private.tells_of_failed_node(error) or _arose_from(error, failed.error)):
        put_failure(error, failed.failure)
        return
    failure = Failure(state.info, [OpenGraph(x) for x in state.graphs])
    failure.reason = state.reason
    failure.notes += [f"within {state.call}"] if state.call else []
    put_failure(error, failure)


def put_failure(error: BaseException, failure: Failure | None) -> None:
    vars(error)[_ON_EXCEPTION] = failure


def take_failure(error: BaseException) -> Failure | None:
    """What was noted of an exception that came from translation."""
    noted = vars(error).pop(_ON_EXCEPTION, None)
    return noted if isinstance(noted, Failure) else None


def failure_at(session: Session, info: irtrace.DebugInfo) -> Failure | None:
    """That of a node at this place, which Dynamo has left to fail in eager mode."""
    failed: _FailedNode | None = session._failed_node
    place = irtrace.TraceManager.user_frame
    return failed.failure if failed and place(failed.failure.info) == place(info) else None


def _goes_on(state: _Unwinding, translator: Any, error: BaseException) -> bool:
    if state.reached is not translator:
        return False
    # A `with` or `finally` of the program's raises its exception anew.
    return _arose_from(error, state.error) or (
        bool(state.reason) and state.reason == _private.simulated_exception(translator, error)
    )


def _arose_from(error: BaseException | None, earlier: BaseException) -> bool:
    while error is not None and error is not earlier:
        error = error.__context__
    return error is not None
