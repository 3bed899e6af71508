#include "irtrace/trace/provenance.h"

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/str_join.h"
#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/audit.h"
#include "irtrace/trace/importer.h"
#include "irtrace/trace/labels.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/testing/isolation.h"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

static_assert(sizeof(DebugInfo) == 4 && std::is_trivially_copyable_v<DebugInfo>);

// "3 f < 9 main": the line and function of each frame, innermost first.
std::string Spell(const CallStack& stack) {
  return absl::StrJoin(stack.frames, " < ", [](std::string* out, const CallFrame& frame) {
    Append(*out, frame.location.begin().line, frame.function.empty() ? "" : " ", frame.function);
  });
}

struct Compilation {
  Location Line(uint32_t line) const { return Location(file, {line}); }

  DebugInfo At(uint32_t line, std::string_view function = "") const {
    const TraceGuard at(function, Line(line));
    return Stamp();
  }

  std::string Stack(DebugInfo info) const { return Spell(InlinedStack(traces, info)); }

  TraceManager traces;
  TraceGuard active{traces};
  SourceId file = traces.AddSource("model.py");
};

TEST_CASE_METHOD(Compilation, "an inner guard inherits what it does not set") {
  const TraceGuard root(ModuleScope{"", "Net"});
  const TraceGuard function("forward", Line(1));
  const TraceGuard encoder(ModuleScope{"encoder", "Encoder"});
  {
    const TraceGuard at(Line(2));
    const TraceGuard attention(ModuleScope{"attn", "Attention"});
    const TraceGuard nowhere{Location()};
    const DebugInfo node = Stamp();
    CHECK(Stack(node) == "2 forward");
    CHECK(EnclosingFunction(traces, node) == "forward");
    CHECK(ModulePath(traces, node) == "encoder.attn");
    CHECK(InlinedStack(traces, node).frames[0].modules.back().type == "Attention");
  }
  CHECK(Stack(Stamp()) == "1 forward");
  CHECK(ModulePath(traces, Stamp()) == "encoder");
}

TEST_CASE_METHOD(Compilation, "a location comes back as it was given, however large") {
  for (const Location& at :
       {Location(file), Location(file, {7, 3}, {9, 1}), Location(file, {1, 70'000}, {1, 70'005}),
        Location(file, {1, 1}, {5'000, 2}), Location(file, {4'000'000'000})}) {
    const TraceGuard guard(at);
    CHECK(NearestLocation(traces, Stamp()) == at);
  }
  CHECK(Location(file, {5, 9}, {4, 1}).end() == LineColumn{5, 9});
}

TEST_CASE_METHOD(Compilation, "a derived node has its parent's place unless a guard sets another") {
  DebugInfo parent;
  {
    const TraceGuard module(ModuleScope{"up", "Up"});
    parent = At(4, "forward");
  }
  const TraceGuard elsewhere("optimize", Line(99));
  const TraceGuard other_module(ModuleScope{"down", "Down"});
  const TraceGuard from(kOptimize, parent);
  CHECK(Stack(Stamp()) == "4 forward");
  CHECK(ModulePath(traces, Stamp()) == "up");

  const TraceGuard at(Line(5));
  const TraceGuard inner(ModuleScope{"conv", "Conv"});
  const DebugInfo placed = Stamp();
  CHECK(Stack(placed) == "5 forward");
  CHECK(ModulePath(traces, placed) == "up.conv");
  REQUIRE(History(traces, placed).size() == 1);
  CHECK(History(traces, placed)[0].parent == parent);
  CHECK(Identity(traces, placed) != Identity(traces, Stamp()));
}

TEST_CASE_METHOD(Compilation, "a transform of nothing derives from the open guards") {
  const TraceGuard at("f", Line(3));
  const TraceGuard phi(kPhi);
  CHECK(Stack(Stamp()) == "3 f");
  CHECK(*History(traces, Stamp()).at(0).kind == kPhi);
}

