#include "irtrace/ir/onnx/read/tensor_view.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "absl/strings/numbers.h"
#include "irtrace/ir/onnx/read/views.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Scalar;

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
  const int unused = 64 - 8 * static_cast<int>(ElementWidth(dtype));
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

// How a field that lists elements stores each.
std::optional<WireType> TypeOfData(uint32_t field) {
  if (field == TensorField::kFloatData) return WireType::kFixed32;
  if (field == TensorField::kDoubleData) return WireType::kFixed64;
  const bool is_integer = field == TensorField::kInt32Data || field == TensorField::kInt64Data ||
                          field == TensorField::kUint64Data;
  return is_integer ? std::optional(WireType::kVarint) : std::nullopt;
}

// Calls visit(bits) for each stored element, and for at most one too many. Returns their number.
template <size_t kWidth, typename Visit>
size_t ForEachElement(const TensorView& tensor, Damage& damage, Visit visit) {
  if (!tensor.raw.empty()) {
    if (tensor.raw.size() % kWidth != 0 || tensor.raw.size() / kWidth != tensor.count) return 0;
    for (size_t at = 0; at < tensor.raw.size(); at += kWidth) {
      uint64_t bits = 0;
      std::memcpy(&bits, tensor.raw.data() + at, kWidth);
      visit(bits);
    }
    return tensor.count;
  }
  size_t count = 0;
  const auto add = [&](uint64_t bits) {
    visit(bits);
    return ++count <= tensor.count;
  };
  for (Wire wire(tensor.bytes, damage); count <= tensor.count && wire.Next();) {
    if (const std::optional<WireType> type = TypeOfData(wire.field()))
      wire.ForEachNumber(*type, add);
  }
  return count;
}

template <typename Integer>
const ir::Type* WithExtremes(ir::TypePool& types, const TensorView& tensor, Damage& damage) {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  const size_t count = ForEachElement<sizeof(Integer)>(tensor, damage, [&](uint64_t bits) {
    least = std::min<int64_t>(least, static_cast<Integer>(bits));
    greatest = std::max<int64_t>(greatest, static_cast<Integer>(bits));
  });
  const ir::Extremes extremes{Scalar::Int(least), Scalar::Int(greatest)};
  return count == tensor.count ? types.Spanning(tensor.dtype, tensor.dims, {&extremes, 1})
                               : types.Tensor(tensor.dtype, tensor.dims);
}

template <size_t kWidth>
const ir::Type* WithValues(ir::TypePool& types, const TensorView& tensor, Damage& damage) {
  std::vector<Scalar> values;
  ForEachElement<kWidth>(tensor, damage,
                         [&](uint64_t bits) { values.push_back(Decode(tensor.dtype, bits)); });
  return values.size() == tensor.count ? types.Tensor(tensor.dtype, tensor.dims, values)
                                       : types.Tensor(tensor.dtype, tensor.dims);
}

ExternalPlace ReadPlace(const TensorView& tensor, const ByteList& entries, Damage& damage) {
  ExternalPlace place;
  // Without a length, the tensor takes what its shape needs.
  if (__builtin_mul_overflow(tensor.count, ElementWidth(tensor.dtype), &place.length))
    place.length = 0;
  for (const std::string_view entry : entries) {
    const auto [key, value] = ReadEntry(entry, damage);
    if (key == "location") place.location = value;
    if (key == "offset" && !absl::SimpleAtoi(value, &place.offset)) place.offset = UINT64_MAX;
    if (uint64_t length = 0; key == "length" && absl::SimpleAtoi(value, &length) && length > 0)
      place.length = length;
  }
  return place;
}

}  // namespace

TensorView ReadTensorView(const Parts& bytes, Damage& damage) {
  TensorView tensor{bytes};
  ByteList entries;
  bool is_external = false;
  for (Wire wire(bytes, damage); wire.Next();) {
    if (wire.field() == TensorField::kDims) AppendDims(wire, tensor.dims);
    if (wire.HasNumber(TensorField::kDataType)) tensor.dtype = DTypeOf(wire.integer());
    if (wire.HasBytes(TensorField::kName)) tensor.name = wire.bytes();
    if (wire.HasBytes(TensorField::kRawData)) tensor.raw = wire.bytes();
    if (wire.HasBytes(TensorField::kExternalData)) entries.push_back(wire.bytes());
    if (wire.HasNumber(TensorField::kDataLocation)) is_external = wire.integer() == 1;
  }
  tensor.count = static_cast<size_t>(ir::Product(tensor.dims).value_or(INT64_MAX));
  if (is_external) tensor.external = ReadPlace(tensor, entries, damage);
  return tensor;
}

std::optional<size_t> StoredCount(const TensorView& tensor, Damage& damage) {
  const size_t width = tensor.dtype == DType::kU64 ? 8 : ElementWidth(tensor.dtype);
  if (tensor.external || width == 0) return std::nullopt;
  if (!tensor.raw.empty()) return tensor.raw.size() / width;
  if (tensor.count > ir::kMaxValues) return std::nullopt;
  size_t count = 0;
  for (Wire wire(tensor.bytes, damage); wire.Next();) {
    const std::optional<WireType> type = TypeOfData(wire.field());
    if (type) wire.ForEachNumber(*type, [&](uint64_t /*bits*/) { return ++count > 0; });
  }
  return count;
}

size_t ElementWidth(DType dtype) {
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

const ir::Type* TypeWithElements(ir::TypePool& types, const TensorView& tensor, Damage& damage) {
  if (tensor.count > ir::kMaxValues) {
    if (tensor.dtype == DType::kI64) return WithExtremes<int64_t>(types, tensor, damage);
    if (tensor.dtype == DType::kI32) return WithExtremes<int32_t>(types, tensor, damage);
    return types.Tensor(tensor.dtype, tensor.dims);
  }
  switch (ElementWidth(tensor.dtype)) {
    case 1:
      return WithValues<1>(types, tensor, damage);
    case 2:
      return WithValues<2>(types, tensor, damage);
    case 4:
      return WithValues<4>(types, tensor, damage);
    default:
      return WithValues<8>(types, tensor, damage);
  }
}

void AppendDims(const Wire& wire, std::vector<ir::Dim>& dims) {
  wire.ForEachNumber(WireType::kVarint, [&](uint64_t dim) {
    dims.push_back(std::max(static_cast<int64_t>(dim), ir::kUnknownDim));
    return dims.size() <= ir::kMaxRank;
  });
}

DType DTypeOf(int64_t number) {
  return number > 0 && number <= static_cast<int64_t>(DType::kLast) ? static_cast<DType>(number)
                                                                    : DType::kUnknown;
}

}  // namespace irtrace::onnx
