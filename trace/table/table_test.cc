#include <algorithm>
#include <atomic>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/table/symbolizer.h"
#include "irtrace/trace/table/table_builder.h"
#include "irtrace/trace/testing/workload.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using Catch::Matchers::StartsWith;
using Handles = std::vector<DebugHandle>;

constexpr std::string_view kModel = R"(def forward(self, x):
    return self.block(x)
    return self.attn(x)
        q = x
        k = torch.tanh(x)
        s = torch.matmul(q, k)
        p = torch.sigmoid(s)
)";

DebugTable Opened(const TableBuilder& builder) {
  absl::StatusOr<DebugTable> table = DebugTable::FromBytes(builder.Serialize());
  INFO(table.status().message());
  REQUIRE(table.ok());
  return *std::move(table);
}

std::string Described(const DebugTable& table, const Handles& handles,
                      SymbolizerOptions options = {.top_type = "Net"}) {
  return Symbolizer(table, std::move(options)).Describe(handles).value();
}

struct Model {
  DebugInfo At(uint32_t line, uint32_t column = 0, uint32_t end = 0) const {
    const TraceGuard at(Location(file, {line, column}, {line, end}));
    return Stamp();
  }

  DebugInfo In(const CallSite& call, uint32_t line, uint32_t column = 0, uint32_t end = 0) const {
    const TraceGuard inlined(call);
    return At(line, column, end);
  }

  TraceManager traces;
  TraceGuard active{traces};
  SourceId file = traces.AddSource("/src/model.py", std::string(kModel));
  DebugInfo block = At(2, 12, 22);
  DebugInfo attn = In({block, "forward", {"block", "Block"}}, 3, 12, 21);
  DebugInfo matmul = In({attn, "forward", {"attn", "Attn"}}, 6, 13, 25);
  DebugInfo sigmoid = In({attn, "forward", {"attn", "Attn"}}, 7, 13, 26);
  TableBuilder builder{traces, {.embed_source = true, .path_map = {{"/src", ""}}}};
};

TEST_CASE_METHOD(Model, "a handle reads as in TorchScript") {
  const DebugHandle handle = builder.Add({matmul, "aten::matmul"});
  CHECK(
      Described(Opened(builder), {handle}) ==
      R"(Module hierarchy:top(Net)::<unknown>.block(Block)::forward.attn(Attn)::forward.aten::matmul
Traceback of TorchScript (most recent call last):
  File "model.py", line 2, in <unknown>
def forward(self, x):
    return self.block(x)
           ~~~~~~~~~~ <--- HERE
    return self.attn(x)
  File "model.py", line 3, in forward
    return self.block(x)
    return self.attn(x)
           ~~~~~~~~~ <--- HERE
        q = x
  File "model.py", line 6, in forward
        k = torch.tanh(x)
        s = torch.matmul(q, k)
            ~~~~~~~~~~~~ <--- HERE
        p = torch.sigmoid(s)
)");
}

TEST_CASE_METHOD(Model, "calls without a type or a module") {
  const DebugInfo helper = In({In({block, "run", {"b", ""}}, 3), "helper"}, 4);
  builder.Add({In({helper, "step", {"", "Net"}}, 5), "add"});
  builder.Add({DebugInfo(), "lost"});
  const DebugTable table = Opened(builder);
  const Symbolizer symbolizer(table, {.top_type = "Net"});
  CHECK(symbolizer.ModuleHierarchy(Handles{1}).value() ==
        "top(Net)::<unknown>.b::run.UNKNOWN_INSTANCE(UNKNOWN_TYPE)::helper.SELF(Net)::step.add");
  CHECK(symbolizer.ModuleHierarchy(Handles{2}).value() == "top(Net)::<unknown>.lost");
}