TEST_CASE_METHOD(Compilation, "a module is named once though its nodes have no location") {
  const TraceGuard module(ModuleScope{"up", "Up"});
  CHECK(ModulePath(traces, Derive(kOptimize, Derive(kOptimize, Stamp()))) == "up");
}

TEST_CASE_METHOD(Compilation, "one callee is inlined at two callers and keeps neither") {
  const DebugInfo body = At(2, "block");
  const auto inline_at = [&](DebugInfo caller, std::string_view instance) {
    const TraceGuard call(CallSite{caller, "block", {instance, "Block"}});
    return Derive(kOptimize, Derive(kInline, body));
  };
  const DebugInfo first = inline_at(At(10, "main"), "a");
  const DebugInfo second = inline_at(At(11, "main"), "b");
  CHECK(Stack(first) == "2 block < 10 main");
  CHECK(Stack(second) == "2 block < 11 main");
  CHECK(Stack(body) == "2 block");
  CHECK(ModulePath(traces, second) == "b");

  const TraceGuard outer(CallSite{At(20, "train"), "main", {"net", "Net"}});
  const DebugInfo twice = Derive(kInline, first);
  CHECK(Stack(twice) == "2 block < 10 main < 20 train");
  CHECK(ModulePath(traces, twice) == "net.a");
}

TEST_CASE_METHOD(Compilation, "a frontend that traces into calls nests call guards") {
  const TraceGuard outer(CallSite{At(10, "main"), "f", {"a", "A"}});
  const TraceGuard inner(CallSite{At(5), "g", {"b", "B"}});
  CHECK(Stack(At(1)) == "1 g < 5 f < 10 main");
  CHECK(ModulePath(traces, At(1)) == "a.b");
}

TEST_CASE_METHOD(Compilation, "a node with no place of its own is found at a caller") {
  const DebugInfo nowhere = Stamp();
  CHECK(NearestLocation(traces, CalledFrom(nowhere, At(7))) == Line(7));
  CHECK(NearestLocation(traces, CalledFrom(CalledFrom(nowhere, Stamp()), At(8))) == Line(8));
  CHECK(NearestLocation(traces, CalledFrom(CalledFrom(nowhere, At(6)), At(8))) == Line(6));
}

TEST_CASE_METHOD(Compilation, "a fused node lists each origin once, with its calls") {
  const DebugInfo a = At(1);
  const std::vector<DebugInfo> parents = {Derive(kGenerated, {}), a, DebugInfo(), At(2), a};
  DebugInfo fused;
  {
    const TraceGuard fusion(Fusion{parents});
    fused = Stamp();
  }
  CHECK(NearestLocation(traces, fused) == Line(1));
  CHECK(IsFused(traces, fused));
  CHECK_FALSE(IsFused(traces, a));

  const Origins origins = FusedOrigins(traces, CalledFrom(fused, At(9)));
  REQUIRE(origins.total == 3);
  CHECK(Spell(origins.shown[1].stack) == "1 < 9");
  CHECK(Spell(origins.shown[2].stack) == "2 < 9");
  CHECK(Inspect(traces, fused).parents.size() == 4);
}

TEST_CASE_METHOD(Compilation, "identity and name last through copies, renames and moves") {
  const TraceGuard at(Line(1));
  const DebugInfo node = Stamp("x");
  const DebugInfo moved = Relocate(Derive(kCopy, node), Line(8));
  const DebugInfo renamed = Rename(moved, "y");
  CHECK(Identity(traces, renamed) == Identity(traces, node));
  CHECK(Identity(traces, Stamp("x")) != Identity(traces, node));
  CHECK(Identity(traces, Derive(kOptimize, node)) != Identity(traces, node));
  CHECK(Name(traces, moved) == "x");
  CHECK(Name(traces, renamed) == "y");
  CHECK(Name(traces, Derive(kOptimize, node)).empty());
  CHECK(NearestLocation(traces, renamed) == Line(8));
  CHECK(NearestLocation(traces, node) == Line(1));
}

