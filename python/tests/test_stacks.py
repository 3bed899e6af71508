import asyncio
import contextvars
import copy
import gc
import inspect
import linecache
import pickle
import sys
import threading
import weakref
from array import array

import pytest

import irtrace
from irtrace import _native


@pytest.fixture(params=["the interpreter's frames", "the public API"], autouse=True)
def walker(request):
    _native.use_public_frame_api(request.param == "the public API")
    yield
    _native.use_public_frame_api(False)


def observe():
    """A stamp, and the callers in this file as `inspect` sees them."""
    frames = [each for each in inspect.stack(0)[1:] if each.filename == __file__]
    return irtrace.stamp(), [
        (f.function, f.lineno, f.positions.end_lineno, *(c + 1 for c in f.positions[2:]))
        for f in frames
    ]


def assert_right(observed):
    info, expected = observed
    frames = [each for each in irtrace.TraceManager.stack(info)[1:] if each.file == __file__]
    assert expected
    assert [(f.function, f.line, f.end_line, f.column, f.end_column) for f in frames] == expected


class Indirect:
    def __init__(self):
        self.observed = observe()

    def __call__(self):
        return observe()

    def __getitem__(self, key):
        return observe()

    @property
    def value(self):
        return observe()


def numbers():
    while True:
        yield observe()


def test_every_way_to_call_matches_inspect_also_when_hot(traces):
    thing, generator = Indirect(), numbers()
    for turn in range(40):
        found = [
            observe(),
            (lambda: observe())(),
            Indirect().observed,
            thing(),
            thing[0],
            thing.value,
            thing.__call__(),
            next(generator),
            next(map(thing.__getitem__, [0])),
            *[observe() for _ in range(1)],
        ]
        for each in generator:
            found.append(each)
            break
        if turn in (0, 39):
            for each in found:
                assert_right(each)


def test_columns_count_bytes_from_one(traces, here):
    _, info, line = "é", irtrace.stamp(), here()
    frame = traces.stack(info)[0]
    assert (frame.file, frame.line) == (__file__, line)
    assert frame.function == "test_columns_count_bytes_from_one"
    text = linecache.getline(__file__, line).encode()
    assert text[frame.column - 1 : frame.end_column - 1] == b"irtrace.stamp()"
    assert traces.carets(info).splitlines()[1].count("^") == len("irtrace.stamp()")


def test_a_generator_follows_whoever_resumes_it(traces):
    generator = numbers()

    def first():
        return next(generator)

    def second():
        return next(generator)

    for resume in (first, second, first):
        assert_right(resume())


def test_a_stack_deeper_than_any_before(traces):
    def descend(depth):
        return descend(depth - 1) if depth else irtrace.stamp()

    for depth in (3, 600, 2):
        names = [frame.function for frame in traces.stack(descend(depth))]
        assert names.count("descend") == depth + 1


