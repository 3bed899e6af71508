// A report points at the right line or at none, and says what a reader needs to know of it.

#include <fstream>
#include <future>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/diag.h"
#include "irtrace/diag/html/render_html.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/diag/testing/sample_failure.h"
#include "irtrace/diag/throwing.h"
#include "irtrace/trace/testing/isolation.h"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::kMismatch;
using testing::kUnused;

constexpr char kModel[] = R"(@jit
def net(x):
    y = pad(x)
    if y:
        y = relu(y)
    z = step(y)
    return z
)";

struct Compilation {
  DebugInfo At(uint32_t line, SourceId in = SourceId::kUnknown) const {
    const TraceGuard at("net", Location(in == SourceId::kUnknown ? file : in, {line}));
    return Stamp();
  }

  const Report& Last() const { return *context.run().reports.back(); }

  std::string Fail() const {
    Diagnostic(kMismatch, 1, 2).Emit();
    return RenderText(Last());
  }

  // Each form of the run, after it has been stored and read again.
  std::vector<std::string> AllOutputs() const {
    const Run run = *ParseRun(SerializeRun(context.run()));
    CHECK(*run.reports.back() == Last());
    std::string sarif;
    SarifSink([&](std::string_view piece) { sarif += piece; }).Write(run, "");
    return {RenderText(*run.reports.back()), RenderListing(run), RenderHtml(run), sarif};
  }

  TraceManager traces;
  TraceGuard active{traces};
  SourceId file = traces.AddSource("m.py", kModel);
  DiagnosticContext context{{.dump = {.enabled = false}, .snapshot = {.listings = true}}};
  DiagnosticScope current{context};
};

// Lists a graph that is a vector of nodes.
struct ListingHost final : EvalHost {
  void Describe(const EvalFrame& frame, FrameDescription& out) const override {
    if (frame.kind() == FrameKind::kNode) out = {.name = "n", .op = "Op", .signature = signature};
  }
  void List(const EvalFrame& graph, const ListingRequest& /*request*/,
            Listing& out) const override {
    for (const DebugInfo& node : *graph.subject<std::vector<DebugInfo>>()) {
      out.lines.push_back({"node", node, &node});
    }
  }

  std::string signature;
};

TEST_CASE_METHOD(Compilation, "a nested compilation shows the outer frames in their own manager") {
  const NodeFrame outer("infer", At(6));
  TraceManager inner;
  const TraceGuard nested(inner);
  const SourceId other = inner.AddSource("inner.py", "p = unrelated()\nq = wrong()\n");
  At(1, other);
  const NodeFrame own("infer", At(2, other));
  const std::string expected =
      "    #0 m.py:6 in net       z = step(y)\n    #1 inner.py:2 in net   q = wrong()\n";
  CHECK_THAT(Fail(), ContainsSubstring(expected));
  const ThreadContext captured = ThreadContext::Capture();
  const auto on_worker = [&] {
    const AdoptContext adopt(captured, 0);
    return std::string(Diagnostic(kMismatch, 1, 2).Fail().message());
  };
  CHECK_THAT(std::async(std::launch::async, on_worker).get(), ContainsSubstring(expected));
}

