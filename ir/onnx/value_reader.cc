#include "irtrace/ir/onnx/value_reader.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "irtrace/ir/onnx/views.h"
#include "irtrace/ir/source_search.h"
#include "irtrace/trace/files.h"

// The field numbers are those of onnx.proto.

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Scalar;
using ir::Type;
using ir::TypeKind;

constexpr size_t kMaxTypeDepth = 16;

// The bytes of one element, for the types whose elements the analyzer keeps.
size_t Width(DType dtype) {
  switch (dtype) {
    case DType::kBool:
    case DType::kI8:
    case DType::kU8:
      return 1;
    case DType::kI16:
    case DType::kU16:
    case DType::kF16:
    case DType::kBf16:
      return 2;
    case DType::kI32:
    case DType::kU32:
    case DType::kF32:
      return 4;
    case DType::kI64:
    case DType::kF64:
      return 8;
    default:
      return 0;
  }
}

bool IsParameterName(std::string_view name) {
  return name.ends_with("weight") || name.ends_with("bias") || name.ends_with("running_mean") ||
         name.ends_with("running_var");
}

float AsFloat(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

double HalfToDouble(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 0x1F);
  const auto fraction = static_cast<double>(bits & 0x3FF);
  const double magnitude = exponent == 0    ? std::ldexp(fraction, -24)
                           : exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                                            : std::ldexp(fraction + 1024, exponent - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

Scalar Decode(DType dtype, uint64_t bits) {
  const int unused = 64 - 8 * static_cast<int>(Width(dtype));
  switch (dtype) {
    case DType::kF16:
      return Scalar::Float(HalfToDouble(bits));
    case DType::kBf16:
      return Scalar::Float(AsFloat(bits << 16));
    case DType::kF32:
      return Scalar::Float(AsFloat(bits));
    case DType::kF64:
      return Scalar::Float(std::bit_cast<double>(bits));
    case DType::kBool:
      return Scalar::Int(bits != 0 ? 1 : 0);
    case DType::kU8:
    case DType::kU16:
    case DType::kU32:
      return Scalar::Int(static_cast<int64_t>(bits << unused >> unused));
    default:
      return Scalar::Int(static_cast<int64_t>(bits << unused) >> unused);
  }
}

void AppendDims(const Wire& wire, std::vector<ir::Dim>& dims) {
  wire.ForEachNumber(WireType::kVarint, [&](uint64_t dim) {
    dims.push_back(std::max(static_cast<int64_t>(dim), ir::kUnknownDim));
    return dims.size() <= ir::kMaxRank;
  });
}

}  // namespace

DType DTypeOf(int64_t number) {
  return number > 0 && number <= static_cast<int64_t>(DType::kLast) ? static_cast<DType>(number)
                                                                    : DType::kUnknown;
}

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

std::string ValueReader::ReadExternal(std::span<const std::string_view> entries, size_t size) {
  std::string_view location;
  size_t offset = 0;
  for (const std::string_view entry : entries) {
    const auto [key, value] = ReadEntry(entry, damage_);
    if (key == "location") location = value;
    if (key == "offset" && !absl::SimpleAtoi(value, &offset)) size = 0;
  }
  ++external_files_[location];
  const std::optional<std::string> path =
      size > 0 ? ir::RegularFileUnder(std::filesystem::path(folder_) / location, {&folder_, 1})
               : std::nullopt;
  if (!path) return "";
  const absl::StatusOr<FileBytes> file = FileBytes::Open(*path, 0);
  return file.ok() && offset <= file->view().size() ? std::string(file->view().substr(offset, size))
                                                    : "";
}

NamedTensor ValueReader::ReadTensor(std::string_view bytes) {
  std::string_view name;
  std::string_view raw;
  DType dtype = DType::kUnknown;
  std::vector<ir::Dim> dims;
  ByteList external;
  bool is_external = false;
  for (Wire wire(bytes, damage_); wire.Next();) {
    if (wire.field() == 1) AppendDims(wire, dims);
    if (wire.field() == 2) dtype = DTypeOf(wire.integer());
    if (wire.field() == 8) name = wire.bytes();
    if (wire.field() == 9) raw = wire.bytes();
    if (wire.field() == 13) external.push_back(wire.bytes());
    if (wire.field() == 14) is_external = wire.integer() == 1;
  }
  const bool holds_sizes = dtype == DType::kI64 || dtype == DType::kI32 || dtype == DType::kBool;
  const auto count = static_cast<size_t>(ir::Product(dims).value_or(INT64_MAX));
  const bool is_weight =
      !holds_sizes && (count > kMaxFloats || dims.size() > 1 || IsParameterName(name));
  const size_t width = is_weight || count > ir::kMaxValues ? 0 : Width(dtype);
  std::string external_bytes;
  if (is_external) raw = external_bytes = ReadExternal(external, count * width);
  if (width == 0) return {name, types_.Tensor(dtype, dims)};

  std::vector<Scalar> values;
  for (size_t at = 0; raw.size() == count * width && at < raw.size(); at += width) {
    uint64_t bits = 0;
    std::memcpy(&bits, raw.data() + at, width);
    values.push_back(Decode(dtype, bits));
  }
  const auto add = [&](uint64_t bits) {
    values.push_back(Decode(dtype, bits));
    return values.size() <= count;
  };
  for (Wire wire(bytes, damage_); raw.empty() && wire.Next();) {
    if (wire.field() == 4) wire.ForEachNumber(WireType::kFixed32, add);
    if (wire.field() == 10) wire.ForEachNumber(WireType::kFixed64, add);
    if (wire.field() == 5 || wire.field() == 7 || wire.field() == 11)
      wire.ForEachNumber(WireType::kVarint, add);
  }
  return {name,
          values.size() == count ? types_.Tensor(dtype, dims, values) : types_.Tensor(dtype, dims)};
}

NamedTensor ValueReader::ReadSparseTensor(std::string_view bytes) {
  NamedTensor values{"", types_.Unknown()};
  std::vector<ir::Dim> dims;
  for (Wire wire(bytes, damage_); wire.Next();) {
    if (wire.field() == 1) values = ReadTensor(wire.bytes());
    if (wire.field() == 3) AppendDims(wire, dims);
  }
  return {values.name, types_.Tensor(values.type->dtype, dims)};
}

std::optional<ir::Attribute> ValueReader::ReadAttribute(std::string_view bytes) {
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
    if (field == 5) attribute.value = ir::TensorAttribute{ReadTensor(wire.bytes()).type};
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

std::vector<ir::Attribute> ValueReader::ReadAttributes(
    std::span<const std::string_view> attributes) {
  std::vector<ir::Attribute> read;
  for (const std::string_view bytes : attributes) {
    if (std::optional<ir::Attribute> attribute = ReadAttribute(bytes))
      read.push_back(*std::move(attribute));
  }
  return read;
}

}  // namespace irtrace::onnx
