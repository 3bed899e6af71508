#include "irtrace/ir/onnx/read/views.h"

#include <algorithm>
#include <deque>
#include <utility>

// The field numbers are those of onnx.proto.

namespace irtrace::onnx {
namespace {

std::string_view Domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

void ReadOpset(std::string_view bytes, Damage& damage, Opsets& opsets) {
  std::string_view domain;
  int64_t version = 0;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.field() == 1) domain = Domain(wire.bytes());
    if (wire.field() == 2) version = std::clamp<int64_t>(wire.integer(), 0, INT32_MAX);
  }
  opsets[std::string(domain)] = version;
}

ValueView ReadValue(std::string_view bytes, Damage& damage) {
  const auto [name, type] = ReadEntry(bytes, damage);
  return {name, type};
}

void ReadMetadata(std::string_view bytes, Damage& damage, NodeMetadata& metadata) {
  const auto [key, value] = ReadEntry(bytes, damage);
  if (key == "pkg.torch.onnx.stack_trace") metadata.stack_trace = value;
  if (key == "pkg.torch.onnx.class_hierarchy") metadata.class_hierarchy = value;
  if (key == "pkg.torch.onnx.name_scopes") metadata.name_scopes = value;
  if (key == "namespace") metadata.name_space = value;
  if (key == kPositionKey) metadata.position = value;
}

}  // namespace

std::pair<std::string_view, std::string_view> ReadEntry(std::string_view bytes, Damage& damage) {
  std::pair<std::string_view, std::string_view> entry;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.field() == 1) entry.first = wire.bytes();
    if (wire.field() == 2) entry.second = wire.bytes();
  }
  return entry;
}

ModelView ReadModel(std::string_view bytes, Damage& damage) {
  ModelView model;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.field() == 1) model.ir_version = wire.integer();
    if (wire.field() == 2) model.producer = wire.bytes();
    if (wire.field() == 7) model.graph = wire.bytes();
    if (wire.field() == 8) ReadOpset(wire.bytes(), damage, model.opsets);
    if (wire.field() == 25) model.functions.push_back(wire.bytes());
  }
  return model;
}

GraphView ReadGraph(std::string_view bytes, Damage& damage) {
  GraphView graph;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.field() == 1) graph.nodes.push_back(wire.bytes());
    if (wire.field() == 2) graph.name = wire.bytes();
    if (wire.field() == 5) graph.initializers.push_back(wire.bytes());
    if (wire.field() == 11) graph.inputs.push_back(ReadValue(wire.bytes(), damage));
    if (wire.field() == 12) graph.outputs.push_back(ReadValue(wire.bytes(), damage));
    if (wire.field() == 13) graph.recorded.push_back(ReadValue(wire.bytes(), damage));
    if (wire.field() == 15) graph.sparse_initializers.push_back(wire.bytes());
  }
  return graph;
}

FunctionView ReadFunction(std::string_view bytes, Damage& damage) {
  FunctionView function;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.field() == 1) function.body.name = wire.bytes();
    if (wire.field() == 4) function.body.inputs.push_back({wire.bytes()});
    if (wire.field() == 5) function.body.outputs.push_back({wire.bytes()});
    if (wire.field() == 7) function.body.nodes.push_back(wire.bytes());
    if (wire.field() == 9) ReadOpset(wire.bytes(), damage, function.opsets);
    if (wire.field() == 10) function.domain = Domain(wire.bytes());
    if (wire.field() == 11) function.defaults.push_back(wire.bytes());
    if (wire.field() == 13) function.overload = wire.bytes();
  }
  return function;
}

void ReadNode(std::string_view bytes, Damage& damage, NodeView& node) {
  node.name = node.op = node.domain = node.overload = {};
  node.inputs.clear();
  node.outputs.clear();
  node.attributes.clear();
  node.metadata = {};
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.field() == 1) node.inputs.push_back(wire.bytes());
    if (wire.field() == 2) node.outputs.push_back(wire.bytes());
    if (wire.field() == 3) node.name = wire.bytes();
    if (wire.field() == 4) node.op = wire.bytes();
    if (wire.field() == 5) node.attributes.push_back(wire.bytes());
    if (wire.field() == 6) node.metadata.doc_string = wire.bytes();
    if (wire.field() == 7) node.domain = Domain(wire.bytes());
    if (wire.field() == 8) node.overload = wire.bytes();
    if (wire.field() == 9) ReadMetadata(wire.bytes(), damage, node.metadata);
  }
}

std::string_view NameOfTensor(std::string_view bytes, Damage& damage) {
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.field() == 8) return wire.bytes();
  }
  return {};
}

std::vector<SubgraphView> SubgraphsOf(const NodeView& node, Damage& damage) {
  std::vector<SubgraphView> subgraphs;
  for (const std::string_view attribute : node.attributes) {
    std::string_view name;
    std::optional<std::string_view> graph;
    for (Wire wire(attribute, damage); wire.Next();) {
      if (wire.field() == 1) name = wire.bytes();
      if (wire.field() == 6) graph = wire.bytes();
    }
    if (graph) subgraphs.push_back({name, *graph});
  }
  std::ranges::stable_partition(
      subgraphs, [](const SubgraphView& each) { return each.attribute == "then_branch"; });
  return subgraphs;
}

void WalkModel(const ModelView& model, absl::FunctionRef<void(const GraphView&)> on_graph,
               absl::FunctionRef<void(const NodeView&)> on_node) {
  Damage damage = Damage::kNone;
  std::deque<GraphView> pending = {ReadGraph(model.graph.value_or(""), damage)};
  for (const std::string_view function : model.functions)
    pending.push_back(ReadFunction(function, damage).body);
  for (NodeView node; !pending.empty(); pending.pop_front()) {
    on_graph(pending.front());
    for (const std::string_view bytes : pending.front().nodes) {
      ReadNode(bytes, damage, node);
      on_node(node);
      for (const SubgraphView& subgraph : SubgraphsOf(node, damage))
        pending.push_back(ReadGraph(subgraph.graph, damage));
    }
  }
}

}  // namespace irtrace::onnx
