// Converts between the IR's types and attributes and libonnx's messages.

#ifndef IRTRACE_IR_ONNX_OPS_PROTO_CONVERSION_H_
#define IRTRACE_IR_ONNX_OPS_PROTO_CONVERSION_H_

#include <string>

#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/graph/type.h"
#include "onnx/onnx_pb.h"

namespace irtrace::onnx {

void ToProto(const ir::TypePool& pool, const ir::Type& type, ::onnx::TypeProto& out);

// The tensor with its elements. False if they are not all known, or libonnx cannot read them.
bool ToProto(const ir::Type& tensor, ::onnx::TensorProto& out);

// An integer tensor's elements as dims, some of which may be symbols or unknown.
void ToProto(const ir::TypePool& pool, const ir::Type& tensor, ::onnx::TensorShapeProto& out);

// An empty list has no type of its own, and takes `declared`.
void ToProto(const ir::TypePool& pool, const ir::Attribute& attribute,
             ::onnx::AttributeProto::AttributeType declared, ::onnx::AttributeProto& out);

const ir::Type* FromProto(ir::TypePool& pool, const ::onnx::TypeProto& type);

// The type as a schema's constraints spell it, such as "seq(tensor(float))".
std::string ConstraintName(const ir::Type& type);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_PROTO_CONVERSION_H_
