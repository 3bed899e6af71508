#include "irtrace/ir/onnx/import/importer.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/ir/graph/stamp_frame.h"
#include "irtrace/ir/onnx/import/graph_importer.h"
#include "irtrace/ir/onnx/ops/dialect.h"
#include "irtrace/ir/onnx/read/file_kinds.h"
#include "irtrace/ir/onnx/read/proto_text.h"
#include "irtrace/ir/onnx/read/text_syntax.h"
#include "irtrace/ir/onnx/rules.h"
#include "irtrace/ir/text/model_format.h"
#include "irtrace/ir/text/source_search.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

namespace fs = std::filesystem;

// Models before this IR version have no opset imports, and use opset 1.
constexpr int64_t kFirstWithOpsets = 3;
// Before this one, every weight is listed as an input, and none can be overridden.
constexpr int64_t kFirstWithDefaults = 4;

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
      Function* const owner = pending.front().owner;
      Function* const callee = state.FindFunction(node);
      RecordedOrigin origin = state.origins.Read(node);
      if (owner != nullptr || callee != nullptr) state.origins.Keep(origin);
      if (owner != nullptr) owner->overlap.AddBodyNode(origin);
      if (callee != nullptr) callee->overlap.AddCall(origin);
      for (const SubgraphView& subgraph : SubgraphsOf(node, state.damage)) {
        pending.push_back({ReadGraph(subgraph.graph, state.damage).nodes, owner});
      }
    }
  }
  for (Function& function : state.functions) function.overlap.Settle();
}

void WarnOfDataFile(std::string_view location, const DataFile& file,
                    const std::string& model_path) {
  const bool broken = file.state == DataFile::State::kBroken;
  if (!broken && file.unread.empty()) return;
  const bool own = file.state == DataFile::State::kOwn;
  Diagnostic diagnostic(kMissingWeights,
                        Printable(absl::StrCat("the weights file ", location, ", which holds ",
                                               Counted(file.tensors, "tensor"), ", ",
                                               broken ? file.problem
                                               : own  ? "does not give what the model says it holds"
                                                      : "is not plainly the model's data")));
  if (file.unread.empty()) {
    diagnostic.AddNote(
        "no size depends on these tensors' values, but a runtime will refuse the model");
  } else {
    diagnostic.AddNote(absl::StrCat(
        "the check is incomplete: sizes or indices depend on ", Printable(file.unread[0]),
        file.unread.size() > 1
            ? absl::StrCat(" and ", Counted(file.unread.size() - 1, "other constant"),
                           ", which were")
            : ", which was",
        " not read"));
  }
  if (!broken && !own) {
    diagnostic.AddHelp(absl::StrCat("if it is, save the model with location=\"",
                                    Printable(fs::path(model_path).stem().string()),
                                    ".onnx.data\""));
  }
  diagnostic.Emit();
}

// A model in any of ONNX's forms, as views of its binary one.
class DecodedModel {
 public:
  absl::Status Decode(const ModelFile& file, TraceManager& traces) {
    const ir::ModelFormat format = ir::FormatOf(file.path, file.bytes);
    bytes_ = file.bytes;
    if (format == ir::ModelFormat::kOnnxText) {
      const SourceId source = traces.AddSource(file.path, std::string(file.bytes));
      absl::StatusOr<TextModel> text =
          ParseTextModel(*traces.source(source)->text(), source, kDefaultOpset);
      if (!text.ok()) return text.status();
      converted_ = *std::move(text);
      bytes_ = converted_.bytes;
    } else if (format == ir::ModelFormat::kTextProto || format == ir::ModelFormat::kJson) {
      absl::StatusOr<std::string> binary =
          format == ir::ModelFormat::kJson ? FromJson(file.bytes) : FromTextProto(file.bytes);
      if (!binary.ok()) return binary.status();
      bytes_ = converted_.bytes = *std::move(binary);
    }
    Damage damage = Damage::kNone;
    view_ = ReadModel(bytes_, damage);
    if (view_.opsets.empty() && view_.ir_version > 0 && view_.ir_version < kFirstWithOpsets)
      view_.opsets[""] = 1;
    if (damage != Damage::kNone || view_.graph.empty() ||
        (view_.opsets.empty() && view_.ir_version <= 0))
      return absl::InvalidArgumentError(WhyNotAModel(bytes_, damage));
    return view_.opsets.empty()
               ? absl::InvalidArgumentError("it imports no opset; it may be truncated")
               : absl::OkStatus();
  }

