#include "irtrace/tools/bench/transformer_model.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/trace/files.h"
#include "onnx/onnx_pb.h"

namespace irtrace::bench {
namespace {

using Dims = std::vector<int64_t>;

constexpr int64_t kTokens = 128;
// Among dims, these stand for symbols.
constexpr int64_t kOpenBatch = -1;
constexpr int64_t kOpenTokens = -2;
constexpr int64_t kHeads = 4;
constexpr size_t kClassesPerFile = 20;
constexpr size_t kLinesPerClass = 80;

void Put(onnx::StringStringEntryProto* entry, std::string_view key, std::string_view value) {
  entry->set_key(key);
  entry->set_value(value);
}

void Describe(const std::string& name, const Dims& dims, onnx::ValueInfoProto* info) {
  info->set_name(name);
  onnx::TypeProto::Tensor* type = info->mutable_type()->mutable_tensor_type();
  type->set_elem_type(onnx::TensorProto::FLOAT);
  for (const int64_t size : dims) {
    onnx::TensorShapeProto::Dimension* dim = type->mutable_shape()->add_dim();
    if (size >= 0) {
      dim->set_dim_value(size);
    } else {
      dim->set_dim_param(size == kOpenBatch ? "batch" : "seq");
    }
  }
}

class Builder {
 public:
  Builder(const TransformerOptions& options, std::string data_file, onnx::GraphProto& graph)
      : options_(options), data_file_(std::move(data_file)), graph_(graph) {}

  void Build() {
    std::string x = "input";
    int64_t width = options_.width;
    graph_.set_name("main_graph");
    Describe(x, {batch_, tokens_, width}, graph_.add_input());
    for (layer_ = 0; layer_ < options_.layers; ++layer_) {
      const int64_t next_width = options_.distinct_layers ? width + kHeads : width;
      statement_ = 0;
      x = FeedForward(Attention(x, width), width, next_width);
      width = next_width;
    }
    graph_.mutable_output()->AddAllocated(graph_.mutable_value_info()->ReleaseLast());
  }

  size_t largest_weight() const { return largest_weight_; }

 private:
  std::string Attention(const std::string& x, int64_t width) {
    const int64_t head = width / kHeads;
    const Dims flat = {batch_, tokens_, width};
    const Dims by_token = {batch_, tokens_, kHeads, head};
    const Dims by_head = {batch_, kHeads, tokens_, head};
    const Dims square = {batch_, kHeads, tokens_, tokens_};
    module_ = {"attention", "Attention"};
    const std::string normal = Node("LayerNormalization", {x, Weight({width})}, flat);
    const auto project = [&](std::initializer_list<int64_t> order, const Dims& dims) {
      const std::string all = Node("MatMul", {normal, Weight({width, width})}, flat);
      return Transpose(Reshape(all, by_token), order, dims);
    };
    const std::string query = project({0, 2, 1, 3}, by_head);
    const std::string key = project({0, 2, 3, 1}, {batch_, kHeads, head, tokens_});
    const std::string value = project({0, 2, 1, 3}, by_head);
    std::string y = Node("MatMul", {query, key}, square);
    y = Node("Mul", {y, Weight({1})}, square);
    y = Node("Softmax", {y}, square);
    y = Node("MatMul", {y, value}, by_head);
    y = Reshape(Transpose(y, {0, 2, 1, 3}, by_token), flat);
    y = Node("MatMul", {y, Weight({width, width})}, flat);
    y = Node("Add", {y, Weight({width})}, flat);
    return Node("Add", {x, y}, flat);
  }

  std::string FeedForward(const std::string& x, int64_t width, int64_t next_width) {
    const Dims wide = {batch_, tokens_, 2 * width};
    const Dims out = {batch_, tokens_, next_width};
    module_ = {"mlp", "FeedForward"};
    std::string y = Node("LayerNormalization", {x, Weight({width})}, {batch_, tokens_, width});
    y = Node("MatMul", {y, Weight({width, 2 * width})}, wide);
    y = Node("Add", {y, Weight({2 * width})}, wide);
    y = Node("Relu", {y}, wide);
    y = Node("MatMul", {y, Weight({2 * width, next_width})}, out);
    return Node("Add", {y, Weight({next_width})}, out);
  }

  std::string Weight(const Dims& dims) {
    onnx::TensorProto* tensor = graph_.add_initializer();
    tensor->set_name(absl::StrCat("layers.", layer_, ".", module_.instance, ".weight", statement_));
    tensor->set_data_type(onnx::TensorProto::FLOAT);
    size_t bytes = sizeof(float);
    for (const int64_t dim : dims) {
      tensor->add_dims(dim);
      bytes *= dim;
    }
    if (options_.inline_weights || bytes == sizeof(float)) {
      tensor->mutable_raw_data()->assign(bytes, '\x3c');
    } else {
      tensor->set_data_location(onnx::TensorProto::EXTERNAL);
      Put(tensor->add_external_data(), "location", data_file_);
      Put(tensor->add_external_data(), "offset", "0");
      Put(tensor->add_external_data(), "length", absl::StrCat(bytes));
      largest_weight_ = std::max(largest_weight_, bytes);
    }
    Describe(tensor->name(), dims, graph_.add_value_info());
    return tensor->name();
  }

  std::string Reshape(const std::string& x, const Dims& dims) {
    if (!options_.dynamic_axes) return Node("Reshape", {x, Sizes(dims)}, dims);
    const std::string open = SizeNode("Shape", {x}, "end", 2, 2);
    const std::string target = SizeNode("Concat", {open, Sizes({dims.begin() + 2, dims.end()})},
                                        "axis", 0, std::ssize(dims));
    return Node("Reshape", {x, target}, dims);
  }

