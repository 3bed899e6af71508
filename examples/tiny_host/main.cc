// A whole embedding of irtrace: stamped nodes, an eval stack, and a failure as a message, a listing
// and SARIF.
//
//   tools/bazel run //examples/tiny_host -- "$PWD/examples/tiny_host/mismatch.tiny"

#include <iostream>
#include <string>

#include "irtrace/diag/diag.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/trace.h"
#include "tiny_ir.h"

namespace tiny {
namespace {

// 1. Say what can go wrong.
constexpr irtrace::StaticRule<2> kLengthMismatch({
    .id = "TINY001",
    .name = "length-mismatch",
    .message = "add needs equal lengths, but got {left} and {right}",
});

// 2. Stamp the IR. A larger frontend calls Stamp() in the one place that makes nodes.
void StampAll(Program& program, irtrace::SourceId file) {
  for (Function& function : program) {
    const irtrace::TraceGuard in(function.name, irtrace::Location(file, {function.line}));
    function.debug_info = irtrace::StampGraph({.name = function.name});
    for (Node& node : function.nodes) {
      const irtrace::TraceGuard at(irtrace::Location(file, {node.line}));
      node.debug_info = irtrace::Stamp(node.name);
    }
  }
}

// 3. Turn frames into text. This runs only after a failure.
class Host final : public irtrace::EvalHost {
  void Describe(const irtrace::EvalFrame& frame, irtrace::FrameDescription& out) const override {
    const bool is_node = frame.kind() == irtrace::FrameKind::kNode;
    if (is_node) out.op = frame.subject<Node>()->op;
    out.parameters =
        is_node ? frame.subject<Node>()->operands : frame.subject<Function>()->parameters;
    for (const std::string& name : out.parameters) {
      out.types.push_back(TypeOf(name, *frame.activation<Lengths>()));
    }
  }

  void List(const irtrace::EvalFrame& graph, const irtrace::ListingRequest& /*request*/,
            irtrace::Listing& out) const override {
    out.lines.push_back({Print(*graph.subject<Function>())});
    for (const Node& node : graph.subject<Function>()->nodes) {
      out.lines.push_back({Print(node, *graph.activation<Lengths>()), node.debug_info, &node});
    }
  }
};

// 4. Open a frame for each function and node. Apart from those two lines and the diagnostic, this
// is the compiler's own analysis.
absl::StatusOr<uint64_t> Infer(const Program& program, const Function& function, Lengths lengths) {
  static const Host host;
  const irtrace::GraphFrame in("infer", function.debug_info, &host, &function, &lengths);
  for (const Node& node : function.nodes) {
    const irtrace::NodeFrame at("infer", node.debug_info, &host, &node, &lengths);
    const auto operand = [&](size_t i) { return lengths.at(node.operands[i]); };
    absl::StatusOr<uint64_t> length;
    if (node.op == "vec") {
      length = std::stoul(node.operands[0]);
    } else if (node.op == "concat") {
      length = operand(0) + operand(1);
    } else if (node.op == "add") {
      if (operand(0) != operand(1)) {
        return irtrace::Diagnostic(kLengthMismatch, operand(0), operand(1)).Fail();
      }
      length = operand(0);
    } else {
      const Function& callee = *Find(program, node.op);
      Lengths arguments;
      for (size_t i = 0; i < node.operands.size(); ++i)
        arguments[callee.parameters[i]] = operand(i);
      length = Infer(program, callee, arguments);
    }
    if (!length.ok()) return length;
    lengths[node.name] = *length;
  }
  return lengths.at(function.nodes.back().name);
}

// 5. Give the compilation a manager and a context. The first error writes the listing and SARIF.
int Compile(const std::string& path) {
  irtrace::TraceManager traces;
  const irtrace::TraceGuard active(traces);
  irtrace::TextSink terminal;
  irtrace::DiagnosticContext context({.tool = "tiny", .name = "tiny", .artifact = path});
  context.AddSink(terminal);
  const irtrace::DiagnosticScope current(context);

  const absl::StatusOr<irtrace::FileBytes> text = irtrace::FileBytes::Open(path);
  absl::StatusOr<Program> program = text.ok() ? Parse(text->view()) : text.status();
  if (!program.ok()) {
    irtrace::Diagnostic(irtrace::kUnreadableInput, program.status().message()).Emit();
    return 2;
  }
  StampAll(*program, traces.AddSource(path, std::string(text->view())));
  const absl::StatusOr<uint64_t> length = Infer(*program, program->back(), {});
  if (length.ok()) std::cout << "vec" << *length << "\n";
  return length.ok() ? 0 : 1;
}

}  // namespace
}  // namespace tiny

int main(int argc, char** argv) {
  if (argc == 2) return tiny::Compile(argv[1]);
  std::cerr << "usage: tiny_host FILE\n";
  return 2;
}
