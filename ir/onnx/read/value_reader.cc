#include "irtrace/ir/onnx/read/value_reader.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/onnx/read/views.h"

// The field numbers are those of onnx.proto.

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

const Type* ValueReader::ReadTensorType(std::string_view bytes) {
  DType dtype = DType::kUnknown;
  std::optional<std::string_view> shape;
  for (Wire wire(bytes, damage_); wire.Next();) {
    if (wire.field() == 1) dtype = DTypeOf(wire.integer());
    if (wire.field() == 2) shape = wire.bytes();
  }
  if (!shape) return types_.Unranked(dtype);
  std::vector<ir::Dim> dims;
  for (Wire each(*shape, damage_); each.Next();) {
    ir::Dim& dim = dims.emplace_back(ir::kUnknownDim);
    for (Wire wire(each.bytes(), damage_); wire.Next();) {
      if (wire.field() == 1) dim = std::max(wire.integer(), ir::kUnknownDim);
      // Converters write "?", "-1" and the like for a size that has no name.
      if (wire.field() == 2 && std::ranges::any_of(wire.bytes(), [](char c) {
            return !absl::ascii_isdigit(c) && !absl::ascii_ispunct(c);
          })) {
        dim = types_.Symbol(wire.bytes());
      }
    }
  }
  return types_.Tensor(dtype, dims);
}

const Type* ValueReader::ReadNestedType(std::string_view bytes, size_t depth) {
  for (Wire wire(bytes, damage_); depth < kMaxTypeDepth && wire.Next();) {
    if (wire.field() == 1) return ReadTensorType(wire.bytes());
    if (wire.field() != 4 && wire.field() != 5 && wire.field() != 9) continue;
    const bool is_map = wire.field() == 5;
    Type type{is_map              ? TypeKind::kMap
              : wire.field() == 4 ? TypeKind::kSequence
                                  : TypeKind::kOptional};
    const Type* element = types_.Unknown();
    for (Wire inner(wire.bytes(), damage_); inner.Next();) {
      if (inner.field() == (is_map ? 2 : 1)) element = ReadNestedType(inner.bytes(), depth + 1);
      if (is_map && inner.field() == 1) type.dtype = DTypeOf(inner.integer());
    }
    type.elements = {&element, 1};
    return types_.Intern(type);
  }
  return types_.Unknown();
}

const Type* ValueReader::ReadType(std::string_view bytes) {
  const Type*& type = known_types_[bytes];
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
  TensorView tensor = ReadTensorView(bytes, damage_);
  const std::string_view name = tensor.name;
  return {name, TypeOf(std::move(tensor), name)};
}

NamedTensor ValueReader::ReadSparseTensor(std::string_view bytes) {
  TensorView values;
  std::vector<ir::Dim> dims;
  for (Wire wire(bytes, damage_); wire.Next();) {
    if (wire.field() == 1) values = ReadTensorView(wire.bytes(), damage_);
    if (wire.field() == 3) AppendDims(wire, dims);
  }
  external_.Note(values);
  return {values.name, types_.Tensor(values.dtype, dims)};
}

std::optional<ir::Attribute> ValueReader::ReadAttribute(std::string_view bytes,
                                                        std::string_view value) {
  ir::Attribute attribute;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  std::vector<std::string> strings;
  std::string_view reference;
  int64_t declared = 0;
  bool has_value = false;
  for (Wire wire(bytes, damage_); wire.Next();) {
    const uint32_t field = wire.field();
    has_value |= (field >= 2 && field <= 5) || field == 14 || field == 22;
    if (field == 1) attribute.name = wire.bytes();
    if (field == 2) attribute.value = AsFloat(wire.integer());
    if (field == 3) attribute.value = wire.integer();
    if (field == 4) attribute.value = std::string(wire.bytes());
    if (field == 5)
      attribute.value = ir::TensorAttribute{TypeOf(ReadTensorView(wire.bytes(), damage_), value)};
    if (field == 7)
      wire.ForEachNumber(WireType::kFixed32,
                         [&](uint64_t bits) { return floats.push_back(AsFloat(bits)), true; });
    if (field == 8)
      wire.ForEachNumber(WireType::kVarint, [&](uint64_t bits) {
        return ints.push_back(static_cast<int64_t>(bits)), true;
      });
    if (field == 9) strings.emplace_back(wire.bytes());
    if (field == 14) attribute.value = ir::TypeAttribute{ReadNestedType(wire.bytes(), 0)};
    if (field == 20) declared = wire.integer();
    if (field == 21) reference = wire.bytes();
    if (field == 22) attribute.value = ir::TensorAttribute{ReadSparseTensor(wire.bytes()).type};
  }
  enum Declared : uint8_t {
    kFloat = 1,
    kInt = 2,
    kString = 3,
    kFloats = 6,
    kInts = 7,
    kStrings = 8
  };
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
  } else if (!ints.empty() || (declared >= kFloats && declared <= kStrings)) {
    attribute.value = std::move(ints);
  } else if (!has_value) {
    // A writer may leave out a value that is zero.
    if (declared < kFloat || declared > kString) return std::nullopt;
    if (declared == kFloat) attribute.value = 0.0F;
    if (declared == kString) attribute.value = std::string();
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