  std::string SizeNode(std::string_view op, std::initializer_list<std::string> inputs,
                       std::string_view name, int64_t value, int64_t length) {
    std::string output = Node(op, inputs, {length});
    graph_.mutable_value_info()->rbegin()->mutable_type()->mutable_tensor_type()->set_elem_type(
        onnx::TensorProto::INT64);
    onnx::AttributeProto* attribute = graph_.mutable_node()->rbegin()->add_attribute();
    attribute->set_name(name);
    attribute->set_type(onnx::AttributeProto::INT);
    attribute->set_i(value);
    return output;
  }

  std::string Sizes(const Dims& dims) {
    onnx::TensorProto* shape = graph_.add_initializer();
    shape->set_name(absl::StrCat("val_", graph_.initializer_size()));
    shape->set_data_type(onnx::TensorProto::INT64);
    shape->add_dims(static_cast<int64_t>(dims.size()));
    shape->set_raw_data(dims.data(), dims.size() * sizeof(int64_t));
    return shape->name();
  }

  std::string Transpose(const std::string& x, std::initializer_list<int64_t> order,
                        const Dims& dims) {
    std::string output = Node("Transpose", {x}, dims);
    onnx::AttributeProto* perm = graph_.mutable_node()->rbegin()->add_attribute();
    perm->set_name("perm");
    perm->set_type(onnx::AttributeProto::INTS);
    perm->mutable_ints()->Add(order.begin(), order.end());
    return output;
  }

  std::string Node(std::string_view op, std::initializer_list<std::string> inputs,
                   const Dims& dims) {
    const std::string function = absl::AsciiStrToLower(op);
    std::string output = absl::StrCat(function, "_", graph_.node_size());
    onnx::NodeProto* node = graph_.add_node();
    node->set_op_type(op);
    node->set_name("node_" + output);
    for (const std::string& input : inputs) node->add_input(input);
    node->add_output(output);
    Describe(output, dims, graph_.add_value_info());
    AddMetadata(function, *node);
    ++statement_;
    return output;
  }

  void AddMetadata(const std::string& function, onnx::NodeProto& node) const {
    const size_t type = options_.distinct_layers ? layer_ : 0;
    const std::string file = absl::StrCat("blocks_", type / kClassesPerFile);
    const size_t line = type % kClassesPerFile * kLinesPerClass;
    const std::string block = absl::StrCat("layers.", layer_);
    const std::string part = absl::StrCat(block, ".", module_.instance);
    const std::string block_class = absl::StrCat("models.", file, ".Block", type);
    const std::string part_class = absl::StrCat("models.", file, ".", module_.type, type);
    const std::string aten = absl::StrCat("aten.", function, ".default");
    const std::string& output = node.output(0);
    Put(node.add_metadata_props(), "namespace",
        absl::StrCat(": models.net.Transformer/", block, ": ", block_class, "/", part, ": ",
                     part_class, "/", output, ": ", aten));
    Put(node.add_metadata_props(), "pkg.torch.onnx.class_hierarchy",
        absl::StrCat("['models.net.Transformer', '", block_class, "', '", part_class, "', '", aten,
                     "']"));
    Put(node.add_metadata_props(), "pkg.torch.onnx.fx_node",
        absl::StrCat("%", output, " : [num_users=1] = call_function[target=torch.ops.", aten,
                     "](args = (%", absl::StrJoin(node.input(), ", %"), "), kwargs = {})"));
    Put(node.add_metadata_props(), "pkg.torch.onnx.name_scopes",
        absl::StrCat("['', '", block, "', '", part, "', '", output, "']"));
    const auto frame = [](std::string_view name, size_t number, std::string_view code) {
      return absl::StrCat("File \"/home/user/project/models/", name, ".py\", line ", number,
                          ", in forward\n    ", code);
    };
    Put(node.add_metadata_props(), "pkg.torch.onnx.stack_trace",
        absl::StrCat(
            frame("net", 40, "hidden_states = layer(hidden_states, attention_mask=mask)"), "\n  ",
            frame(file, line + (module_.instance == "mlp" ? 71 : 70),
                  absl::StrCat("hidden_states = self.", module_.instance, "(hidden_states)")),
            "\n  ",
            frame(file, line + 20 + statement_,
                  absl::StrCat("hidden_states = torch.", function, "(hidden_states, self.weight",
                               statement_, ")"))));
  }

  struct Module {
    std::string_view instance;
    std::string_view type;
  };

  const TransformerOptions& options_;
  const std::string data_file_;
  onnx::GraphProto& graph_;
  const int64_t batch_ = options_.dynamic_axes ? kOpenBatch : 1;
  const int64_t tokens_ = options_.dynamic_axes ? kOpenTokens : kTokens;
  size_t layer_ = 0;
  size_t statement_ = 0;
  Module module_;
  size_t largest_weight_ = 0;
};

}  // namespace

absl::Status WriteTransformer(const TransformerOptions& options, const std::string& path) {
  onnx::ModelProto model;
  model.set_ir_version(10);
  model.set_producer_name("pytorch");
  model.add_opset_import()->set_version(20);
  const std::filesystem::path data = path + ".data";
  Builder builder(options, data.filename(), *model.mutable_graph());
  builder.Build();

  std::ofstream file(path, std::ios::binary);
  if (!model.SerializeToOstream(&file) || !file.flush()) return FileError("write", path);
  if (options.inline_weights) return absl::OkStatus();
  std::error_code error;
  std::ofstream(data).close();
  std::filesystem::resize_file(data, builder.largest_weight(), error);
  return error ? FileError("write", data.string()) : absl::OkStatus();
}

}  // namespace irtrace::bench
