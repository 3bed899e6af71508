// Random programs of stamps, checked against a model in which each node holds a copy of all its
// answers.

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/importer.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

constexpr size_t kNone = SIZE_MAX;
constexpr size_t kMaxFrames = 40;

struct ModelFrame {
  uint32_t line = 0;
  std::string function;
  std::vector<std::string> modules;
};

// Nodes refer to each other by their index in the program.
struct ModelNode {
  // Innermost first. Only a generated node has a frame without a line, and then no other.
  std::vector<ModelFrame> frames;
  std::string name;
  size_t identity = kNone;
  size_t forward = kNone;
  std::vector<std::string> history;
  // Empty if nothing was fused.
  std::vector<size_t> origins;

  bool located() const { return frames[0].line != 0; }
};

class Program {
 public:
  Program(TraceManager& traces, uint32_t seed) : random_(seed), file_(traces.AddSource("m.py")) {
    AddSourceNode();
    while (nodes_.size() < 120) {
      const size_t from = Below(nodes_.size());
      switch (Below(8)) {
        case 0:
          AddSourceNode();
          break;
        case 1:
          AddGenerated();
          break;
        case 2:
          AddFused();
          break;
        case 3:
          AddInlined(from, Below(nodes_.size()));
          break;
        case 4:
          AddAmended(from);
          break;
        default:
          AddDerived(from);
      }
    }
  }

  const std::vector<ModelNode>& nodes() const { return nodes_; }
  const std::vector<DebugInfo>& handles() const { return handles_; }

 private:
  size_t Below(size_t limit) { return random_() % limit; }
  uint32_t AnyLine() { return static_cast<uint32_t>(1 + Below(1000)); }
  std::string AnyName(const char* stem) { return Cat(stem, Below(5)); }

  // A new node that has all else in common with `from`.
  ModelNode NewFrom(size_t from) const {
    ModelNode node = nodes_[from];
    node.identity = nodes_.size();
    node.name.clear();
    return node;
  }

  void Add(ModelNode node, DebugInfo handle) {
    nodes_.push_back(std::move(node));
    handles_.push_back(handle);
  }

  void AddSourceNode() {
    const ModelFrame frame{AnyLine(), AnyName("f"), {AnyName("outer"), AnyName("inner")}};
    const TraceGuard outer(ModuleScope{frame.modules[0], "Outer"});
    const TraceGuard function(frame.function, Location(file_, {AnyLine()}));
    const TraceGuard at(Location(file_, {frame.line}));
    const TraceGuard inner(ModuleScope{frame.modules[1], "Inner"});
    const std::string name = Below(2) == 0 ? AnyName("n") : "";
    Add({.frames = {frame}, .name = name, .identity = nodes_.size()}, Stamp(name));
  }

  void AddGenerated() {
    const TraceGuard generated(kGenerated);
    Add({.frames = {{}}, .identity = nodes_.size(), .history = {"generated"}}, Stamp());
  }

  void AddDerived(size_t from) {
    const TraceKind& kind = *std::array{&kCopy, &kOptimize, &kBackwardGradient}[Below(3)];
    ModelNode node = kind.keeps_identity ? nodes_[from] : NewFrom(from);
    node.history.insert(node.history.begin(), std::string(kind.name));
    if (kind.gradient) node.forward = from;
    if (Below(2) == 0) return Add(node, Derive(kind, handles_[from]));

    const TraceGuard ignored(Location(file_, {AnyLine()}));
    const TraceGuard transform(kind, handles_[from]);
    const bool moves = node.located() && Below(2) == 0;
    if (moves) node.frames[0].line = AnyLine();
    const TraceGuard at(moves ? Location(file_, {node.frames[0].line}) : Location());
    Add(node, Stamp());
  }

  void AddAmended(size_t from) {
    ModelNode node = nodes_[from];
    if (Below(2) == 0 && node.located()) {
      node.frames[0].line = AnyLine();
      return Add(node, Relocate(handles_[from], Location(file_, {node.frames[0].line})));
    }
    node.name = AnyName("r");
    Add(node, Rename(handles_[from], node.name));
  }

  void AddInlined(size_t callee, size_t caller) {
    const std::vector<ModelFrame>& calls = nodes_[caller].frames;
    ModelNode node = NewFrom(callee);
    if (!node.located() || !nodes_[caller].located()) return;
    if (node.frames.size() + calls.size() > kMaxFrames) return;
    const size_t outermost = node.frames.size() - 1;
    node.frames.insert(node.frames.end(), calls.begin(), calls.end());
    if (Below(2) == 0) return Add(node, CalledFrom(handles_[callee], handles_[caller]));

    const std::string instance = AnyName("sub");
    std::vector<std::string>& modules = node.frames[outermost].modules;
    modules.insert(modules.begin(), instance);
    node.history.insert(node.history.begin(), "inline");
    const TraceGuard call(CallSite{handles_[caller], "unused", {instance, "Sub"}});
    Add(node, Derive(kInline, handles_[callee]));
  }