TEST_CASE_METHOD(Model, "lists of handles, and unknown ones") {
  const DebugHandle call = builder.Add({attn, "delegate"});
  const DebugHandle kernel = builder.Add({In({At(4), "run", {"conv", "Conv"}}, 5), "tanh"});
  const std::vector<TableEntry> both = {{matmul, "matmul"}, {sigmoid, "sigmoid"}};
  const DebugHandle several = builder.Add(both);
  const DebugTable table = Opened(builder);

  const std::string nested = Described(table, {kernel, call});
  CHECK_THAT(nested, StartsWith("Module hierarchy:top(Net)::<unknown>.block(Block)::forward"
                                ".conv(Conv)::run.tanh\n"));
  CHECK(nested.find("line 3") < nested.find("line 4"));
  CHECK(Described(table, {7}) == "Debug info for handle(s): 7, was not found.\n");
  CHECK(Described(table, {kernel, 0, call, 9}) ==
        nested + "Debug info for handle(s): 0, 9, was not found.\n");
  CHECK(Symbolizer(table).Describe({}).status().message() == "the list of debug handles is empty");

  CHECK_THAT(Described(table, {several}), ContainsSubstring("forward.matmul\n") &&
                                              ContainsSubstring("Fused with:\nModule hierarchy:") &&
                                              ContainsSubstring("forward.sigmoid\n"));
  CHECK_THAT(Described(table, {several}, {.max_stacks = 1}), EndsWith("Fused with 1 more.\n"));
  CHECK_THAT(Described(table, {kernel, several}), ContainsSubstring("Handle 3 stands for several"));
}

TEST_CASE_METHOD(Model, "the host's own handles") {
  CHECK(builder.AddAs(~DebugHandle{0}, {matmul, "last"}).ok());
  CHECK(builder.AddAs(1, {sigmoid, "one"}).ok());
  CHECK(builder.AddAs(0, {block, "zero"}).ok());
  CHECK(builder.AddAs(1, {attn, "again"}).message() == "debug handle 1 was added twice");
  CHECK(builder.Add({attn, "free"}) == 2);
  const DebugTable table = Opened(builder);
  CHECK(table.Handles() == Handles{0, 1, 2, ~DebugHandle{0}});
  CHECK(table.Find(0).at(0).op == "zero");
  CHECK(table.Find(~DebugHandle{0}).at(0).op == "last");
  CHECK(Opened(TableBuilder(traces)).Handles().empty());
}

TEST_CASE_METHOD(Model, "reverse queries") {
  builder.Add({Rename(matmul, "scores"), "matmul"});
  builder.Add({Fuse(At(4), Rename(sigmoid, "gate")), "fused", "kernel"});
  builder.Add({In({block, "forward", {"blocks.10", "Block"}}, 5), "tanh", "scores"});
  const DebugTable table = Opened(builder);
  CHECK(table.HandlesNamed("scores") == Handles{1, 3});
  CHECK(table.HandlesNamed("kernel") == Handles{2});
  CHECK(table.HandlesNamed("gate") == Handles{2});
  CHECK(table.HandlesNamed("").empty());
  CHECK(table.HandlesAt("model.py", 7) == Handles{2});
  CHECK(table.HandlesAt("model.py", 3) == Handles{1, 2});
  CHECK(table.HandlesAt("model.py") == Handles{1, 2, 3});
  CHECK(table.HandlesAt("del.py", 3).empty());
  CHECK(table.HandlesIn("block") == Handles{1, 2});
  CHECK(table.HandlesIn("block.attn") == Handles{1, 2});
  CHECK(table.HandlesIn("blocks") == Handles{3});
  CHECK(table.HandlesIn("blocks.10") == Handles{3});
  CHECK(table.HandlesIn("blocks.1").empty());
  CHECK(table.HandlesIn("attn").empty());
}

