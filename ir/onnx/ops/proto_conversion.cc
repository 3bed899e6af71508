#include "irtrace/ir/onnx/ops/proto_conversion.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/onnx/read/tensor_view.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::TypeKind;
using ::onnx::AttributeProto;

void SetSymbol(const ir::TypePool& pool, ir::Dim dim, ::onnx::TensorShapeProto::Dimension& out) {
  if (dim < ir::kUnknownDim) out.set_dim_param(pool.SymbolName(dim));
}

std::string ElementName(DType dtype) {
  return absl::AsciiStrToLower(
      ::onnx::TensorProto::DataType_Name(static_cast<::onnx::TensorProto::DataType>(dtype)));
}

struct AttributeWriter {
  AttributeProto::AttributeType operator()(int64_t value) const {
    out.set_i(value);
    return AttributeProto::INT;
  }
  AttributeProto::AttributeType operator()(float value) const {
    out.set_f(value);
    return AttributeProto::FLOAT;
  }
  AttributeProto::AttributeType operator()(const std::string& value) const {
    out.set_s(value);
    return AttributeProto::STRING;
  }
  AttributeProto::AttributeType operator()(const std::vector<int64_t>& values) const {
    out.mutable_ints()->Assign(values.begin(), values.end());
    const bool is_list = declared == AttributeProto::FLOATS || declared == AttributeProto::STRINGS;
    return values.empty() && is_list ? declared : AttributeProto::INTS;
  }
  AttributeProto::AttributeType operator()(const std::vector<float>& values) const {
    out.mutable_floats()->Assign(values.begin(), values.end());
    return AttributeProto::FLOATS;
  }
  AttributeProto::AttributeType operator()(const std::vector<std::string>& values) const {
    out.mutable_strings()->Assign(values.begin(), values.end());
    return AttributeProto::STRINGS;
  }
  AttributeProto::AttributeType operator()(ir::TensorAttribute value) const {
    if (declared == AttributeProto::SPARSE_TENSOR) {
      out.mutable_sparse_tensor();
      return declared;
    }
    ToProto(*value.tensor, *out.mutable_t());
    return AttributeProto::TENSOR;
  }
  AttributeProto::AttributeType operator()(ir::TypeAttribute value) const {
    ToProto(pool, *value.type, *out.mutable_tp());
    return AttributeProto::TYPE_PROTO;
  }
  // References are bound before an operator is inferred.
  AttributeProto::AttributeType operator()(const ir::AttributeReference& /*value*/) const {
    return declared;
  }

  const ir::TypePool& pool;
  AttributeProto::AttributeType declared;
  AttributeProto& out;
};

}  // namespace

void ToProto(const ir::TypePool& pool, const ir::Type& type, ::onnx::TypeProto& out) {
  if (type.is(TypeKind::kSequence))
    ToProto(pool, *type.elements[0], *out.mutable_sequence_type()->mutable_elem_type());
  if (type.is(TypeKind::kOptional))
    ToProto(pool, *type.elements[0], *out.mutable_optional_type()->mutable_elem_type());
  if (type.is(TypeKind::kMap)) {
    out.mutable_map_type()->set_key_type(static_cast<int>(type.dtype));
    ToProto(pool, *type.elements[0], *out.mutable_map_type()->mutable_value_type());
  }
  if (!type.is_tensor()) return;
  out.mutable_tensor_type()->set_elem_type(static_cast<int>(type.dtype));
  if (!type.ranked) return;
  ::onnx::TensorShapeProto& shape = *out.mutable_tensor_type()->mutable_shape();
  for (const ir::Dim dim : type.dims)
    dim >= 0 ? shape.add_dim()->set_dim_value(dim) : SetSymbol(pool, dim, *shape.add_dim());
}

bool ToProto(const ir::Type& tensor, ::onnx::TensorProto& out) {
  out.set_data_type(static_cast<int>(tensor.dtype));
  out.mutable_dims()->Assign(tensor.dims.begin(), tensor.dims.end());
  if (!tensor.is_constant()) return false;
  for (const ir::Scalar value : tensor.values) {
    switch (tensor.dtype) {
      case DType::kI64:
        out.add_int64_data(value.as_int());
        break;
      case DType::kI32:
        out.add_int32_data(static_cast<int32_t>(value.as_int()));
        break;
      case DType::kF32:
        out.add_float_data(static_cast<float>(value.as_float()));
        break;
      case DType::kF64:
        out.add_double_data(value.as_float());
        break;
      default:
        return false;
    }
  }
  return true;
}

void ToProto(const ir::TypePool& pool, const ir::Type& tensor, ::onnx::TensorShapeProto& out) {
  for (const ir::Scalar value : tensor.values) {
    value.known() ? out.add_dim()->set_dim_value(value.as_int())
                  : SetSymbol(pool, value.as_dim(), *out.add_dim());
  }
}

void ToProto(const ir::TypePool& pool, const ir::Attribute& attribute,
             AttributeProto::AttributeType declared, AttributeProto& out) {
  out.set_name(attribute.name);
  out.set_type(std::visit(AttributeWriter{pool, declared, out}, attribute.value));
}

const ir::Type* FromProto(ir::TypePool& pool, const ::onnx::TypeProto& type) {
  const auto wrap = [&](TypeKind kind, const ::onnx::TypeProto& content,
                        DType key = DType::kUnknown) {
    const ir::Type* element = FromProto(pool, content);
    return pool.Intern({.kind = kind, .dtype = key, .elements = {&element, 1}});
  };
  if (type.has_sequence_type()) return wrap(TypeKind::kSequence, type.sequence_type().elem_type());
  if (type.has_optional_type()) return wrap(TypeKind::kOptional, type.optional_type().elem_type());
  if (type.has_map_type())
    return wrap(TypeKind::kMap, type.map_type().value_type(), DTypeOf(type.map_type().key_type()));
  if (!type.has_tensor_type()) return pool.Unknown();
  const DType dtype = DTypeOf(type.tensor_type().elem_type());
  if (!type.tensor_type().has_shape()) return pool.Unranked(dtype);
  std::vector<ir::Dim> dims;
  for (const auto& dim : type.tensor_type().shape().dim()) {
    // libonnx makes up names that start so, and gives the same ones in every call.
    const bool named = !dim.dim_param().empty() && !dim.dim_param().starts_with("unk__");
    dims.push_back(dim.has_dim_value() ? std::max(dim.dim_value(), ir::kUnknownDim)
                   : named             ? pool.Symbol(dim.dim_param())
                                       : ir::kUnknownDim);
  }
  return pool.Tensor(dtype, dims);
}

std::string ConstraintName(const ir::Type& type) {
  if (type.is(TypeKind::kSequence))
    return absl::StrCat("seq(", ConstraintName(*type.elements[0]), ")");
  if (type.is(TypeKind::kOptional))
    return absl::StrCat("optional(", ConstraintName(*type.elements[0]), ")");
  if (type.is(TypeKind::kMap))
    return absl::StrCat("map(", ElementName(type.dtype), ",", ConstraintName(*type.elements[0]),
                        ")");
  return type.is_tensor() ? absl::StrCat("tensor(", ElementName(type.dtype), ")") : "";
}

}  // namespace irtrace::onnx