  std::string_view bytes() const { return bytes_; }
  const ModelView& view() const { return view_; }
  std::span<const Location> positions() const { return converted_.positions; }

 private:
  TextModel converted_;
  std::string_view bytes_;
  ModelView view_;
};

bool IsOptimised(const ModelView& model) {
  return model.producer.starts_with("onnx.quantize") || model.producer.starts_with("onnxruntime") ||
         model.opsets.contains("com.microsoft");
}

bool HasDynamoNames(const GraphView& main, Damage& damage) {
  NodeView last;
  if (!main.nodes.empty()) ReadNode(main.nodes.back(), damage, last);
  return last.name.starts_with("node_");
}

}  // namespace

absl::Status Import(const ModelFile& file, const ModelFile* original, TraceManager& traces,
                    ir::Module& module, ImportedModel& imported) {
  DecodedModel decoded;
  if (absl::Status status = decoded.Decode(file, traces); !status.ok()) return status;
  DecodedModel decoded_original;
  std::optional<OriginalModel> lender;
  if (original != nullptr) {
    if (const absl::Status status = decoded_original.Decode(*original, traces); !status.ok())
      return absl::InvalidArgumentError(
          absl::StrCat("cannot take lines from ", original->path, ": ", status.message()));
    lender.emplace(decoded_original.view());
    imported.original = original->path;
  }
  const ModelView& model = decoded.view();
  module.opsets() = model.opsets;
  imported.from_pytorch =
      model.producer == "pytorch" || decoded_original.view().producer == "pytorch";

  Damage damage = Damage::kNone;
  ImportState state{module, damage, ValueReader(module.types(), model, file.path, damage),
                    NodeOrigins(traces, imported.frames, imported.from_pytorch, decoded.positions(),
                                lender ? &*lender : nullptr),
                    PageWindow(file.mapping)};
  const GraphView main = ReadGraph(model.graph, damage, &state.pages);
  imported.optimised = IsOptimised(model);
  imported.from_dynamo = imported.from_pytorch && HasDynamoNames(main, damage);
  if (imported.from_pytorch) {
    state.origins.Reserve(main.nodes.size());
    for (const std::string_view tensor : main.initializers)
      state.origins.AddWeightName(NameOfTensor(tensor, damage));
    for (const std::string_view tensor :
         ReadGraph(decoded_original.view().graph, damage).initializers)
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
    return absl::InvalidArgumentError(WhyNotAModel(decoded.bytes(), Damage::kMalformed));
  if (state.too_deep) {
    return absl::InvalidArgumentError(
        absl::StrCat("its graphs nest more than ", ir::kMaxNesting, " deep"));
  }
  imported.ir_version = model.ir_version;
  if (model.ir_version <= 0) {
    Diagnostic(kMalformedModel, "the model has no IR version")
        .AddHelp("set model.ir_version, as onnx.helper.make_model does")
        .Emit();
  }
  if (model.ir_version >= kFirstWithDefaults) imported.defaults = std::move(state.defaults);
  imported.has_stacks = state.has_stacks || !decoded.positions().empty();
  imported.inferred_origins = std::move(state.inferred_origins);
  for (const auto& [location, data] : state.values.external().Finish()) {
    WarnOfDataFile(location, data, file.path);
    for (const std::string_view value : data.unread) imported.unread.emplace(value);
  }
  module.Finish();
  return absl::OkStatus();
}

}  // namespace irtrace::onnx
