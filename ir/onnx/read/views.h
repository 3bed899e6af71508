// ONNX's messages as views of the file. Each reader takes one level, and leaves the messages within
// it as bytes.

#ifndef IRTRACE_IR_ONNX_READ_VIEWS_H_
#define IRTRACE_IR_ONNX_READ_VIEWS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "irtrace/ir/onnx/read/page_window.h"
#include "irtrace/ir/onnx/read/wire.h"

namespace irtrace::onnx {

using Opsets = std::map<std::string, int64_t, std::less<>>;
using ByteList = std::vector<std::string_view>;

struct ModelView {
  int64_t ir_version = 0;
  std::string_view producer;
  Parts graph;
  Opsets opsets;
  ByteList functions;
};

struct ValueView {
  std::string_view name;
  Parts type;
};

// A graph, or the body of a function.
struct GraphView {
  std::string_view name;
  ByteList nodes;
  std::vector<ValueView> inputs;
  std::vector<ValueView> outputs;
  ByteList recorded;
  ByteList initializers;
  ByteList sparse_initializers;
};

struct FunctionView {
  GraphView body;
  std::string_view domain;
  std::string_view overload;
  Opsets opsets;
  ByteList defaults;
};

// What PyTorch's exporters record on a node.
struct NodeMetadata {
  std::string_view doc_string;
  std::string_view stack_trace;
  std::string_view name_space;
  std::string_view class_hierarchy;
  std::string_view name_scopes;
  // For a model in text syntax: which of its nodes this is, in decimal.
  std::string_view position;
};

inline constexpr std::string_view kPositionKey = "irtrace.position";

struct NodeView {
  std::string_view name;
  std::string_view op;
  std::string_view domain;
  std::string_view overload;
  ByteList inputs;
  ByteList outputs;
  ByteList attributes;
  NodeMetadata metadata;
};

struct SubgraphView {
  std::string_view attribute;
  // Empty if the attribute refers to one of the enclosing function.
  Parts graph;
};

ModelView ReadModel(std::string_view bytes, Damage& damage);
GraphView ReadGraph(const Parts& bytes, Damage& damage, PageWindow* pages = nullptr);
FunctionView ReadFunction(std::string_view bytes, Damage& damage);
ValueView ReadValue(std::string_view bytes, Damage& damage);

// Fills `node` again, keeping the memory of its lists.
void ReadNode(std::string_view bytes, Damage& damage, NodeView& node);

// The node's attributes that hold a graph, in the order in which it takes them as operands.
std::vector<SubgraphView> SubgraphsOf(const NodeView& node, Damage& damage);

// Visits the main graph, the functions' bodies and all their subgraphs, each before its nodes. It
// passes over damage, which importing reports.
void WalkModel(const ModelView& model, absl::FunctionRef<void(const GraphView&)> on_graph,
               absl::FunctionRef<void(const NodeView&)> on_node);

std::string_view NameOfTensor(std::string_view bytes, Damage& damage);

// The key and value of a StringStringEntryProto.
std::pair<std::string_view, std::string_view> ReadEntry(std::string_view bytes, Damage& damage);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_VIEWS_H_
