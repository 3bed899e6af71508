// Imports and analyses arbitrary binary models. Most mutations change one field, because a change
// to the bytes seldom gets past the reader.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "irtrace/tools/fuzz/compile.h"
#include "irtrace/tools/fuzz/edges.h"
#include "onnx/defs/schema.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
using irtrace::fuzz::kEdges;

// `root` and all the messages within it.
std::vector<Message*> MessagesOf(Message& root) {
  std::vector<Message*> found = {&root};
  for (size_t i = 0; i < found.size(); ++i) {
    Message* message = found[i];
    const Reflection& reflection = *message->GetReflection();
    std::vector<const FieldDescriptor*> fields;
    reflection.ListFields(*message, &fields);
    for (const FieldDescriptor* field : fields) {
      if (field->message_type() == nullptr) continue;
      if (!field->is_repeated()) found.push_back(reflection.MutableMessage(message, field));
      for (int j = 0; field->is_repeated() && j < reflection.FieldSize(*message, field); ++j) {
        found.push_back(reflection.MutableRepeatedMessage(message, field, j));
      }
    }
  }
  return found;
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  size_t Below(size_t count) { return random_() % count; }

  void Mutate(onnx::ModelProto& model) {
    onnx::GraphProto& graph = *model.mutable_graph();
    if (graph.node_size() > 0 && graph.input_size() > 0 && Below(4) == 0) {
      return Below(2) == 0 ? MutateNode(*graph.mutable_node(Index(graph.node_size())))
                           : MakeConstant(graph, Index(graph.input_size()));
    }
    const std::vector<Message*> messages = MessagesOf(model);
    Message& message = *messages[Below(messages.size())];
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    const auto& type = *message.GetDescriptor();
    MutateField(message, fields.empty() || Below(8) == 0 ? *type.field(Index(type.field_count()))
                                                         : *fields[Below(fields.size())]);
  }

 private:
  int Index(int count) { return static_cast<int>(Below(count)); }
  int64_t Number() {
    return Below(4) == 0 ? kEdges[Below(kEdges.size())] : Index(Below(2) == 0 ? 7 : 28) - 2;
  }

  // Another operator, or another of its attributes.
  void MutateNode(onnx::NodeProto& node) {
    static const std::vector<onnx::OpSchema> schemas = onnx::OpSchemaRegistry::get_all_schemas();
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), node.domain());
    if (schema == nullptr || schema->attributes().empty() || Below(4) == 0) {
      const onnx::OpSchema& other = schemas[Below(schemas.size())];
      node.set_op_type(other.Name());
      node.set_domain(other.domain());
      return node.clear_attribute();
    }
    const auto& [name, declared] = *std::next(schema->attributes().begin(),
                                              Index(static_cast<int>(schema->attributes().size())));
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(declared.type);
    if (declared.type == onnx::AttributeProto::INT) attribute.set_i(Number());
    for (size_t i = Below(5); declared.type == onnx::AttributeProto::INTS && i > 0; --i) {
      attribute.add_ints(Number());
    }
  }

  // Shape inference reads an operand's elements only if they are constant.
  void MakeConstant(onnx::GraphProto& graph, int index) {
    const onnx::ValueInfoProto input = graph.input(index);
    graph.mutable_input()->DeleteSubrange(index, 1);
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(input.name());
    tensor.set_data_type(input.type().tensor_type().elem_type());
    int64_t count = 1;
    for (const auto& dim : input.type().tensor_type().shape().dim()) {
      tensor.add_dims(dim.dim_value());
      count = std::min<int64_t>(count * std::clamp<int64_t>(dim.dim_value(), 0, 16), 16);
    }
    while (count-- > 0) {
      if (tensor.data_type() == onnx::TensorProto::INT64) {
        tensor.add_int64_data(Number());
      } else if (tensor.data_type() == onnx::TensorProto::FLOAT) {
        tensor.add_float_data(static_cast<float>(Number()) / 2);
      } else {
        tensor.add_int32_data(static_cast<int32_t>(Number()));
      }
    }
  }

  // Drops, copies or sets a field. A list changes at its end, after a shuffle.
  void MutateField(Message& message, const FieldDescriptor& field) {
    const Reflection& reflection = *message.GetReflection();
    const bool list = field.is_repeated();
    const int size = list ? reflection.FieldSize(message, &field) : 0;
    if (size > 1 && Below(2) == 0) reflection.SwapElements(&message, &field, Index(size), size - 1);
    if (!list && Below(4) == 0) return reflection.ClearField(&message, &field);
    if (size > 0 && Below(2) == 0) {
      reflection.RemoveLast(&message, &field);
      if (Below(2) == 0) return;
    }
    const int left = list ? reflection.FieldSize(message, &field) : 0;
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT64:
        return (reflection.*(list ? &Reflection::AddInt64 : &Reflection::SetInt64))(
            &message, &field, Number());
      case FieldDescriptor::CPPTYPE_INT32:
        return (reflection.*(list ? &Reflection::AddInt32 : &Reflection::SetInt32))(
            &message, &field, static_cast<int32_t>(Number()));
      case FieldDescriptor::CPPTYPE_FLOAT:
        return (reflection.*(list ? &Reflection::AddFloat : &Reflection::SetFloat))(
            &message, &field, static_cast<float>(Number()) / static_cast<float>(Index(3)));
      case FieldDescriptor::CPPTYPE_STRING:
        return list ? reflection.AddString(
                          &message, &field,
                          left == 0 ? ""
                                    : reflection.GetRepeatedString(message, &field, Index(left)))
                    : reflection.SetString(&message, &field,
                                           Scrambled(reflection.GetString(message, &field)));
      case FieldDescriptor::CPPTYPE_MESSAGE: {
        Message& added = list ? *reflection.AddMessage(&message, &field)
                              : *reflection.MutableMessage(&message, &field);
        if (left > 0) added.CopyFrom(reflection.GetRepeatedMessage(message, &field, Index(left)));
        return;
      }
      default:
        return;
    }
  }

  static std::string Scrambled(std::string text) {
    const size_t size = text.size();
    text.resize(size + 8);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
    return text;
  }

  std::minstd_rand random_;
};

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  Mutator mutator(seed);
  onnx::ModelProto model;
  if (mutator.Below(8) == 0 || !model.ParseFromArray(data, static_cast<int>(size))) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  for (size_t i = mutator.Below(3) + 1; i > 0; --i) mutator.Mutate(model);
  const std::string bytes = model.SerializeAsString();
  if (bytes.size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  return std::ranges::copy(bytes, data).out - data;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  irtrace::fuzz::Compile("input.onnx", {reinterpret_cast<const char*>(data), size});
  return 0;
}