TEST_CASE_METHOD(Compilation, "a graph keeps its names and its decorators' place") {
  const TraceGuard at(Line(5));
  const DebugInfo graph =
      StampGraph({std::string("forward"), "Net.forward", "m.Net.forward", Line(4)});
  const GraphNames* names = GraphNamesOf(traces, Derive(kSpecialize, graph));
  REQUIRE(names != nullptr);
  CHECK(names->full_name == "Net.forward");
  CHECK(names->python_function == "m.Net.forward");
  CHECK(names->decorators == Line(4));
  CHECK(NearestLocation(traces, graph) == Line(5));
  CHECK(Name(traces, graph) == "forward");
  CHECK(GraphNamesOf(traces, Stamp()) == nullptr);
}

TEST_CASE_METHOD(Compilation, "a gradient node knows its forward node") {
  const DebugInfo forward = At(3);
  CHECK(ForwardNode(traces, Derive(kOptimize, Derive(kBackwardGradient, forward))) == forward);
  CHECK(ForwardNode(traces, Derive(kForwardGradient, forward)) == forward);
  CHECK_FALSE(ForwardNode(traces, Derive(kOptimize, forward)).known());
}

TEST_CASE_METHOD(Compilation, "labels spell the history and are numbered in the order of asking") {
  const DebugInfo graph = StampGraph({.name = "construct"});
  const DebugInfo branch = Derive(kIfFalse, graph);
  const DebugInfo first = Derive(kSpecialize, branch);
  const DebugInfo second = Derive(kSpecialize, branch);
  const DebugInfo older = Stamp();
  const TraceKind& tile = traces.DeclareKind({.name = std::string("tile"), .symbol = "T"});

  Labeler labels(traces);
  CHECK(labels.Label(second) == "specialize.if_false.construct");
  CHECK(labels.Label(first) == "specialize.if_false.construct#2");
  CHECK(labels.Label(Derive(kCopy, second)) == "specialize.if_false.construct");
  CHECK(labels.Label(Derive(tile, Stamp())) == "tile.1");
  CHECK(labels.Label(older) == "2");
  CHECK(labels.Label({}) == "unknown");
  CHECK(Labeler(traces, LabelStyle::kSymbols).Label(first) == "σ⊥construct");
  CHECK(&traces.DeclareKind({.name = "tile"}) == &tile);
}

TEST_CASE_METHOD(Compilation, "the last location entered outlives its guard but not its phase") {
  At(1);
  {
    const SourcePhase parsing;
    CHECK(Spell(CurrentInlinedStack()).empty());
    At(6, "f");
    CHECK(Spell(CurrentInlinedStack()) == "6 f");
    CHECK(TakeSnapshot().frames.at(0).source.begin.line == 6);
  }
  CHECK(TakeSnapshot().frames.empty());
}

TEST_CASE_METHOD(Compilation, "a nested manager starts with no guards and hands back the outer") {
  const TraceGuard at(Line(2));
  {
    TraceManager other;
    const TraceGuard nested(other);
    CHECK(TraceManager::Current() == &other);
    CHECK_FALSE(HasOrigin(other, Stamp()));
  }
  const TraceGuard again(traces);
  CHECK(Stack(Stamp()) == "2");
}

