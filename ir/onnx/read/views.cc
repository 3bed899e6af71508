#include "irtrace/ir/onnx/read/views.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace irtrace::onnx {
namespace {

std::string_view Domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

void ReadOpset(std::string_view bytes, Damage& damage, Opsets& opsets) {
  std::string_view domain;
  int64_t version = 0;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.HasBytes(OperatorSetIdField::kDomain)) domain = Domain(wire.bytes());
    if (wire.HasNumber(OperatorSetIdField::kVersion))
      version = std::clamp<int64_t>(wire.integer(), 0, INT32_MAX);
  }
  opsets[std::string(domain)] = version;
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
    if (wire.HasBytes(StringStringEntryField::kKey)) entry.first = wire.bytes();
    if (wire.HasBytes(StringStringEntryField::kValue)) entry.second = wire.bytes();
  }
  return entry;
}

ValueView ReadValue(std::string_view bytes, Damage& damage) {
  ValueView value;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.HasBytes(ValueInfoField::kName)) value.name = wire.bytes();
    if (wire.HasBytes(ValueInfoField::kType)) value.type.push_back(wire.bytes());
  }
  return value;
}

ModelView ReadModel(std::string_view bytes, Damage& damage) {
  ModelView model;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.HasNumber(ModelField::kIrVersion)) model.ir_version = wire.integer();
    if (wire.HasBytes(ModelField::kProducerName)) model.producer = wire.bytes();
    if (wire.HasBytes(ModelField::kGraph)) model.graph.push_back(wire.bytes());
    if (wire.HasBytes(ModelField::kOpsetImport)) ReadOpset(wire.bytes(), damage, model.opsets);
    if (wire.HasBytes(ModelField::kFunctions)) model.functions.push_back(wire.bytes());
  }
  return model;
}

GraphView ReadGraph(const Parts& bytes, Damage& damage, PageWindow* pages) {
  GraphView graph;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.HasBytes(GraphField::kNode)) graph.nodes.push_back(wire.bytes());
    if (wire.HasBytes(GraphField::kName)) graph.name = wire.bytes();
    if (wire.HasBytes(GraphField::kInitializer)) graph.initializers.push_back(wire.bytes());
    if (wire.HasBytes(GraphField::kInput)) graph.inputs.push_back(ReadValue(wire.bytes(), damage));
    if (wire.HasBytes(GraphField::kOutput))
      graph.outputs.push_back(ReadValue(wire.bytes(), damage));
    if (wire.HasBytes(GraphField::kValueInfo)) graph.recorded.push_back(wire.bytes());
    if (wire.HasBytes(GraphField::kSparseInitializer))
      graph.sparse_initializers.push_back(wire.bytes());
    if (pages != nullptr) pages->Passed(wire.bytes());
  }
  return graph;
}

FunctionView ReadFunction(std::string_view bytes, Damage& damage) {
  FunctionView function;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.HasBytes(FunctionField::kName)) function.body.name = wire.bytes();
    if (wire.HasBytes(FunctionField::kInput))
      function.body.inputs.emplace_back().name = wire.bytes();
    if (wire.HasBytes(FunctionField::kOutput))
      function.body.outputs.emplace_back().name = wire.bytes();
    if (wire.HasBytes(FunctionField::kNode)) function.body.nodes.push_back(wire.bytes());
    if (wire.HasBytes(FunctionField::kOpsetImport))
      ReadOpset(wire.bytes(), damage, function.opsets);
    if (wire.HasBytes(FunctionField::kDomain)) function.domain = Domain(wire.bytes());
    if (wire.HasBytes(FunctionField::kAttributeProto)) function.defaults.push_back(wire.bytes());
    if (wire.HasBytes(FunctionField::kOverload)) function.overload = wire.bytes();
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
    if (wire.HasBytes(NodeField::kInput)) node.inputs.push_back(wire.bytes());
    if (wire.HasBytes(NodeField::kOutput)) node.outputs.push_back(wire.bytes());
    if (wire.HasBytes(NodeField::kName)) node.name = wire.bytes();
    if (wire.HasBytes(NodeField::kOpType)) node.op = wire.bytes();
    if (wire.HasBytes(NodeField::kAttribute)) node.attributes.push_back(wire.bytes());
    if (wire.HasBytes(NodeField::kDocString)) node.metadata.doc_string = wire.bytes();
    if (wire.HasBytes(NodeField::kDomain)) node.domain = Domain(wire.bytes());
    if (wire.HasBytes(NodeField::kOverload)) node.overload = wire.bytes();
    if (wire.HasBytes(NodeField::kMetadataProps)) ReadMetadata(wire.bytes(), damage, node.metadata);
  }
}

std::string_view NameOfTensor(std::string_view bytes, Damage& damage) {
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.HasBytes(TensorField::kName)) return wire.bytes();
  }
  return {};
}

std::vector<SubgraphView> SubgraphsOf(const NodeView& node, Damage& damage) {
  std::vector<SubgraphView> subgraphs;
  for (const std::string_view attribute : node.attributes) {
    std::string_view name;
    Parts graph;
    bool is_graph = false;
    for (Wire wire(attribute, damage); wire.Next();) {
      if (wire.HasBytes(AttributeField::kName)) name = wire.bytes();
      if (wire.HasBytes(AttributeField::kG)) graph.push_back(wire.bytes());
      if (wire.HasNumber(AttributeField::kType)) is_graph = wire.integer() == AttributeType::kGraph;
    }
    if (is_graph || !graph.empty()) subgraphs.push_back({name, std::move(graph)});
  }
  std::ranges::stable_partition(
      subgraphs, [](const SubgraphView& each) { return each.attribute == "then_branch"; });
  return subgraphs;
}

void WalkModel(const ModelView& model, absl::FunctionRef<void(const GraphView&)> on_graph,
               absl::FunctionRef<void(const NodeView&)> on_node) {
  Damage damage = Damage::kNone;
  std::deque<GraphView> pending = {ReadGraph(model.graph, damage)};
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