TEST_CASE("handles and files of one manager are unknown to the others") {
  std::vector<std::unique_ptr<TraceManager>> managers;
  std::vector<std::pair<DebugInfo, SourceId>> made;
  for (int i = 0; i < 100; ++i) {
    TraceManager& traces = *managers.emplace_back(std::make_unique<TraceManager>());
    const TraceGuard active(traces);
    const SourceId file = traces.AddSource("m.py");
    const TraceGuard at(Location(file, {1}));
    for (int node = 0; node < 10'000; ++node) Stamp();
    made.emplace_back(Stamp(), file);
  }
  for (size_t i = 0; i < managers.size(); ++i) {
    for (size_t j = 0; j < made.size(); ++j) {
      REQUIRE(NearestLocation(*managers[i], made[j].first).known() == (i == j));
      REQUIRE((managers[i]->source(made[j].second) != nullptr) == (i == j));
    }
  }
}

TEST_CASE_METHOD(Compilation, "a full manager says so, blames no caller, and stops allocating") {
  TraceManager small(1);
  const TraceGuard in_small(small);
  const SourceId model = small.AddSource("m.py", kModel);
  const DebugInfo caller = At(6, model);
  const NodeFrame outer("infer", caller);
  CHECK_FALSE(small.full());
  while (Stamp().known()) {
  }
  const size_t bytes = small.bytes_reserved();
  for (uint32_t i = 1; i < 100; ++i) {
    const std::string name = "name" + std::to_string(i);
    const TraceGuard far(name, Location(model, {i}, {100'000}));
    const TraceGuard module(ModuleScope{name, name});
    StampGraph({name});
    Rename(caller, name);
    Fuse({caller, caller, caller});
  }
  CHECK(small.bytes_reserved() == bytes);
  CHECK_FALSE(Relocate(caller, Location(model, {3})).known());

  const NodeFrame inner("infer", At(3, model));
  CHECK_THAT(Fail(), !ContainsSubstring("-->") && !ContainsSubstring("^"));
  for (const std::string& output : AllOutputs()) {
    CHECK_THAT(output, ContainsSubstring("the trace manager is full"));
  }
}

TEST_CASE_METHOD(Compilation, "an exception keeps its stack on any thread, and is reported once") {
  const NodeFrame caller("infer", At(6));
  std::vector<std::future<void>> branches;
  const ThreadContext parent = ThreadContext::Borrow();
  for (uint32_t line : {3, 5}) {
    branches.push_back(std::async(std::launch::async, [&, line] {
      const AdoptContext adopt(parent, line);
      WithFrame(NodeFrame("infer", At(line)), [] { throw std::domain_error("no kernel"); });
    }));
  }
  const auto handled = [](auto call) {
    try {
      call();
    } catch (...) {
      FailAndThrow(BlameCurrentException(Diagnostic(kMismatch, 1, 2)));
    }
  };
  for (std::future<void>& branch : branches) {
    const auto get = [&] { WithFrame(NodeFrame("join", At(7)), [&] { branch.get(); }); };
    const auto twice = [&] { handled([&] { handled(get); }); };
    CHECK_THROWS_AS(CatchUnder(Diagnostic(kUnused, "x"), twice), std::domain_error);
  }
  const Run run = context.run();
  REQUIRE(run.reports.size() == 2);
  CHECK(PlacesOf(*run.reports[0]).primary->begin.line == 3);
  CHECK(PlacesOf(*run.reports[1]).primary->begin.line == 5);

  CHECK_THROWS_AS(handled([] { FailOrThrow(Diagnostic(kMismatch, 3, 4)); }), DiagnosticError);
  CHECK(context.count(Level::kError) == 3);
}

TEST_CASE_METHOD(Compilation, "an exception that escapes a trial is reported then") {
  const auto speculate = [] {
    const TrialScope trial;
    FailOrThrow(Diagnostic(kMismatch, 3, 4));
  };
  CHECK_THROWS_AS(CatchUnder(Diagnostic(kUnused, "x"), speculate), DiagnosticError);
  CHECK_THAT(RenderText(Last()), ContainsSubstring("sizes 3 and 4 differ"));
}

TEST_CASE("an exception with a stack is destroyed when it has been handled") {
  struct Holder {
    std::shared_ptr<int> tensor;
  };
  const auto tensor = std::make_shared<int>();
  try {
    WithFrame(NodeFrame("infer", {}), [&] { throw Holder{tensor}; });
  } catch (const Holder&) {
    CHECK(StackAtThrow() != nullptr);
  }
  CHECK(tensor.use_count() == 1);
}

TEST_CASE_METHOD(Compilation, "one call adds both stacks to a message or an exception") {
  CHECK(WithStacks("bad") == "bad");
  const GraphFrame graph("infer", Rename(At(2), "net"));
  const NodeFrame node("infer", At(3));
  const std::string expected = R"(bad
graph stack, outermost first:
  #0 net() at m.py:2
call stack, outermost first:
  #0 m.py:3 in net   y = pad(x))";
  CHECK(WithStacks("bad\n") == expected);
  CHECK_THROWS_WITH(ThrowWithStacks<std::logic_error>("bad"), expected);
}

TEST_CASE("a stack or a location is a better place than the artifact") {
  DiagnosticContext context({.artifact = "model.bin", .dump = {.enabled = false}});
  const DiagnosticScope current(context);
  const auto place = [&](Diagnostic diagnostic) {
    diagnostic.Emit();
    return RenderText(*context.run().reports.back());
  };
  const SourceFrame line = FrontendFrame("m.py", 2, "f");
  SourceFrame library = FrontendFrame("site-packages/torch/nn/linear.py", 9, "forward");
  library.library = true;
  CHECK_THAT(place(Diagnostic(kUnused, "x").AddStack("Python stack", {line, library})),
             ContainsSubstring("--> m.py:2 in f"));
  CHECK_THAT(place(Diagnostic(kUnused, "x").AddLocation(line, "here")),
             ContainsSubstring("--> m.py:2 in f"));
  CHECK_THAT(place(Diagnostic(kUnused, "x")), ContainsSubstring("--> model.bin"));

  const ListingHost host;
  const NodeFrame unplaced("infer", {}, &host);
  CHECK_THAT(place(Diagnostic(kUnused, "x").AddLocation(line, "its operand is made here")),
             ContainsSubstring("--> model.bin"));
}

TEST_CASE_METHOD(Compilation, "a file that was edited between compilations shows its new text") {
  const std::string path = testing::NewFolder() / "edited.py";
  traces.SetSourceLoader([](const SourceFile& source) {
    return LoadedSource{source.path(), testing::TextOfFile(source.path())};
  });
  std::ofstream(path) << "y = old(x)\n";
  const SourceId before = traces.AddSource(path);
  const DebugInfo cached = At(1, before);
  CHECK(UserFrame(traces, cached).excerpt.text == "y = old(x)");
  CHECK(traces.AddSource(path) == before);

  std::ofstream(path) << "y = new(x)\n";
  CHECK(UserFrame(traces, At(1, traces.AddSource(path))).excerpt.text == "y = new(x)");
  CHECK(UserFrame(traces, cached).excerpt.text == "y = old(x)");

  TraceManager without_files;
  const SourceId cell = without_files.AddSource("cell.py");
  without_files.source(cell)->RecordLine(1, "y = old(x)");
  without_files.source(cell)->RecordLine(1, "y = new(x)");
  CHECK(Resolve(without_files, Location(cell, {1})).excerpt.text == "y = new(x)");
}

TEST_CASE_METHOD(Compilation, "every output says that a node is a gradient") {
  const ListingHost host;
  const std::vector<DebugInfo> nodes = {Fuse(At(5), At(6)),
                                        Derive(kOptimize, Derive(kBackwardGradient, At(3)))};
  const GraphFrame graph("infer", At(2), &host, &nodes);
  const NodeFrame node("infer", nodes[1], &host, &nodes[1]);
  CHECK_THAT(Fail(),
             ContainsSubstring("  |     ^^^^^^^^^^ in the backward gradient of this line\n"));
  for (const std::string& output : AllOutputs()) {
    CHECK_THAT(output, ContainsSubstring("in the backward gradient of this line"));
  }
  CHECK_THAT(
      RenderListing(context.run()),
      ContainsSubstring("y = pad(x) (in the backward gradient of this line)\n// ------> #0") &&
          ContainsSubstring("y = relu(y) (fused from this and other nodes)\n"));
}

TEST_CASE_METHOD(Compilation, "a gradient rule's own line names the forward line") {
  const TraceKind& vmap = traces.DeclareKind({.name = "vmap", .meaning = "the batched form of"});
  const TraceGuard gradient(kBackwardGradient, Derive(vmap, At(3)));
  const TraceGuard in_rule(Location(traces.AddSource("rules.py", "dx = crop(dy)\n"), {1}));
  CHECK(UserFrame(traces, Stamp()).made_by ==
        "in the backward gradient of the batched form of m.py:3");
}

TEST_CASE_METHOD(Compilation,
                 "a graph's full name, decorators and a callee's signature are shown") {
  const TraceGuard at(Location(file, {2}));
  const GraphFrame graph("infer", StampGraph({"net", "Model.net", "m.net", Location(file, {1})}));
  ListingHost host;
  host.signature = "(f32[2]) -> f32[]";
  const NodeFrame node("infer", At(6), &host);
  CHECK_THAT(Fail(),
             ContainsSubstring("#0 net() at m.py:2, full name Model.net, from m.net, decorated at "
                               "m.py:1 with @jit\n"));
  for (const std::string& output : AllOutputs()) {
    CHECK_THAT(output, ContainsSubstring("Model.net") && ContainsSubstring("callee is (f32[2])"));
  }
}

TEST_CASE_METHOD(Compilation, "a library's model code is shown beside the user's line") {
  const auto library = [&](const std::string& path, const char* text) {
    const SourceId id = traces.AddSource("/env/site-packages/" + path, text);
    traces.source(id)->MarkAsLibrary();
    return At(1, id);
  };
  const DebugInfo bert = CalledFrom(library("transformers/bert.py", "h = self.embed(ids)"), At(6));
  const DebugInfo sum = CalledFrom(library("transformers/embed.py", "e = words + places"), bert);
  const std::vector<DebugInfo> nodes = {
      CalledFrom(library("torch/_tensor.py", "return add(a, b)"), sum),
      At(1, traces.AddSource("torch/fx/passes/runtime_assert.py", "insert_asserts()"))};
  const ListingHost host;
  const GraphFrame graph("infer", {}, &host, &nodes);
  {
    const NodeFrame node("infer", nodes[0], &host, nodes.data());
    CHECK(Fail() == R"(error[TST001 size-mismatch]: sizes 1 and 2 differ
 --> m.py:6 in net
  |
6 |     z = step(y)
  |     ^^^^^^^^^^^
 --> /env/site-packages/transformers/embed.py:1 in net, in a library
  |
1 | e = words + places
  | ^^^^^^^^^^^^^^^^^^
  n = Op()
  call stack, outermost first:
    #0 m.py:6 in net                                       z = step(y)
    ... 1 library frame
    #2 /env/site-packages/transformers/embed.py:1 in net   e = words + places
    ... 1 library frame
)");
  }
  CHECK_THAT(AllOutputs()[1],
             ContainsSubstring("//   in /env/site-packages/transformers/embed.py:1 in net: e = "
                               "words + places\n// ------> #3") &&
                 !ContainsSubstring("runtime_assert"));
  const NodeFrame node("infer", nodes[1], &host, &nodes[1]);
  CHECK_THAT(Fail(), !ContainsSubstring("runtime_assert.py:1 in net\n"));
  CHECK(PlacesOf(Last()).primary == nullptr);
}

TEST_CASE_METHOD(Compilation, "the page shows the lines around a frame") {
  const NodeFrame node("infer", At(5));
  Fail();
  CHECK_THAT(
      AllOutputs()[2],
      ContainsSubstring(">2\n3\n4\n5\n6\n7</pre><pre>def net(x):\n    y = pad(x)\n    if y:\n"
                        "        <mark>y = relu(y)</mark>\n    z = step(y)\n    return z</pre>"));
}

TEST_CASE_METHOD(Compilation, "going on to the code after an if is no call") {
  const DebugInfo function = At(2);
  const NodeFrame caller("infer", At(1, traces.AddSource("run.py", "net(x)\n")));
  const GraphFrame body("infer", function);
  const NodeFrame branch("infer", At(4));
  const GraphFrame then("infer", Derive(kIfTrue, function));
  {
    const NodeFrame within("infer", At(5));
    CHECK(TakeSnapshot().frames.size() == 3);
  }
  const std::string calls =
      "    #0 run.py:1 in net   net(x)\n    #1 m.py:6 in net     z = step(y)\n  graphs";
  SECTION("by the kind of the graph") {
    const NodeFrame jump("infer", At(5));
    const GraphFrame after("infer", Derive(kSpecialize, Derive(kIfAfter, function)));
    const NodeFrame node("infer", At(6));
    CHECK_THAT(Fail(), ContainsSubstring(calls));
  }
  SECTION("by the kind of a call that was inlined") {
    const DebugInfo node = CalledFrom(At(6), Derive(kLoopAfter, At(4)));
    CHECK(InlinedStack(traces, node).frames.size() == 1);
  }
}

struct Shape {
  friend std::ostream& operator<<(std::ostream& out, const Shape& /*shape*/) {
    return out << "[2,3]";
  }
};
enum class Layout { kRows };
std::ostream& operator<<(std::ostream& out, Layout /*layout*/) { return out << "rows"; }

TEST_CASE_METHOD(Compilation, "a diagnostic takes what people write") {
  Diagnostic(kMismatch, Shape(), Layout::kRows).Log(Verbosity::kError, Shape(), '!').Emit();
  CHECK(Last().message == "sizes [2,3] and rows differ");
  CHECK(Last().log.at(0).text == "[2,3]!");

  Diagnostic of_temporary(Rule{.id = std::string(40, 'R'), .message = "m"});
  of_temporary.Emit();
  CHECK(Last().rule->id == std::string(40, 'R'));
}

TEST_CASE_METHOD(Compilation, "no line of a message is a command to a CI runner") {
  Diagnostic(kUnused, "x\n::error::a").AddNote("title", {" ::warning::b"}).Emit();
  CHECK_THAT(RenderText(Last()), !ContainsSubstring(" ::") && ContainsSubstring("\\x3a:error::a"));
}

}  // namespace
}  // namespace irtrace