TEST_CASE("with no manager every stamp is unknown") {
  const TraceGuard at("f", Location(SourceId{1}, {1, 100'000}));
  const TraceGuard module(ModuleScope{"a", "A"});
  const TraceGuard call(CallSite{DebugInfo::FromBits(5), "g"});
  const TraceGuard from(kCopy, DebugInfo::FromBits(7));
  CHECK_FALSE(Stamp("x").known());
  CHECK_FALSE(StampGraph({.name = "g"}).known());
  CHECK_FALSE(Fuse(Stamp(), Stamp()).known());
  CHECK(TakeSnapshot() == Snapshot());
}

TEST_CASE_METHOD(Compilation, "a recorded frame gives a place, a function, modules and a caller") {
  const TraceGuard root(ModuleScope{"net", "Net"});
  const DebugInfo call = At(9, "main");
  const std::array<ModuleScope, 2> modules = {{{"blocks", "List"}, {"0", "Block"}}};
  {
    const TraceGuard frame(TracedFrame{Line(3), "f", modules, call});
    CHECK(Stack(Stamp("x")) == "3 f < 9 main");
    CHECK(ModulePath(traces, Stamp()) == "net.blocks.0");
  }
  const TraceGuard frame(TracedFrame{.location = Line(4), .modules = modules});
  CHECK(Stack(Stamp()) == "4");
  CHECK(ModulePath(traces, Stamp()) == "net.blocks.0");
}

TEST_CASE_METHOD(Compilation, "two call guards are two calls, but frames with one caller are one") {
  const DebugInfo call = At(9, "main");
  const auto twice = [&](const auto& scope) {
    DebugInfo node = At(3, "f");
    for (int i = 0; i < 2; ++i) {
      // Pushes the first round's scope out of the writer's memory of recent ones.
      for (int j = 0; j < 5000; ++j) At(1, Cat("g", j));
      const TraceGuard inlined(scope);
      node = Derive(kInline, node);
    }
    TraceManager other;
    CHECK(Spell(InlinedStack(other, ProvenanceImporter(traces, other).Import(node))) ==
          Stack(node));
    return Stack(node);
  };
  CHECK(twice(CallSite{call}) == "3 f < 9 main < 9 main");
  CHECK(twice(TracedFrame{.caller = call}) == "3 f < 9 main");
}

TEST_CASE_METHOD(Compilation, "a named node in a frame like the last takes one record") {
  constexpr size_t kNodes = 20'000;
  const DebugInfo call = At(9, "main");
  const ModuleScope module = {"attn", "Attention"};
  for (uint32_t line = 1; line <= kNodes; ++line) {
    const TraceGuard frame(TracedFrame{Line(line), "forward", {&module, 1}, call});
    Stamp("node");
  }
  CHECK(traces.bytes_reserved() < 36 * kNodes);
}

TEST_CASE_METHOD(Compilation, "frames at one caller that differ in any one name are kept apart") {
  const DebugInfo call = At(9, "main");
  for (int round = 0; round < 16; ++round) {
    // A Gray code: one name changes at a time.
    const int choice = round ^ round >> 1;
    const auto word = [&](int bit) { return (choice >> bit & 1) != 0 ? "left" : "last"; };
    const ModuleScope module = {word(1), word(2)};
    const TraceGuard frame(TracedFrame{Line(1), word(0), {&module, 1}, call});
    const CallFrame found = InlinedStack(traces, Stamp()).frames.at(0);
    CHECK(found.function == word(0));
    CHECK(found.modules == std::vector{module});
  }
}

TEST_CASE_METHOD(Compilation, "more names than a writer remembers are all kept, and again") {
  constexpr size_t kNames = 20'000;
  std::vector<DebugInfo> nodes;
  for (size_t i = 0; i < 2 * kNames; ++i) {
    const TraceGuard within("f" + std::to_string(i % kNames), Line(1));
    nodes.push_back(Stamp());
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    REQUIRE(InlinedStack(traces, nodes[i]).frames.at(0).function ==
            "f" + std::to_string(i % kNames));
  }
}

TEST_CASE_METHOD(Compilation, "a manager holds at most 32 KB more than its records need") {
  for (size_t records = 1; records <= 40'000; ++records) {
    Stamp();
    if (records % 1000 == 0) REQUIRE(traces.bytes_reserved() <= 16 * records + (32 << 10));
  }
}

TEST_CASE_METHOD(Compilation, "a name of any size is kept with a place of any size") {
  for (const size_t size : {1, 255, 256, 5000, 100'000}) {
    for (const Location& at :
         {Location(), Location(file, {2, 3}, {4, 5}), Location(file, {2, 70'000}, {3000, 1})}) {
      const TraceGuard placed(at);
      const std::string name(size, 'n');
      const DebugInfo node = Stamp(name);
      CHECK(Name(traces, Derive(kCopy, node)) == name);
      CHECK(Name(traces, Rename(node, "")).empty());
      CHECK(NearestLocation(traces, node) == at);
    }
  }
}

TEST_CASE_METHOD(Compilation, "names of one size that differ in any one byte are kept apart") {
  for (size_t size = 1; size < 34; ++size) {
    for (size_t at = 0; at < size; ++at) {
      std::string name(size, 'a');
      At(1, name);
      name[at] = 'b';
      const TraceGuard function(name, Line(1));
      const DebugInfo node = Stamp(name);
      REQUIRE(EnclosingFunction(traces, node) == name);
      REQUIRE(Name(traces, node) == name);
    }
  }
}

TEST_CASE("a manager finds nothing of an earlier one in the pages that it reuses") {
  for (const uint32_t nodes : {10'000, 4096, 300, 1}) {
    DebugInfo old;
    {
      Compilation earlier;
      const TraceGuard at(earlier.Line(1));
      for (uint32_t i = 0; i < nodes; ++i) old = Stamp("a name that would pass for a record");
    }
    // Each writer takes a chunk of its own.
    Compilation later;
    std::deque<ProvenanceImporter> writers;
    Compilation other;
    const DebugInfo model = other.At(2);
    size_t strays = Identity(later.traces, old).known() ? 1 : 0;
    for (int i = 0; i < 32; ++i) {
      const uint32_t first = writers.emplace_back(other.traces, later.traces).Import(model).bits();
      for (uint32_t bits = first + 1; bits % internal::kChunkRecords != 0; ++bits) {
        strays += Identity(later.traces, DebugInfo::FromBits(bits)).known() ? 1 : 0;
      }
    }
    CHECK(strays == 0);
  }
}

TEST_CASE("a full manager gives unknown stamps and keeps the earlier ones") {
  TraceManager traces(4096);
  const TraceGuard active(traces);
  const TraceGuard at(Location(traces.AddSource("a.py"), {3}));
  const DebugInfo first = Stamp();
  for (int i = 0; i < 4096; ++i) Stamp();
  const TraceGuard function("f", Location());
  CHECK_FALSE(Stamp().known());
  CHECK_FALSE(Derive(kCopy, first).known());
  CHECK(Rename(first, "x") == first);
  CHECK(NearestLocation(traces, first).begin().line == 3);
}

TEST_CASE_METHOD(Compilation, "a handle that was never written is unknown, and is no parent") {
  const DebugInfo last = At(1);
  for (const uint32_t bits : {last.bits() + 1, 4096U, 1U << 27, ~0U}) {
    const DebugInfo stray = DebugInfo::FromBits(bits);
    CHECK(Stack(stray).empty());
    CHECK(FusedOrigins(traces, stray).total == 0);
    CHECK_FALSE(Identity(traces, stray).known());
    CHECK_FALSE(History(traces, Derive(kCopy, stray)).at(0).parent.known());
  }
}

TEST_CASE("imported provenance keeps its sharing and outlives the old manager") {
  TraceManager traces;
  DebugInfo left;
  DebugInfo right;
  {
    auto cache = std::make_unique<TraceManager>();
    const TraceGuard active(*cache);
    const SourceId file = cache->AddSource("lib.py", "y = f(x)\n");
    cache->source(file)->MarkAsLibrary();
    const TraceGuard at("f", Location(file, {1, 5}, {1, 9}));
    const DebugInfo shared = StampGraph({.name = "g", .decorators = Location(file, {1})});
    ProvenanceImporter importer(*cache, traces);
    left = importer.Import(Derive(cache->DeclareKind({.name = "tile", .symbol = "T"}), shared));
    right = importer.Import(Derive(kCopy, shared));
  }
  CHECK(History(traces, left).at(0).parent == History(traces, right).at(0).parent);
  CHECK(Labeler(traces).Label(left) == "tile.g");
  CHECK(RenderOneLine(UserFrame(traces, left)) == "lib.py:1:5 in f: y = f(x)");
  CHECK(UserFrame(traces, left).library);
  CHECK(Resolve(traces, GraphNamesOf(traces, right)->decorators).file == "lib.py");
}

TEST_CASE_METHOD(Compilation, "the audit blames the pass that lost an origin, and no later one") {
  std::vector<DebugInfo> nodes = {At(1), At(2), Stamp()};
  nodes.reserve(20);
  LocationAudit audit(traces);
  const auto round = [&](std::string_view pass) {
    for (const DebugInfo& node : nodes) {
      audit.Visit(&node, node, [&] { return Cat("n", &node - nodes.data()); });
    }
    return audit.Finish(pass);
  };
  CHECK(round("input").count == 1);
  nodes[0] = Derive(kOptimize, Derive(kGenerated, {}));
  nodes[1] = Derive(kOptimize, Stamp());
  CHECK(round("fold").ToString() == "pass 'fold' left 1 node without an origin: n1");
  CHECK(round("cse").count == 0);
  nodes.resize(13);
  CHECK(
      round("unroll").ToString() ==
      "pass 'unroll' left 10 nodes without an origin: n3, n4, n5, n6, n7, n8, n9, n10 and 2 more");
}

TEST_CASE_METHOD(Compilation, "100,000 origins fused one by one take one record each") {
  constexpr uint32_t kOrigins = 100'000;
  DebugInfo fused = At(1);
  for (uint32_t line = 2; line <= kOrigins; ++line) fused = Fuse(fused, At(line));
  // An origin and its fusion are 16 bytes each, and the last slab may be almost empty.
  CHECK(traces.bytes_reserved() < size_t{48} * kOrigins);

  const NodeFrame frame("infer", fused);
  const NodeSnapshot node = *TakeSnapshot().node;
  CHECK(node.origin_count == kOrigins);
  REQUIRE(node.origins.size() == 16);
  CHECK(node.origins[15].begin.line == 16);
}

TEST_CASE("a chain 1,000,000 deep is built, queried, printed, imported and freed on 256 KB") {
  // Each kind of link alone would overflow that stack many times if anything recursed on it.
  constexpr size_t kEach = 250'000;
  std::string printed;
  std::string label;
  size_t history = 0;
  size_t origins = 0;
  uint32_t line = 0;
  bool same_node = false;
  testing::RunOnSmallStack([&] {
    Compilation old;
    const DebugInfo root = Rename(old.At(1, "f"), "x");
    DebugInfo node = root;
    for (size_t i = 0; i < kEach; ++i) node = CalledFrom(root, node);
    for (size_t i = 0; i < kEach; ++i) node = Fuse(node, root);
    for (size_t i = 0; i < kEach; ++i) node = Derive(kOptimize, node);
    const DebugInfo original = node;
    for (size_t i = 0; i < kEach; ++i) node = Derive(kCopy, node);
    same_node = Identity(old.traces, node) == original;

    TraceManager traces;
    node = ProvenanceImporter(old.traces, traces).Import(node);
    const TraceGuard active(traces);
    const NodeFrame frame("infer", node);
    const Snapshot snapshot = TakeSnapshot();
    printed = RenderStacks(snapshot);
    origins = snapshot.node->origin_count;
    label = Labeler(traces, LabelStyle::kSymbols).Label(node);
    history = History(traces, node).size();
    line = NearestLocation(traces, node).begin().line;
  });
  CHECK(line == 1);
  CHECK(origins == 2);
  CHECK(same_node);
  CHECK(history == 2 * kEach);
  CHECK(label == "ωωωωωωωω(249992 more).x");
  CHECK(printed ==
        "call stack, outermost first:\n"
        "  #0 outer calls beyond the limit\n"
        "  #1 model.py:1 in f\n"
        "  ... #1 repeated 4094 times\n"
        "  #2 model.py:1 in f\n");
}

}  // namespace
}  // namespace irtrace