  void AddFused() {
    std::vector<size_t> parents(1 + Below(4));
    std::vector<DebugInfo> handles;
    std::vector<size_t> origins;
    for (size_t& parent : parents) {
      parent = Below(nodes_.size());
      handles.push_back(handles_[parent]);
      const std::vector<size_t>& own = nodes_[parent].origins;
      for (const size_t origin : own.empty() ? std::vector{parent} : own) {
        if (std::ranges::count(origins, origin) == 0) origins.push_back(origin);
      }
    }
    const auto main = std::ranges::find_if(parents, [&](size_t i) { return nodes_[i].located(); });
    ModelNode node = NewFrom(main == parents.end() ? parents[0] : *main);
    node.origins = origins;
    Add(node, Fuse(handles));
  }

  std::mt19937 random_;
  SourceId file_;
  std::vector<ModelNode> nodes_;
  std::vector<DebugInfo> handles_;
};

// All answers about one node as text, so that a mismatch shows as a readable difference.
std::string Expected(const std::vector<ModelNode>& nodes, size_t index) {
  const ModelNode& node = nodes[index];
  std::string out = Cat("line ", node.frames[0].line, "\nname ", node.name, "\nstack");
  std::vector<std::string> path;
  for (const ModelFrame& frame : node.frames) {
    if (frame.line != 0) Append(out, " ", frame.line, ":", frame.function);
    path.insert(path.begin(), frame.modules.begin(), frame.modules.end());
  }
  const std::vector<size_t> origins = node.origins.empty() ? std::vector{index} : node.origins;
  return Cat(out, "\nmodule ", absl::StrJoin(path, "."), "\nhistory ",
             absl::StrJoin(node.history, " "), "\nidentity ", node.identity, "\nforward ",
             node.forward, "\norigins ", absl::StrJoin(origins, " "));
}

std::string Actual(const TraceManager& traces, const std::vector<DebugInfo>& handles,
                   size_t index) {
  const DebugInfo info = handles[index];
  const auto first_where = [&](auto matches) {
    const auto found = std::ranges::find_if(handles, matches);
    return found == handles.end() ? kNone : static_cast<size_t>(found - handles.begin());
  };
  const auto index_of = [&](DebugInfo wanted) {
    return first_where([&](DebugInfo each) { return each == wanted; });
  };
  std::string out = Cat("line ", NearestLocation(traces, info).begin().line, "\nname ",
                        Name(traces, info), "\nstack");
  for (const CallFrame& frame : InlinedStack(traces, info).frames) {
    Append(out, " ", frame.location.begin().line, ":", frame.function);
  }
  std::vector<std::string> history;
  for (const Derivation& step : History(traces, info)) history.emplace_back(step.kind->name);
  std::vector<size_t> origins;
  for (const Origin& origin : FusedOrigins(traces, info, handles.size()).shown) {
    origins.push_back(index_of(origin.info));
  }
  const DebugInfo identity = Identity(traces, info);
  return Cat(out, "\nmodule ", ModulePath(traces, info), "\nhistory ", absl::StrJoin(history, " "),
             "\nidentity ",
             first_where([&](DebugInfo each) { return Identity(traces, each) == identity; }),
             "\nforward ", index_of(ForwardNode(traces, info)), "\norigins ",
             absl::StrJoin(origins, " "));
}

TEST_CASE("queries agree with a naive model, before and after an import") {
  for (uint32_t seed = 1; seed <= 100; ++seed) {
    TraceManager traces;
    const TraceGuard active(traces);
    const Program program(traces, seed);

    TraceManager other;
    ProvenanceImporter importer(traces, other);
    std::vector<DebugInfo> imported(program.handles().size());
    for (size_t i = imported.size(); i-- > 0;) imported[i] = importer.Import(program.handles()[i]);

    for (size_t i = 0; i < imported.size(); ++i) {
      CAPTURE(seed, i);
      const std::string expected = Expected(program.nodes(), i);
      REQUIRE(Actual(traces, program.handles(), i) == expected);
      REQUIRE(Actual(other, imported, i) == expected);
    }
  }
}

}  // namespace
}  // namespace irtrace
