// The subcommands that write out an analysed model: print and table.

#include <ostream>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/text/printer.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/table_builder.h"
#include "irtrace/trace/text.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::cli {
namespace {

// Prints the diagnostics, and returns the exit code.
int Report(ir::Compilation& compilation, const Console& console) {
  const int exit_code = ExitCodeOf(compilation);
  ConsoleSink text(console, false);
  compilation.context()->AddSink(text);
  compilation.context().reset();
  return exit_code;
}

// Gives a handle to each operator, in program order. Returns how many there are.
size_t AddNodes(const ir::Module& module, TableBuilder& table) {
  // A subgraph has one caller, so the stacks of its nodes can be completed. A function's cannot.
  absl::flat_hash_map<const ir::Graph*, DebugInfo> owners;
  size_t count = 0;
  for (const ir::Graph* graph : module.graphs()) {
    const DebugInfo owner = owners[graph];
    for (const ir::Node* node : graph->nodes) {
      if (node->kind != ir::NodeKind::kCall || IsBuiltin(*node, "get")) continue;
      const DebugInfo info = CalledFrom(node->debug_info, owner);
      table.Add({info, OperatorName(*node), node->label});
      ++count;
      for (const ir::Node* operand : node->operands) {
        const bool is_subgraph = operand != nullptr && operand->kind == ir::NodeKind::kGraph &&
                                 operand->graph->parent == graph;
        if (is_subgraph && !node->op->spec().builtin) owners[operand->graph] = info;
      }
    }
  }
  return count;
}

}  // namespace

int Print(const std::string& model, const ir::CompileOptions& options, const Console& console) {
  ir::Compilation compilation(model, options);
  if (!compilation.refused()) {
    const TraceGuard active(compilation.traces());
    console.out << ir::Print(compilation.module(), &compilation.analysis()) << std::flush;
  }
  return Report(compilation, console);
}

int WriteTable(const WriteTableOptions& options, const Console& console) {
  ir::Compilation compilation(options.model, options.compile);
  const int exit_code = Report(compilation, console);
  if (exit_code == kExitUnusable) return exit_code;

  // A model with errors gets its table too: a runtime may be about to find the same ones.
  const TraceGuard active(compilation.traces());
  TableBuilder table(compilation.traces(),
                     {.embed_source = options.embed_source, .path_map = options.compile.path_map});
  const size_t handles = AddNodes(compilation.module(), table);
  if (const absl::Status written = WriteFile(options.output, table.Serialize()); !written.ok()) {
    return console.Refuse(written.message());
  }
  console.err << absl::StrCat(Printable(options.output), ": ", Counted(handles, "handle"), "\n");
  return exit_code;
}

}  // namespace irtrace::cli
