// Builds the IR for a model's graphs, one node at a time.

#ifndef IRTRACE_IR_ONNX_IMPORT_GRAPH_IMPORTER_H_
#define IRTRACE_IR_ONNX_IMPORT_GRAPH_IMPORTER_H_

#include <deque>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/onnx/import/importer.h"
#include "irtrace/ir/onnx/pytorch/node_origins.h"
#include "irtrace/ir/onnx/read/value_reader.h"
#include "irtrace/ir/onnx/read/views.h"

namespace irtrace::onnx {

struct Function {
  FunctionView view;
  FunctionOverlap overlap;
  // Made at the first call.
  ir::Graph* graph = nullptr;
};

// What all graphs of one model share.
struct ImportState {
  ir::Module& module;
  Damage& damage;
  ValueReader values;
  NodeOrigins origins;
  PageWindow pages;
  std::deque<Function> functions;
  // By domain, name and overload.
  absl::flat_hash_map<std::tuple<std::string_view, std::string_view, std::string_view>, Function*>
      functions_by_name;
  bool too_deep = false;
  bool has_stacks = false;
  // See ImportedModel.
  absl::flat_hash_map<std::string, std::string> inferred_origins;
  std::vector<DefaultInput> defaults;

  Function* FindFunction(const NodeView& node) const {
    if (functions.empty()) return nullptr;
    const auto found = functions_by_name.find(std::tuple(node.domain, node.op, node.overload));
    return found == functions_by_name.end() ? nullptr : found->second;
  }
};

// Imports the main graph and the functions that it reaches.
void ImportGraphs(ImportState& state, const GraphView& main, const Opsets& opsets);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_IMPORT_GRAPH_IMPORTER_H_