def test_threads_share_a_manager():
    traces, found = irtrace.TraceManager(), []

    def work(depth):
        if depth:
            return work(depth - 1)
        with traces:
            return [irtrace.stamp() for _ in range(3000)]

    threads = [threading.Thread(target=lambda d=d: found.append((d, work(d)))) for d in range(4)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert len({info for _, infos in found for info in infos}) == 12000
    for depth, infos in found:
        for info in infos[::50]:
            assert [frame.function for frame in traces.stack(info)].count("work") == depth + 1


def test_tasks_keep_their_own_scopes(traces):
    async def task(name):
        with irtrace.in_module(name):
            await asyncio.sleep(0)
            observed = observe()
            await asyncio.sleep(0)
            return observed

    async def main():
        with irtrace.in_module("net"):
            tasks = [asyncio.create_task(task(name)) for name in "ab"]
        return await asyncio.gather(*tasks)

    results = asyncio.run(main())
    assert [traces.module_path(info) for info, _ in results] == ["net.a", "net.b"]
    assert_right(results[1])
    assert traces.module_path(irtrace.stamp()) == ""


def test_a_thread_has_the_scopes_of_its_context(traces):
    found = []
    with irtrace.in_module("net"):
        context = contextvars.copy_context()
    for each in (context, contextvars.Context()):
        thread = threading.Thread(target=each.run, args=[lambda: found.append(irtrace.stamp())])
        thread.start()
        thread.join()
    assert traces.module_path(found[0]) == "net"
    assert not found[1]


def test_scopes_end_in_any_order(traces):
    outer, inner = irtrace.in_module("outer"), irtrace.in_module("inner")
    outer.__enter__()
    with inner:
        outer.__exit__(None, None, None)
        assert traces.module_path(irtrace.stamp()) == "inner"
    assert traces.module_path(irtrace.stamp()) == ""


def run_cell(name, text):
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    names = {"irtrace": irtrace}
    exec(compile(text, name, "exec"), names)
    return names["info"]


def test_a_notebook_cell_keeps_the_text_that_ran(traces):
    first = run_cell("<cell>", "x = 1\ninfo = irtrace.stamp()  # first\n")
    second = run_cell("<cell>", "info = irtrace.stamp()  # second\n")
    del linecache.cache["<cell>"]
    assert traces.stack(first)[0][:2] == ("<cell>", 2)
    assert traces.stack(first)[0].code.endswith("# first")
    assert traces.stack(second)[0].code.endswith("# second")


def test_a_recorded_stack_has_the_latest_text(traces):
    for word in ("first", "second"):
        run_cell("<edited>", f"info = '{word}'\n")
        assert word in traces.stack(irtrace.stamp_stack([irtrace.Frame("<edited>", 1)]))[0].code


def test_a_scanner_gives_first_arguments(traces):
    class Module:
        def plain(self, then):
            return then()

        def captured(self, then):
            return (lambda: self and then())()

        def deleted(self, then):
            del self
            return then()

    tags = {"plain": 1, "captured": 2, "deleted": 3, "bare": 4}
    scanner = irtrace.FrameScanner(lambda code: tags.get(code.co_name, 0))
    a, b = Module(), Module()

    def bare():
        return scanner.scan()

    for _ in range(20):
        found = a.plain(lambda: b.captured(lambda: a.deleted(bare)))
        assert found == ((1, 2, 3, 4), (a, b, None, None))
    assert traces.modules(irtrace.stamp_in("head", "Linear")) == [("head", "Linear")]


def test_code_that_is_freed_lends_its_lines_to_no_other(traces):
    for line in range(1, 50):
        names = {"irtrace": irtrace}
        exec("\n" * (line - 1) + "info = irtrace.stamp()", names)
        assert traces.stack(names["info"])[0][:2] == ("<string>", line)


def test_long_code(traces):
    text = "info = []\n" + "info.append(irtrace.stamp())\n" * 2000
    frames = [traces.stack(info)[0] for info in run_cell("<long>", text)]
    assert [frame.line for frame in frames] == list(range(2, 2002))
    assert {(frame.column, frame.end_column) for frame in frames} == {(13, 28)}


def test_no_local_is_kept_alive(traces):
    class Tensor:
        pass

    def forward():
        tensor = Tensor()
        return irtrace.stamp(), weakref.ref(tensor)

    gc.disable()
    try:
        info, tensor = forward()
        assert tensor() is None
    finally:
        gc.enable()
    assert traces.stack(info)[0].function == "forward"


@pytest.mark.parametrize(
    ("treatment", "expected"),
    [
        ("keep", [("inner", False), ("through", False), ("outer", False)]),
        ("fold", [("inner", False), ("through", True), ("outer", False)]),
        ("drop", [("inner", False), ("outer", False)]),
        ("entry", [("inner", False)]),
    ],
)
def test_registered_libraries(traces, tmp_path, treatment, expected):
    names = {}
    exec(compile("def through(f): return f()", str(tmp_path / "lib" / "a.py"), "exec"), names)

    def inner():
        return irtrace.stamp()

    def outer(function):
        return names["through"](function)

    outer(inner)
    irtrace.register_library(tmp_path / "lib", treatment)
    irtrace.register_library(tmp_path / "li", "drop")
    frames = [(frame.function, frame.library) for frame in traces.stack(outer(inner))]
    assert [each for each in frames if each[0] in ("inner", "through", "outer")] == expected
    if treatment == "entry":
        assert frames == expected
        assert traces.stack(outer(irtrace.stamp))[0].function == "outer"


def test_the_standard_library_is_dropped_and_packages_are_folded(traces):
    class Copied:
        def __deepcopy__(self, memo):
            return irtrace.stamp()

    frames = traces.stack(copy.deepcopy(Copied()))
    assert [frame.file for frame in frames[:2]] == [__file__, __file__]
    assert frames[2].library
    assert "pytest" in frames[2].file


def test_a_repeated_stack_costs_one_record(traces):
    bits = array("I", (irtrace.stamp().bits for _ in range(50_000)))
    assert traces.bytes_reserved / len(bits) + bits.itemsize <= 24
    first, last = traces.from_bits(bits[0]), traces.from_bits(bits[-1])
    assert traces.stack(first) == traces.stack(last) != []
    assert traces.identity(first) != traces.identity(last)


def test_unknown_provenance():
    assert not irtrace.stamp()
    assert irtrace.TraceManager.stack(irtrace.DebugInfo()) == []
    with irtrace.TraceManager(max_records=4096) as traces:
        infos = [irtrace.stamp() for _ in range(5000)]
    assert traces.full
    assert infos[0]
    assert not infos[-1]
    assert traces.stack(traces.from_bits(2**32 - 1)) == []


def test_a_handle_outlives_its_block_and_survives_copies(here):
    with irtrace.TraceManager():
        info, line = irtrace.stamp(), here()
    gc.collect()
    assert f"test_stacks.py:{line}:" in repr(info)
    assert copy.deepcopy(info) == info
    assert not pickle.loads(pickle.dumps(info))
