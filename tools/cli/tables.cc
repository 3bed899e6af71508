// The subcommands that make a model's debug table: to write it, and to ask it at once.

#include <ostream>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "irtrace/tools/cli/checked_model.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/tools/cli/models.h"
#include "irtrace/tools/cli/output_files.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/table_builder.h"
#include "irtrace/trace/text.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::cli {
namespace {

struct ModelTable {
  std::string bytes;
  size_t handles = 0;
  Producers producers;
};

// Gives a handle to each operator, in program order.
ModelTable TableOf(ir::Compilation& compilation, TableOptions options) {
  const TraceGuard active(compilation.traces());
  TableBuilder builder(compilation.traces(), std::move(options));
  ModelTable table;
  // A subgraph has one caller, so the stacks of its nodes can be completed. A function's cannot.
  absl::flat_hash_map<const ir::Graph*, DebugInfo> owners;
  for (const ir::Graph* graph : compilation.module().graphs()) {
    const DebugInfo owner = owners[graph];
    absl::flat_hash_map<const ir::Node*, DebugHandle> handles;
    for (const ir::Node* node : graph->nodes) {
      if (node->kind != ir::NodeKind::kCall) continue;
      if (IsBuiltin(*node, "get")) {
        const auto tuple = handles.find(node->operands.empty() ? nullptr : node->operands[0]);
        if (tuple != handles.end()) table.producers[node->name].push_back(tuple->second);
        continue;
      }
      const DebugInfo info = CalledFrom(node->debug_info, owner);
      handles[node] = builder.Add({info, OperatorName(*node), node->label});
      table.producers[node->name].push_back(handles[node]);
      ++table.handles;
      for (const ir::Node* operand : node->operands) {
        const bool is_subgraph = operand != nullptr && operand->kind == ir::NodeKind::kGraph &&
                                 operand->graph->parent == graph;
        if (is_subgraph && !node->op->spec().builtin) owners[operand->graph] = info;
      }
    }
  }
  table.bytes = builder.Serialize();
  return table;
}

}  // namespace

int WriteTable(const WriteTableOptions& options, const Console& console) {
  const absl::Status allowed =
      MayWrite(options.output, OutputKind::kDebugTable, InputsOf({options.model}, options.compile));
  if (!allowed.ok()) return console.Refuse(allowed.message());
  const std::unique_ptr<ir::Compilation> compilation =
      Compile(options.model, options.compile, console.in);
  const CheckedModel checked = Conclude(*compilation);
  ReportPrinter(console).Print(checked.run);
  if (checked.refused) return kExitUnusable;

  // A model with errors gets its table too: a runtime may be about to find the same ones.
  const ModelTable table = TableOf(
      *compilation, {.embed_source = options.embed_source, .path_map = options.compile.path_map});
  if (options.output == "-") {
    console.out << table.bytes;
    return checked.ExitCode();
  }
  if (const absl::Status written = WriteFile(options.output, table.bytes); !written.ok()) {
    return console.Refuse(written.message());
  }
  console.Say(absl::StrCat(options.output, ": ", Counted(table.handles, "handle")));
  return checked.ExitCode();
}

int Symbolize(const SymbolizeOptions& options, ir::CompileOptions compile, const Console& console) {
  const absl::StatusOr<FileBytes> file = FileBytes::Open(options.table);
  if (!file.ok()) return console.Refuse(file.status().message());
  const std::string_view bytes = file->view();

  ModelTable made;
  std::optional<absl::StatusOr<DebugTable>> opened = AsDebugTable(bytes);
  if (!opened) {
    compile.path_map = options.path_map;
    ir::Compilation compilation(options.table, compile, bytes);
    // What a check would say of the model is not what was asked.
    const Run run = compilation.Finish();
    if (compilation.refused()) {
      ReportPrinter(console).Print(run);
      return kExitUnusable;
    }
    made = TableOf(compilation, {.embed_source = true});
    opened.emplace(DebugTable::FromBytes(made.bytes));
  } else if (!compile.lines_from.empty()) {
    return console.Refuse(
        absl::StrCat("--lines-from is for a model, but ", options.table, " is a debug table"));
  }
  const absl::StatusOr<DebugTable>& table = *opened;
  if (!table.ok())
    return console.Refuse(
        absl::StrCat("cannot read ", options.table, ": ", table.status().message()));
  return RunSymbolize(options, *table, made.producers, console.in, console.out, console.err);
}

}  // namespace irtrace::cli
