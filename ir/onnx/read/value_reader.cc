#include "irtrace/ir/onnx/read/value_reader.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/ir/onnx/read/views.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Type;
using ir::TypeKind;

constexpr size_t kMaxTypeDepth = 16;

float AsFloat(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

// Whether a tensor of this type and size could hold sizes, indices, conditions or scales.
bool CanDecideSizes(const TensorView& tensor) {
  if (tensor.dtype == DType::kI64 || tensor.dtype == DType::kI32) return true;
  if (tensor.dtype == DType::kBool) return tensor.count <= ir::kMaxValues;
  return ElementWidth(tensor.dtype) > 0 && tensor.count <= ValueReader::kMaxFloats &&
         tensor.dims.size() <= 1;
}

// Most constants are such, and so spare the search for their uses.
bool IsPlainlyNoWeight(const TensorView& tensor) {
  if (tensor.dtype == DType::kI64 || tensor.dtype == DType::kBool)
    return tensor.count <= ir::kMaxValues;
  const std::string_view name = absl::StripSuffix(tensor.name, "_quantized");
  return tensor.count == 1 && !name.ends_with("weight") && !name.ends_with("bias") &&
         !name.ends_with("running_mean") && !name.ends_with("running_var");
}

}  // namespace

const Type* ValueReader::ReadTensorType(const Parts& bytes) {
  DType dtype = DType::kUnknown;
  Parts shape;
  for (Wire wire(bytes, damage_); wire.Next();) {
    if (wire.HasNumber(TypeTensorField::kElemType)) dtype = DTypeOf(wire.integer());
    if (wire.HasBytes(TypeTensorField::kShape)) shape.push_back(wire.bytes());
  }
  if (shape.empty()) return types_.Unranked(dtype);
  std::vector<ir::Dim> dims;
  for (Wire each(shape, damage_); each.Next();) {
    if (!each.HasBytes(TensorShapeField::kDim)) continue;
    ir::Dim& dim = dims.emplace_back(ir::kUnknownDim);
    for (Wire wire(each.bytes(), damage_); wire.Next();) {
      if (wire.HasNumber(TensorShapeDimensionField::kDimValue))
        dim = std::max(wire.integer(), ir::kUnknownDim);
      if (wire.HasBytes(TensorShapeDimensionField::kDimParam)) dim = DimNamed(wire.bytes());
    }
  }
  return types_.Tensor(dtype, dims);
}

ir::Dim ValueReader::DimNamed(std::string_view name) {
  // Converters write "?", "-1", "None" and the like for a size that has no name.
  const auto is_no_letter = [](char c) { return absl::ascii_isdigit(c) || absl::ascii_ispunct(c); };
  if (std::ranges::all_of(name, is_no_letter) || name == "None") return ir::kUnknownDim;
  const auto [entry, is_new] = known_dims_.try_emplace(name);
  if (is_new) entry->second = DimOf(ExprOfDimName(name, types_.exprs()));
  return entry->second;
}

const Type* ValueReader::ReadNestedType(const Parts& bytes, size_t depth) {
  uint32_t kind = 0;
  Parts inner;
  for (Wire wire(bytes, damage_); depth < kMaxTypeDepth && wire.Next();) {
    if (!wire.HasBytes(TypeField::kTensorType) && !wire.HasBytes(TypeField::kSequenceType) &&
        !wire.HasBytes(TypeField::kMapType) && !wire.HasBytes(TypeField::kOptionalType))
      continue;
    if (std::exchange(kind, wire.field()) != wire.field()) inner.clear();
    inner.push_back(wire.bytes());
  }
  if (kind == 0) return types_.Unknown();
  if (kind == TypeField::kTensorType) return ReadTensorType(inner);
  const bool is_map = kind == TypeField::kMapType;
  Type type{is_map                             ? TypeKind::kMap
            : kind == TypeField::kSequenceType ? TypeKind::kSequence
                                               : TypeKind::kOptional};
  static_assert(uint32_t{TypeSequenceField::kElemType} == uint32_t{TypeOptionalField::kElemType});
  Parts content;
  for (Wire wire(inner, damage_); wire.Next();) {
    if (is_map ? wire.HasBytes(TypeMapField::kValueType)
               : wire.HasBytes(TypeSequenceField::kElemType))
      content.push_back(wire.bytes());
    if (is_map && wire.HasNumber(TypeMapField::kKeyType)) type.dtype = DTypeOf(wire.integer());
  }
  const Type* element = ReadNestedType(content, depth + 1);
  type.elements = {&element, 1};
  return types_.Intern(type);
}

const Type* ValueReader::ReadType(const Parts& bytes) {
  if (bytes.size() != 1) return ReadNestedType(bytes, 0);
  const Type*& type = known_types_[bytes[0]];
  if (type == nullptr) type = ReadNestedType(bytes, 0);
  return type;
}

bool ValueReader::WantsElements(const TensorView& tensor, std::string_view value) {
  if (tensor.count == 0 || !CanDecideSizes(tensor)) return false;
  if (!tensor.external && IsPlainlyNoWeight(tensor)) return true;
  // The uses of a tensor that is passed as an attribute are not followed.
  if (value.empty()) return tensor.count <= kMaxFloats || IsPlainlyNoWeight(tensor);
  ++questions_of_use_;
  return size_sources_.Contains(value);
}

