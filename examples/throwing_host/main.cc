// A compiler that throws, infers the sides of an `if` on worker threads, and differentiates. Its
// gradient rule is wrong for `pad`.
//
//   throwing_host model.py.txt

#include <fstream>
#include <future>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "irtrace/diag/diag.h"
#include "irtrace/diag/throwing.h"
#include "irtrace/examples/throwing_host/frontend.h"
#include "irtrace/trace/crash_hooks.h"
#include "irtrace/trace/labels.h"
#include "irtrace/trace/trace.h"
#include "irtrace/trace/with_frame.h"

namespace throwing_host {
namespace {

constexpr irtrace::StaticRule<0> kSyntax({.id = "THR001",
                                          .name = "syntax",
                                          .message = "cannot parse this"});
constexpr irtrace::StaticRule<1> kInference({.id = "THR002",
                                             .name = "inference",
                                             .message = "cannot infer {op}"});
constexpr irtrace::StaticRule<2> kBranches({
    .id = "THR003",
    .name = "branch-mismatch",
    .message = "one side gives length {first}, and the other {second}",
});

class Host final : public irtrace::EvalHost {
  void Describe(const irtrace::EvalFrame& frame, irtrace::FrameDescription& out) const override {
    if (frame.kind() == irtrace::FrameKind::kGraph) {
      irtrace::Labeler labels(*irtrace::TraceManager::Current());
      out.name = labels.Label(frame.info());  // "net", "if_false.net", "bprop.net"
      return;
    }
    out.op = frame.subject<Node>()->op;
    out.parameters = frame.subject<Node>()->operands;
    for (const std::string& name : out.parameters) {
      const Lengths& known = *frame.activation<Lengths>();
      out.types.push_back(known.contains(name) ? "vec" + std::to_string(known.at(name)) : "");
    }
  }
};

const Host kHost;

// Stands for a library of operators, which knows nothing of irtrace.
int ForeignInference(const std::string& op, const std::vector<int>& lengths) {
  if (op == "pad") return lengths[0] + 2;
  if (op != "relu" && op != "mul") throw std::out_of_range("no operator is called " + op);
  if (lengths.front() != lengths.back()) throw std::invalid_argument("the lengths differ");
  return lengths[0];
}

int InferCall(const Node& node, const Lengths& known) {
  irtrace::Diagnostic& failure = **irtrace::InFlight::Innermost();
  const irtrace::Diagnostic::Section section(failure, irtrace::Verbosity::kDebug, "operands");
  std::vector<int> lengths;
  for (const std::string& name : node.operands) {
    if (!known.contains(name)) throw std::out_of_range(name + " is not defined");
    lengths.push_back(known.at(name));
    failure.Log(irtrace::Verbosity::kDebug, name, " has length ", lengths.back());
  }
  return ForeignInference(node.op, lengths);
}

Lengths Infer(const Graph& graph, Lengths known);

int InferBranches(const Node& node, const Lengths& known) {
  std::vector<std::future<Lengths>> sides(node.branches.size());
  for (size_t i = 0; i < sides.size(); ++i) {
    sides[i] = std::async(std::launch::async, [&, i, parent = irtrace::ThreadContext::Borrow()] {
      const irtrace::AdoptContext adopt(parent, i);
      return Infer(node.branches[i], known);
    });
  }
  const int first = sides[0].get().at(node.name);
  const int second = sides[1].get().at(node.name);
  if (first != second) irtrace::FailAndThrow(irtrace::Diagnostic(kBranches, first, second));
  return first;
}

int InferNode(const Node& node, const Lengths& known) {
  irtrace::NodeFrame frame("infer", node.debug_info, &kHost, &node, &known);
  if (node.op == "square") {
    const Node product{
        node.name,
        "mul",
        {node.operands[0], node.operands[0]},
        irtrace::Rename(irtrace::Derive(irtrace::kResolve, node.debug_info), node.name)};
    frame.ForwardTo(&product);
    return InferNode(product, known);
  }
  return irtrace::WithFrame(
      frame, [&] { return node.op == "if" ? InferBranches(node, known) : InferCall(node, known); });
}

Lengths Infer(const Graph& graph, Lengths known) {
  const irtrace::GraphFrame frame("infer", graph.debug_info, &kHost, &graph, &known);
  for (const Node& node : graph.nodes) {
    const int length = irtrace::CatchUnder(irtrace::Diagnostic(kInference, node.op),
                                           [&] { return InferNode(node, known); });
    known[node.name] = length;
  }
  return known;
}

// Treats every operator as if it worked element by element.
Graph Differentiate(const Graph& forward) {
  Graph backward{irtrace::Derive(irtrace::kBackwardGradient, forward.debug_info)};
  for (const Node& node : forward.nodes) {
    if (node.op == "if") continue;
    const irtrace::TraceGuard from(irtrace::kBackwardGradient, node.debug_info);
    const std::string name = "d_" + node.operands[0];
    backward.nodes.push_back({name, "mul", {node.name, node.operands[0]}, irtrace::Stamp(name)});
  }
  return backward;
}

Function Read(const std::string& path) {
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) {
    irtrace::FailAndThrow(irtrace::Diagnostic(irtrace::kUnreadableInput, "cannot read " + path));
  }
  const irtrace::SourcePhase parsing;
  try {
    return Parse(path, text.str());
  } catch (...) {
    irtrace::FailAndThrow(irtrace::BlameCurrentException(irtrace::Diagnostic(kSyntax)));
  }
}

int Compile(const std::string& path) {
  irtrace::TraceManager traces;
  const irtrace::TraceGuard active(traces);
  irtrace::DiagnosticContext context({.tool = "throwing_host", .name = "net", .artifact = path});
  irtrace::TextSink terminal;
  context.AddSink(terminal);
  const irtrace::DiagnosticScope current(context);
  try {
    const Function function = Read(path);
    Infer(Differentiate(function.body), Infer(function.body, function.parameters));
    return 0;
  } catch (const std::exception&) {
    return 1;  // It has been reported.
  }
}

}  // namespace
}  // namespace throwing_host

int main(int argc, char** argv) {
  irtrace::InstallFatalSignalHook();
  if (argc == 2) return throwing_host::Compile(argv[1]);
  std::cerr << "usage: throwing_host FILE\n";
  return 2;
}