TEST_CASE_METHOD(Model, "without embedded text, only the very same text is shown") {
  traces.AddSource("unreached.py", "secret");
  TableBuilder hashed(traces, {.names = false});
  hashed.Add({matmul, "matmul", "private_name"});
  for (const char* absent : {"torch.", "unreached", "private_name"}) {
    CHECK_THAT(hashed.Serialize(), !ContainsSubstring(absent));
  }
  const DebugTable table = Opened(hashed);
  const auto offering = [&](const std::string& text) {
    return Described(table, {1}, {.read_source = [&](std::string_view) { return text; }});
  };
  const std::string same = offering(std::string(kModel));
  CHECK_THAT(same, ContainsSubstring("torch.matmul(q, k)\n            ~~~~~~~~~~~~ <--- HERE"));
  CHECK(offering("\xEF\xBB\xBF" + absl::StrReplaceAll(AbslView(kModel), {{"\n", "\r\n"}})) == same);
  CHECK(offering(absl::StrReplaceAll(AbslView(kModel), {{"\n", "\r"}})) == same);
  CHECK(offering(Cat("\n", kModel)) == Described(table, {1}, {}));
  CHECK_THAT(Described(table, {1}), EndsWith("\"/src/model.py\", line 6, in forward\n"));
}

TEST_CASE_METHOD(Model, "a file that changed after tracing gives the recorded line") {
  traces.source(file)->RecordLine(6, "s = q @ k");
  builder.Add({matmul, "matmul"});
  const std::string text = Described(Opened(builder), {1});
  CHECK_THAT(text, EndsWith("in forward\n    s = q @ k\n    ~~~~~~~~~ <--- HERE\n"));
  CHECK_THAT(text, !ContainsSubstring("torch"));
}

