#include "irtrace/trace/eval_stack.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_join.h"
#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/testing/isolation.h"
#include "irtrace/trace/trace.h"
#include "irtrace/trace/with_frame.h"

namespace irtrace {
namespace {

// A frame's subject is its description.
struct Host final : EvalHost {
  void Describe(const EvalFrame& frame, FrameDescription& out) const override {
    out = *frame.subject<FrameDescription>();
    if (after_describing) after_describing();
  }

  std::function<void()> after_describing;
};

std::string Stacks() { return RenderStacks(TakeSnapshot()); }

std::string Calls(const Snapshot& snapshot = TakeSnapshot()) {
  return absl::StrJoin(RenderCallStack(snapshot.frames), "\n");
}

std::string Graphs(const Snapshot& snapshot = TakeSnapshot()) {
  return absl::StrJoin(RenderGraphStack(snapshot.graphs), "\n");
}

struct Evaluation {
  DebugInfo At(uint32_t line) const {
    const TraceGuard at(Location(file, {line}));
    return Stamp();
  }

  TraceManager traces;
  TraceGuard active{traces};
  SourceId file = traces.AddSource("m.py");
  Host host;
  FrameDescription main{.name = "main", .parameters = {"x"}, .types = {"f32[2]"}};
  FrameDescription sum{"sum", "Add", {"a", "b"}, {"f32[2]", "f32[3]"}};
};

TEST_CASE_METHOD(Evaluation, "both stacks are at hand as text") {
  const FrameDescription block{.name = "block", .parameters = {"a", "b"}, .types = sum.types};
  const GraphFrame outer("infer", At(1), &host, &main);
  const NodeFrame call("infer", At(2));
  const GraphFrame inner("infer", At(10), &host, &block);
  CHECK(CurrentNode() == &call);
  const NodeFrame node("infer", At(11), &host, &sum);
  CHECK(CurrentNode()->subject() == &sum);
  CHECK(CurrentGraph() == &inner);
  CHECK(Stacks() ==
        "graph stack, outermost first:\n"
        "  #0 main(x: f32[2]) at m.py:1\n"
        "  #1 block(a: f32[2], b: f32[3]) at m.py:10\n"
        "call stack, outermost first:\n"
        "  #0 m.py:2\n"
        "  #1 m.py:11\n"
        "evaluating sum = Add(a: f32[2], b: f32[3])\n");
  CHECK(InnermostFrame() == &node);
}

TEST_CASE_METHOD(Evaluation, "a node's frame shows the calls that it was inlined through") {
  const SourceId library = traces.AddSource("torch/nn.py");
  traces.source(library)->MarkAsLibrary();
  const TraceGuard at(Location(library, {5}));
  const DebugInfo conv = CalledFrom(Relocate(Stamp(), Location(library, {6})), Stamp());
  const NodeFrame node("infer", CalledFrom(conv, At(3)));
  CHECK(Calls() == "#0 m.py:3\n#1 torch/nn.py:5\n#2 torch/nn.py:6");
  CHECK(absl::StrJoin(RenderCallStack(TakeSnapshot().frames, true, "(--all)"), "\n") ==
        "#0 m.py:3\n... 2 library frames (--all)");
  CHECK(UserFrame(traces, node.info()).file == "m.py");
}

TEST_CASE_METHOD(Evaluation, "a forwarded node is one frame, with its replacement's types") {
  const FrameDescription original{.name = "getattr"};
  NodeFrame first("infer", At(4), &host, &original);
  first.ForwardTo(&sum);
  const NodeFrame second("infer", At(90), &host, &sum);
  CHECK(Calls() == "#0 m.py:4");
  CHECK(RenderNode(*TakeSnapshot().node) == "sum = Add(a: f32[2], b: f32[3])");
}

TEST_CASE_METHOD(Evaluation, "a callee known only by its signature shows that") {
  const FrameDescription value{.name = "callback", .signature = "(f32[2]) -> f32[]"};
  const GraphFrame graph("infer", {}, &host, &value);
  CHECK(Graphs() == "#0 callback: (f32[2]) -> f32[]");
}

TEST_CASE_METHOD(Evaluation, "adjacent frames at one location merge") {
  const NodeFrame a("infer", At(4));
  const NodeFrame b("infer", At(4));
  const NodeFrame c("infer", At(5));
  CHECK(Calls() == "#0 m.py:4\n#1 m.py:5");
}

// Frames that close innermost first, as those on the machine's stack do.
class DeepStack {
 public:
  ~DeepStack() {
    while (!calls_.empty()) calls_.pop_back();
  }

  void Call(DebugInfo graph, DebugInfo node) { calls_.emplace_back(graph, node); }

 private:
  struct Frames {
    Frames(DebugInfo in, DebugInfo at) : graph("infer", in), node("infer", at) {}
    GraphFrame graph;
    NodeFrame node;
  };