const Type* ValueReader::TypeOf(TensorView tensor, std::string_view value) {
  external_.Note(tensor);
  if (!WantsElements(tensor, value)) return types_.Tensor(tensor.dtype, tensor.dims);
  return tensor.external ? external_.Read(types_, std::move(tensor), value)
                         : TypeWithElements(types_, tensor, damage_);
}

NamedTensor ValueReader::ReadTensor(std::string_view bytes) {
  TensorView tensor = ReadTensorView({bytes}, damage_);
  const std::string_view name = tensor.name;
  const std::optional<size_t> stored = StoredCount(tensor, damage_);
  // A weight with no elements at all has been stripped on purpose.
  const bool fits = stored.value_or(0) == 0 || stored == tensor.count;
  return {name, TypeOf(std::move(tensor), name), fits ? std::nullopt : stored};
}

NamedTensor ValueReader::ReadSparseTensor(const Parts& bytes) {
  Parts parts;
  std::vector<ir::Dim> dims;
  for (Wire wire(bytes, damage_); wire.Next();) {
    if (wire.HasBytes(SparseTensorField::kValues)) parts.push_back(wire.bytes());
    if (wire.field() == SparseTensorField::kDims) AppendDims(wire, dims);
  }
  const TensorView values = ReadTensorView(parts, damage_);
  external_.Note(values);
  return {values.name, types_.Tensor(values.dtype, dims)};
}

std::optional<ir::Attribute> ValueReader::ReadAttribute(std::string_view bytes,
                                                        std::string_view value) {
  ir::Attribute attribute;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  std::vector<std::string> strings;
  Parts tensor;
  Parts sparse_tensor;
  Parts type;
  std::string_view reference;
  int64_t declared = AttributeType::kUndefined;
  bool has_value = false;
  const auto set = [&](auto given) {
    attribute.value = std::move(given);
    has_value = true;
  };
  for (Wire wire(bytes, damage_); wire.Next();) {
    if (wire.HasBytes(AttributeField::kName)) attribute.name = wire.bytes();
    if (wire.HasNumber(AttributeField::kF)) set(AsFloat(wire.integer()));
    if (wire.HasNumber(AttributeField::kI)) set(wire.integer());
    if (wire.HasBytes(AttributeField::kS)) set(std::string(wire.bytes()));
    if (wire.HasBytes(AttributeField::kT)) tensor.push_back(wire.bytes());
    if (wire.HasBytes(AttributeField::kSparseTensor)) sparse_tensor.push_back(wire.bytes());
    if (wire.HasBytes(AttributeField::kTp)) type.push_back(wire.bytes());
    if (wire.field() == AttributeField::kFloats)
      wire.ForEachNumber(WireType::kFixed32,
                         [&](uint64_t bits) { return floats.push_back(AsFloat(bits)), true; });
    if (wire.field() == AttributeField::kInts)
      wire.ForEachNumber(WireType::kVarint, [&](uint64_t bits) {
        return ints.push_back(static_cast<int64_t>(bits)), true;
      });
    if (wire.HasBytes(AttributeField::kStrings)) strings.emplace_back(wire.bytes());
    if (wire.HasNumber(AttributeField::kType)) declared = wire.integer();
    if (wire.HasBytes(AttributeField::kRefAttrName)) reference = wire.bytes();
  }
  if (declared == AttributeType::kGraph) return std::nullopt;
  if (!tensor.empty()) set(ir::TensorAttribute{TypeOf(ReadTensorView(tensor, damage_), value)});
  if (!sparse_tensor.empty()) set(ir::TensorAttribute{ReadSparseTensor(sparse_tensor).type});
  if (!type.empty()) set(ir::TypeAttribute{ReadNestedType(type, 0)});
  if (!reference.empty()) {
    attribute.value = ir::AttributeReference{std::string(reference)};
  } else if (!floats.empty()) {
    // A Constant may hold a weight as a list.
    if (!value.empty() && attribute.name == "value_floats") {
      const TensorView list{
          .dtype = DType::kF32, .dims = {std::ssize(floats)}, .count = floats.size()};
      if (!WantsElements(list, value))
        return ir::Attribute{"value", ir::TensorAttribute{types_.Tensor(list.dtype, list.dims)}};
    }
    attribute.value = std::move(floats);
  } else if (!strings.empty()) {
    attribute.value = std::move(strings);
  } else if (!ints.empty() ||
             (declared >= AttributeType::kFloats && declared <= AttributeType::kStrings)) {
    attribute.value = std::move(ints);
  } else if (!has_value) {
    // A writer may leave out a value that is zero.
    if (declared < AttributeType::kFloat || declared > AttributeType::kString) return std::nullopt;
    if (declared == AttributeType::kFloat) attribute.value = 0.0F;
    if (declared == AttributeType::kString) attribute.value = std::string();
  }
  return attribute;
}

std::vector<ir::Attribute> ValueReader::ReadAttributes(std::span<const std::string_view> attributes,
                                                       std::string_view value) {
  std::vector<ir::Attribute> read;
  for (const std::string_view bytes : attributes) {
    if (std::optional<ir::Attribute> attribute = ReadAttribute(bytes, value))
      read.push_back(*std::move(attribute));
  }
  return read;
}

}  // namespace irtrace::onnx