TEST_CASE_METHOD(Model, "odd text stays text, and marks stay under it") {
  file = traces.AddSource("\x1b[2J.py", "\t\u754c = f(\x1b)\n" + std::string(100'000, 'x') + "y");
  builder.Add({At(1, 8, 12), "\x1b]0;"});
  builder.Add({At(2, 100'001, 900'000), "far"});
  builder.Add({At(3, 1, 2), "past the end"});
  const DebugTable table = Opened(builder);
  CHECK_THAT(Described(table, {1}),
             !ContainsSubstring("\x1b") &&
                 ContainsSubstring("    \u754c = f(\\x1b)\n         ~~~~~~~ <-"));
  CHECK_THAT(Described(table, {2}), EndsWith("xy\n" + std::string(43, ' ') + "~ <--- HERE\n"));
  CHECK_THAT(Described(table, {3}), EndsWith("line 3, in <unknown>\n"));
}

TEST_CASE("prefixes match whole components") {
  const std::vector<PathPrefix> map = {{"/a", "x"}, {"/a/b/", "/y/"}, {"C:\\w", ""}, {"", "/cwd"}};
  CHECK(ReplacePrefix("/a/m.py", map) == "x/m.py");
  CHECK(ReplacePrefix("/a/b/m.py", map) == "/y/m.py");
  CHECK(ReplacePrefix("/ab/m.py", map) == "/ab/m.py");
  CHECK(ReplacePrefix("C:\\w\\n\\m.py", map) == "n/m.py");
  CHECK(ReplacePrefix("m.py", map) == "/cwd/m.py");
}

TEST_CASE_METHOD(Model, "long histories, deep stacks and wide fusions") {
  DebugInfo rewritten = matmul;
  for (int i = 0; i < 50'000; ++i) rewritten = Derive(kOptimize, rewritten);
  DebugInfo deep = block;
  for (int i = 0; i < 5'000; ++i) deep = In({deep, "again"}, 2);
  std::vector<DebugInfo> parts(3'000);
  for (DebugInfo& part : parts) part = At(4);
  for (const DebugInfo info : {rewritten, deep, Fuse(parts)}) builder.Add({info, "op"});
  const DebugTable table = Opened(builder);

  size_t steps = 0;
  for (auto at = table.Find(1)[0].node.derived_from(); at; at = at->derived_from()) ++steps;
  CHECK(steps == 50'000);
  CHECK(table.Find(2)[0].node.Stack().frames.size() == TableStack::kLimit);
  CHECK_THAT(Described(table, {2}), ContainsSubstring("[outer frames left out]"));
  CHECK(table.Find(3)[0].origins.size() == 1024);
  CHECK(table.Find(3)[0].omitted_origins == 3'000 - 1024);
}

TEST_CASE_METHOD(Model, "every link of a chain of calls has its own depth, in any order") {
  constexpr size_t kLinks = TableStack::kLimit + 2;
  std::vector<DebugInfo> chain = {At(1)};
  while (chain.size() < kLinks) chain.push_back(In({chain.back(), "f"}, 2));
  TableBuilder builder(traces);
  REQUIRE(builder.AddAs(0, {chain[199], "op"}).ok());
  for (const DebugInfo link : chain) builder.Add({link, "op"});
  const DebugTable table = Opened(builder);
  CHECK(table.Find(0).at(0).node.SameStack(table.Find(200).at(0).node));
  for (const size_t depth : {size_t{1}, size_t{65}, size_t{66}, kLinks - 2, kLinks - 1, kLinks}) {
    const TableStack stack = table.Find(depth).at(0).node.Stack();
    CHECK(stack.frames.size() == std::min(depth, TableStack::kLimit));
    CHECK(stack.truncated == (depth > TableStack::kLimit));
  }
}

TEST_CASE_METHOD(Model, "a long history of fusions and moves keeps the place of each step") {
  DebugInfo info = matmul;
  for (uint32_t line = 1; line <= 20'000; ++line) {
    const Location moved(NearestLocation(traces, matmul).file(), {line});
    info = Derive(kOptimize, Relocate(Fuse(info, block), moved));
  }
  builder.Add({info, "op"});
  const DebugTable table = Opened(builder);
  std::optional<TableNode> at = table.Find(1)[0].node;
  uint32_t line = 20'000;
  // A rewrite and the node that it was made from share a place.
  for (at = at->derived_from(); at && at->Stack().frames.back().line == line;
       at = at->derived_from())
    --line;
  CHECK(line == 0);
}

TEST_CASE_METHOD(Model, "every link of a long chain of fusions lists its latest origins") {
  constexpr uint32_t kLinks = 10'000;
  const TraceGuard inlined(CallSite{block, "forward"});
  const DebugInfo shared = At(kLinks + 1);
  DebugInfo link = shared;
  TableBuilder builder(traces, {.max_origins = 3});
  for (uint32_t line = 1; line <= kLinks; ++line) {
    builder.Add({link = Fuse({At(line), shared, link}), "op"});
  }
  const DebugTable table = Opened(builder);
  const TableOperation last = table.Find(kLinks).at(0);
  std::vector<uint32_t> lines(last.origins.size());
  std::ranges::transform(last.origins, lines.begin(),
                         [](const TableNode& origin) { return origin.Stack().frames.back().line; });
  CHECK(lines == std::vector{kLinks, kLinks + 1, kLinks - 1});
  CHECK(last.omitted_origins == kLinks - 2);
}

TEST_CASE_METHOD(Model, "names stay with their handles, in any order and among nameless ones") {
  const std::vector<std::string_view> names = {"", "a", "", "", "bb", "c", ""};
  for (size_t i = names.size(); i-- > 0;) REQUIRE(builder.AddAs(i, {block, "op", names[i]}).ok());
  const DebugTable table = Opened(builder);
  for (size_t i = 0; i < names.size(); ++i) CHECK(table.Find(i).at(0).node.name() == names[i]);
}

// A seeded mix of every way to make provenance.
std::vector<DebugInfo> RandomProgram(TraceManager& traces, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<DebugInfo> nodes = {DebugInfo()};
  const auto any = [&] { return nodes[random() % nodes.size()]; };
  const auto word = [&] { return random() % 4 == 0 ? "" : Cat("w", random() % 5); };
  const auto place = [&] {
    const auto n = [&] { return static_cast<uint32_t>(random() % 9); };
    return Location(traces.AddSource(Cat(n(), ".py"), "text"), {n(), n()}, {n(), n()});
  };
  const auto make = [&](auto& again, int depth) -> DebugInfo {
    const std::string first = word();
    const std::string second = word();
    const DebugInfo a = any();
    const DebugInfo b = any();
    const auto under = [&](const TraceGuard&) { return again(again, depth + 1); };
    switch (random() % (depth < 3 ? 15 : 6)) {
      case 0:
        return Stamp(first);
      case 1:
        return Derive(random() % 2 == 0 ? kCopy : kOptimize, a);
      case 2:
        return Fuse(a, b);
      case 3:
        return CalledFrom(a, b);
      case 4:
        return random() % 2 == 0 ? Rename(a, first) : Relocate(a, place());
      case 5: {
        const TraceGuard at(place());
        return Stamp();
      }
      case 6:
        return under(TraceGuard(first, place()));
      case 7:
        return under(TraceGuard(ModuleScope{first, second}));
      case 8:
        return under(TraceGuard(kBackwardGradient, a));
      case 9:
        return under(TraceGuard(kIfAfter, a));
      case 10:
      case 11:
        return under(TraceGuard(TracedFrame{place(), first, {ModuleScope{second, first}}, a}));
      default:
        return under(TraceGuard(CallSite{a, first, {second, first}}));
    }
  };
  while (nodes.size() < 48) nodes.push_back(make(make, 0));
  // Chains, in which the writer goes on from the link before.
  const auto extend = [&] {
    for (int link = 0; link < 6; ++link) {
      const DebugInfo last = nodes.back();
      const auto way = random() % 8;
      std::vector<DebugInfo> parts = {any(), any()};
      parts.resize(1 + random() % 2);
      parts.insert(parts.begin() + static_cast<ptrdiff_t>(random() % (parts.size() + 1)), last);
      nodes.push_back(way == 0 ? make(make, 0) : (way < 3 ? Derive(kOptimize, last) : Fuse(parts)));
    }
  };
  extend();
  const TraceGuard inlined(CallSite{any(), "f", {"sub", "Sub"}});
  extend();
  return nodes;
}

std::string Spelled(const TraceManager& traces, const CallStack& stack) {
  std::string text;
  for (size_t i = stack.frames.size(); i-- > 0;) {
    const Location& at = stack.frames[i].location;
    Append(text, "|", at.known() ? traces.source(at.file())->path() : "", ":", at.begin().line, ":",
           at.begin().column, ":", at.end().line, ":", at.end().column, stack.frames[i].function);
    for (const ModuleScope& each : stack.frames[i].modules)
      Append(text, ".", each.instance, "/", each.type);
  }
  return text;
}

std::string Spelled(const TableNode& node) {
  std::string text;
  for (const TableFrame& at : node.Stack().frames) {
    Append(text, "|", at.file.path, ":", at.line, ":", at.column, ":", at.end_line, ":",
           at.end_column, at.function);
    for (const TableModule& each : at.modules) Append(text, ".", each.instance, "/", each.type);
  }
  return text;
}

TEST_CASE("the table answers as the manager does") {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    TraceManager traces;
    const TraceGuard active(traces);
    const std::vector<DebugInfo> nodes = RandomProgram(traces, seed);
    const size_t max_origins = seed % 2 == 0 ? 1024 : seed % 7;
    TableBuilder builder(traces, {.max_origins = max_origins});
    for (const DebugInfo info : nodes) builder.Add({info, "op"});
    const DebugTable table = Opened(builder);
    for (size_t i = 0; i < nodes.size(); ++i) {
      const TableOperation found = table.Find(i + 1).at(0);
      REQUIRE(Spelled(found.node) == Spelled(traces, InlinedStack(traces, nodes[i])));
      REQUIRE(found.node.name() == Name(traces, nodes[i]));

      std::optional<TableNode> node = found.node;
      for (const Derivation& step : History(traces, nodes[i])) {
        REQUIRE(node.value().derived_by() == step.kind->name);
        node = node->derived_from();
        REQUIRE((node ? Spelled(*node) : "") == Spelled(traces, InlinedStack(traces, step.parent)));
      }
      REQUIRE((!node || node->derived_by().empty()));

      const Origins origins =
          IsFused(traces, nodes[i]) ? FusedOrigins(traces, nodes[i], max_origins) : Origins();
      REQUIRE(found.origins.size() == origins.shown.size());
      REQUIRE(found.origins.size() + found.omitted_origins == origins.total);
      for (size_t k = 0; k < found.origins.size(); ++k) {
        REQUIRE(Spelled(found.origins[k]) == Spelled(traces, origins.shown[k].stack));
      }
    }
  }
}

template <typename Work>
void OnThreads(int count, Work work) {
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

TEST_CASE("threads change neither the bytes nor the answers") {
  const auto build = [](int threads, bool backwards) {
    TraceManager traces;
    TableBuilder builder(traces, {.embed_source = true});
    std::atomic<uint32_t> next = 0;
    OnThreads(threads, [&] {
      const TraceGuard active(traces);
      for (uint32_t turn = next++; turn < 16; turn = next++) {
        const uint32_t task = backwards ? 15 - turn : turn;
        DebugHandle handle = DebugHandle{task} << 40;
        for (const DebugInfo info : RandomProgram(traces, task)) {
          builder.AddAs(handle++, {info, Cat("op", task)}).IgnoreError();
        }
      }
    });
    return builder.Serialize();
  };
  const std::string bytes = build(1, false);
  CHECK((build(1, true) == bytes));
  CHECK((build(4, true) == bytes));

  const auto answers = [](const DebugTable& table, const Symbolizer& symbolizer) {
    return symbolizer.Describe(table.HandlesNamed("w1")).value();
  };
  const DebugTable alone = DebugTable::FromBytes(bytes).value();
  CHECK(alone.Handles().size() == size_t{16} * 60);
  const std::string expected = answers(alone, Symbolizer(alone));
  const DebugTable shared = DebugTable::FromBytes(bytes).value();
  const Symbolizer symbolizer(shared);
  std::atomic<int> agreed = 0;
  OnThreads(4, [&] { agreed += answers(shared, symbolizer) == expected ? 1 : 0; });
  CHECK(agreed.load() == 4);
}

TEST_CASE("a large table takes at most 8 bytes a handle") {
  using enum TableWorkload::Shape;
  for (const TableWorkload::Shape shape : {kRepeatedLayers, kDistinctPlaces}) {
    const TableWorkload workload = MakeTableWorkload(8'000, shape);
    const std::string bytes = WriteTable(workload);
    CHECK(bytes.size() <= 8 * workload.operations.size());
    const DebugTable table = DebugTable::FromBytes(bytes).value();
    CHECK(table.Find(8'000).at(0).node.Stack().frames.back().line ==
          workload.operations.back().line);
  }
}

TEST_CASE_METHOD(Model, "a traceback says what made a node, through later rewrites") {
  const DebugInfo gradient = Derive(kBackwardGradient, At(5));
  TableBuilder builder(traces, {.embed_source = true});
  const DebugHandle rewritten = builder.Add({Derive(kOptimize, gradient), "TanhGrad"});
  const DebugHandle in_rule = builder.Add({Relocate(gradient, Location(file, {7})), "Mul"});
  const DebugHandle forward = builder.Add({Derive(kOptimize, At(5)), "Tanh"});
  const DebugTable table = Opened(builder);
  CHECK_THAT(Described(table, {rewritten}),
             ContainsSubstring("line 5, in <unknown>, in the backward gradient of this line\n"));
  CHECK_THAT(
      Described(table, {in_rule}),
      ContainsSubstring("line 7, in <unknown>, in the backward gradient of /src/model.py:5\n"));
  CHECK_THAT(Described(table, {forward}), !ContainsSubstring("gradient"));
}

TEST_CASE_METHOD(Model, "a plain traceback has only what is known") {
  TableBuilder builder(traces);
  const DebugHandle in_function = builder.Add({In({At(2), "helper"}, 5), "Tanh"});
  const DebugHandle in_module = builder.Add({In({At(2), "forward", {"attn", "Attn"}}, 5), "Tanh"});
  const DebugTable table = Opened(builder);
  const SymbolizerOptions plain{.title = "", .plain_hierarchy = true};
  CHECK_THAT(Described(table, {in_function}, plain),
             StartsWith("Module hierarchy: Tanh\nTraceback (most recent call last):\n"));
  CHECK_THAT(Described(table, {in_module}, plain),
             StartsWith("Module hierarchy: attn(Attn)::forward.Tanh\n"));
}

}  // namespace
}  // namespace irtrace