  std::deque<Frames> calls_;
};

TEST_CASE_METHOD(Evaluation, "recursion is folded, and its first and last rounds stay") {
  const DebugInfo even = Rename(At(1), "even");
  const DebugInfo odd = Rename(At(5), "odd");
  const DebugInfo call_odd = At(2);
  const DebugInfo call_even = At(6);
  DeepStack stack;
  for (int i = 0; i < 50'000; ++i) {
    stack.Call(even, call_odd);
    stack.Call(odd, call_even);
  }
  const Snapshot snapshot = TakeSnapshot();
  CHECK(Calls(snapshot) ==
        "#0 m.py:2\n#1 m.py:6\n... #0 to #1 repeated 49998 times\n#2 m.py:2\n#3 m.py:6");
  CHECK(Graphs(snapshot) ==
        "#0 even() at m.py:1\n#1 odd() at m.py:5\n... #0 to #1 repeated 49998 times\n"
        "#2 even() at m.py:1\n#3 odd() at m.py:5");
  CHECK(snapshot.omitted_frames == 200'000 - 8);
}

TEST_CASE("frames that differ only in their labels are not recursion") {
  const NodeFrame a("parse", {}), b("resolve", {}), c("infer", {}), d("fold", {});
  CHECK(Calls() == "#0 parse\n#1 resolve\n#2 infer\n#3 fold");
}

TEST_CASE_METHOD(Evaluation, "a stack that is too long loses its middle, and says how much") {
  DeepStack stack;
  for (uint32_t i = 1; i <= 10; ++i) stack.Call(Rename(At(100 + i), Cat("g", i)), At(i));
  const Snapshot snapshot = TakeSnapshot({.max_frames = 9});
  CHECK(Calls(snapshot) ==
        "#0 m.py:1\n... 5 frames left out\n#1 m.py:7\n#2 m.py:8\n#3 m.py:9\n#4 m.py:10");
  CHECK(RenderGraphStack(snapshot.graphs).at(1) == "... 5 frames left out");
  CHECK(snapshot.graphs.at(*snapshot.frames[1].graph).name == "g7");
  CHECK(Calls(TakeSnapshot({.max_frames = 0})) == "... 9 frames left out\n#0 m.py:10");
}

TEST_CASE_METHOD(Evaluation, "frames on the heap may close in any order") {
  auto a = std::make_unique<NodeFrame>("infer", At(1));
  auto b = std::make_unique<NodeFrame>("infer", At(2));
  auto c = std::make_unique<NodeFrame>("infer", At(3));
  b.reset();
  CHECK(Calls() == "#0 m.py:1\n#1 m.py:3");
  a.reset();
  c.reset();
  CHECK(InnermostFrame() == nullptr);
}

TEST_CASE_METHOD(Evaluation, "a description may lack types, or have more of them than names") {
  const FrameDescription untyped{.name = "f", .parameters = {"a", "b"}, .types = {"i32"}};
  const FrameDescription extra{.name = "g", .parameters = {"a"}, .types = {"i32", "f32"}};
  const GraphFrame f("infer", {}, &host, &untyped);
  const GraphFrame g("infer", {}, &host, &extra);
  CHECK(Graphs() == "#0 f(a: i32, b: ?)\n#1 g(a: i32, f32)");
}

TEST_CASE_METHOD(Evaluation, "a host that throws or fails again does not derail the report") {
  const GraphFrame graph("infer", At(1), &host, &main);
  std::string nested;
  host.after_describing = [&] {
    nested = Graphs();
    throw std::runtime_error("broken printer");
  };
  CHECK(Graphs() == "#0 main(x: f32[2]) at m.py:1");
  CHECK(nested == "#0 infer() at m.py:1");
  host.after_describing = nullptr;
  CHECK(Graphs() == "#0 main(x: f32[2]) at m.py:1");
}

// What StackAtThrow gives for the exception that `body` throws.
std::string CallsAtThrow(const std::function<void()>& body) {
  try {
    body();
  } catch (...) {
    return StackAtThrow() != nullptr ? Calls(*StackAtThrow()) : "none";
  }
  return "no exception";
}

TEST_CASE_METHOD(Evaluation, "an exception yields the stack as at the throw") {
  const auto foreign = [&] { WithFrame(NodeFrame("infer", At(2)), [] { throw 42; }); };
  CHECK(CallsAtThrow([&] { WithFrame(NodeFrame("infer", At(1)), foreign); }) ==
        "#0 m.py:1\n#1 m.py:2");
  CHECK(InnermostFrame() == nullptr);

  SECTION("one that was handled leaves nothing stale") {
    CHECK(StackAtThrow() == nullptr);
    CHECK(CallsAtThrow([] { throw 42; }) == "none");
    CHECK(CallsAtThrow(foreign) == "#0 m.py:2");
    CHECK(WithFrame(NodeFrame("infer", At(3)), [] { return Calls(); }) == "#0 m.py:3");
  }
  SECTION("one that wraps another has the stack of the first") {
    const auto wrapping = [&] {
      try {
        foreign();
      } catch (...) {
        std::throw_with_nested(std::runtime_error("while inferring"));
      }
    };
    CHECK(CallsAtThrow([&] { WithFrame(NodeFrame("infer", At(7)), wrapping); }) ==
          "#0 m.py:7\n#1 m.py:2");
  }
}

TEST_CASE_METHOD(Evaluation, "a worker borrows the whole context and is left clean") {
  const TraceGuard module(ModuleScope{"up", "Up"});
  const TraceGuard at(Location(file, {8}));
  const NodeFrame parent("infer", At(1));
  const auto slot = std::make_shared<int>(7);
  auto attached = std::make_unique<Attachment>(slot);
  const ThreadContext context = ThreadContext::Borrow();
  attached.reset();

  DebugInfo stamped;
  std::string calls;
  bool had_slot = false;
  bool left_clean = false;
  std::thread([&] {
    {
      const AdoptContext adopt(context, 0);
      stamped = Stamp();
      const NodeFrame own("infer", At(2));
      calls = Calls();
      had_slot = Attachment::Inherited() == slot && InTask();
    }
    left_clean = TraceManager::Current() == nullptr && InnermostFrame() == nullptr &&
                 Attachment::Inherited() == nullptr && !InTask() && !Stamp().known();
  }).join();
  CHECK(NearestLocation(traces, stamped).begin().line == 8);
  CHECK(ModulePath(traces, stamped) == "up");
  CHECK(calls == "#0 m.py:1\n#1 m.py:2");
  CHECK(had_slot);
  CHECK(left_clean);
  CHECK(InnermostFrame() == &parent);
}

TEST_CASE_METHOD(Evaluation, "a captured context outlives its frames and their host") {
  std::optional<ThreadContext> context;
  std::string before;
  {
    const auto brief_host = std::make_unique<Host>();
    const auto graph = std::make_unique<FrameDescription>(main);
    const GraphFrame in_graph("infer", At(1), brief_host.get(), graph.get());
    const NodeFrame at_node("infer", At(2), brief_host.get(), &sum);
    before = Stacks();
    context = ThreadContext::Capture();
  }
  std::string after;
  std::thread([&] {
    const AdoptContext adopt(*context, 0);
    context.reset();
    after = Stacks();
  }).join();
  CHECK(after == before);
  CHECK(after.find("main(x: f32[2])") != std::string::npos);
}

TEST_CASE_METHOD(Evaluation, "threads stamp into and read one manager at once") {
  constexpr uint32_t kThreads = 4;
  constexpr size_t kSteps = 10'000;
  const DebugInfo root = At(1);
  const ThreadContext context = ThreadContext::Borrow();
  std::vector<DebugInfo> results(kThreads);
  {
    std::vector<std::jthread> workers(kThreads);
    for (uint32_t i = 0; i < kThreads; ++i) {
      workers[i] = std::jthread([&, i] {
        const AdoptContext adopt(context, i);
        const TraceGuard at("f", Location(traces.AddSource(Cat(i % 2, ".py"), "x"), {1}));
        DebugInfo node = Fuse(Stamp("own"), root);
        for (size_t step = 0; step < kSteps; ++step) {
          node = Derive(kOptimize, node);
          // A handle that another thread may be writing just now.
          Inspect(traces, DebugInfo::FromBits(node.bits() ^ 4096));
        }
        results[i] = RenderCode(UserFrame(traces, node)) == "x" ? node : DebugInfo();
      });
    }
  }
  for (uint32_t i = 0; i < kThreads; ++i) {
    CHECK(History(traces, results[i]).size() == kSteps);
    CHECK(UserFrame(traces, results[i]).file == Cat(i % 2, ".py"));
  }
}

TEST_CASE("events sort into program order whenever their tasks ran") {
  const auto in_task = [](const ThreadContext& context, uint64_t index) {
    const AdoptContext adopt(context, index);
    return NextOrderKey();
  };
  const OrderKey before = NextOrderKey();
  const ThreadContext context = ThreadContext::Borrow();
  const OrderKey after = NextOrderKey();
  const OrderKey last_task = in_task(context, 2);
  OrderKey nested;
  {
    const AdoptContext adopt(context, 1);
    nested = in_task(ThreadContext::Borrow(), 9);
  }
  CHECK(std::ranges::is_sorted(std::vector{before, in_task(context, 0), nested, last_task, after}));
}

TEST_CASE("100,000 tasks that each start the next are freed on a small stack") {
  size_t key_size = 0;
  testing::RunOnSmallStack([&] {
    ThreadContext context = ThreadContext::Borrow();
    for (int i = 0; i < 100'000; ++i) {
      const AdoptContext adopt(context, 0);
      context = ThreadContext::Borrow();
    }
    const AdoptContext adopt(context, 0);
    key_size = NextOrderKey().size();
  });
  CHECK(key_size > 100'000);
}

TEST_CASE_METHOD(Evaluation, "a fiber has stacks of its own") {
  const NodeFrame own("infer", At(1));
  FiberState fiber;
  FiberState* const thread = SwapFiberState(&fiber);
  auto in_fiber = std::make_unique<NodeFrame>("fiber", DebugInfo());
  CHECK(Calls() == "#0 fiber");
  SwapFiberState(thread);
  CHECK(Calls() == "#0 m.py:1");
  in_fiber.reset();
  CHECK(InnermostFrame() == &own);
}

}  // namespace
}  // namespace irtrace
