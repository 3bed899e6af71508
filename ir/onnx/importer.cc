#include "irtrace/ir/onnx/importer.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/ir/onnx/dialect.h"
#include "irtrace/ir/onnx/file_kinds.h"
#include "irtrace/ir/onnx/graph_importer.h"
#include "irtrace/ir/onnx/rules.h"
#include "irtrace/ir/onnx/text_syntax.h"
#include "irtrace/ir/source_search.h"
#include "irtrace/ir/stamp_frame.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

namespace fs = std::filesystem;

// Models before this IR version have no opset imports, and use opset 1.
constexpr int64_t kFirstWithOpsets = 3;

// Tells each function the stacks of its body and of its calls.
void FindOverlaps(ImportState& state, const GraphView& main) {
  struct Pending {
    ByteList nodes;
    Function* owner;
  };
  std::deque<Pending> pending = {{main.nodes, nullptr}};
  for (Function& function : state.functions)
    pending.push_back({function.view.body.nodes, &function});
  for (NodeView node; !pending.empty(); pending.pop_front()) {
    for (const std::string_view bytes : pending.front().nodes) {
      ReadNode(bytes, state.damage, node);
      const RecordedOrigin origin = state.origins.Read(node);
      if (Function* owner = pending.front().owner) owner->overlap.AddBodyNode(origin);
      if (Function* callee = state.FindFunction(node)) callee->overlap.AddCall(origin);
      for (const SubgraphView& subgraph : SubgraphsOf(node, state.damage)) {
        pending.push_back({ReadGraph(subgraph.graph, state.damage).nodes, pending.front().owner});
      }
    }
  }
  for (Function& function : state.functions) function.overlap.Settle();
}

void WarnOfMissingWeights(const ValueReader& values, const std::string& folder) {
  for (const auto& [location, count] : values.external_files()) {
    const fs::path relative = fs::path(location).lexically_normal();
    const bool outside = relative.is_absolute() || (!relative.empty() && *relative.begin() == "..");
    if (std::error_code error; !outside && fs::is_regular_file(fs::path(folder) / relative, error))
      continue;
    Diagnostic(
        kMissingWeights,
        absl::StrCat("the weights file ", location, ", which holds ", Counted(count, "tensor"),
                     outside ? ", lies outside the model's folder" : ", is not beside the model"))
        .AddNote("the check needs no weights and is complete, but a runtime will refuse the model")
        .Emit();
  }
}

absl::Status ImportBinary(const std::string& path, std::string_view bytes,
                          std::span<const Location> positions, TraceManager& traces,
                          ir::Module& module, ImportedModel& imported) {
  Damage damage = Damage::kNone;
  ModelView model = ReadModel(bytes, damage);
  if (model.opsets.empty() && model.ir_version > 0 && model.ir_version < kFirstWithOpsets)
    model.opsets[""] = 1;
  if (damage != Damage::kNone || !model.graph)
    return absl::InvalidArgumentError(WhyNotAModel(bytes, damage));
  if (model.opsets.empty()) {
    return absl::InvalidArgumentError(model.ir_version > 0
                                          ? "it imports no opset; it may be truncated"
                                          : WhyNotAModel(bytes, damage));
  }
  module.opsets() = model.opsets;
  imported.from_pytorch = model.producer == "pytorch";

  const std::string folder = ir::FolderOf(path);
  ImportState state{module, damage, ValueReader(module.types(), folder, damage),
                    NodeOrigins(traces, imported.from_pytorch, positions)};
  const GraphView main = ReadGraph(*model.graph, damage);
  if (imported.from_pytorch) {
    state.origins.Reserve(main.nodes.size());
    for (const std::string_view tensor : main.initializers)
      state.origins.AddWeightName(NameOfTensor(tensor, damage));
  }
  for (const std::string_view function : model.functions) {
    Function& added = state.functions.emplace_back(Function{ReadFunction(function, damage)});
    added.view.opsets.insert(model.opsets.begin(), model.opsets.end());
    state.functions_by_name.emplace(
        std::tuple(added.view.domain, added.view.body.name, added.view.overload), &added);
  }
  if (!state.functions.empty()) FindOverlaps(state, main);
  ImportGraphs(state, main, model.opsets);

  if (damage != Damage::kNone)
    return absl::InvalidArgumentError(WhyNotAModel(bytes, Damage::kMalformed));
  if (state.too_deep) {
    return absl::InvalidArgumentError(
        absl::StrCat("its graphs nest more than ", ir::kMaxNesting, " deep"));
  }
  imported.has_stacks = state.has_stacks || !positions.empty();
  WarnOfMissingWeights(state.values, folder);
  module.Finish();
  return absl::OkStatus();
}

}  // namespace

absl::Status Import(const std::string& path, std::string_view bytes, TraceManager& traces,
                    ir::Module& module, ImportedModel& imported) {
  const bool is_text =
      absl::EndsWithIgnoreCase(path, ".onnxtxt") || absl::EndsWithIgnoreCase(path, ".onnxtext");
  if (!is_text || bytes.empty() || bytes.starts_with("version https://git-lfs")) {
    return ImportBinary(path, bytes, {}, traces, module, imported);
  }
  const SourceId file = traces.AddSource(path, std::string(bytes));
  const absl::StatusOr<TextModel> model =
      ParseTextModel(*traces.source(file)->text(), file, kDefaultOpset);
  if (!model.ok()) return model.status();
  return ImportBinary(path, model->bytes, model->positions, traces, module, imported);
}

}  // namespace irtrace::onnx
