#include "irtrace/ir/onnx/ops/elements.h"

#include <algorithm>
#include <utility>

namespace irtrace::onnx {
namespace {

// An index has a column for each axis that it selects from.
constexpr int64_t kMaxColumns = 8;

Span SpanFrom(const Op& op, const ir::Extremes& extremes) {
  return {{op.types().ExprOf(extremes.least), std::nullopt},
          {op.types().ExprOf(extremes.greatest), std::nullopt}};
}

bool WantsSpans(Op& op) {
  if (op.failed() || op.outputs() == 0) return false;
  const Op::Result& result = op.results()[0];
  return result.dims && result.elements.empty() &&
         (result.dtype == ir::DType::kI64 || result.dtype == ir::DType::kI32);
}

}  // namespace

std::optional<Ints> SmallShape(Op& op, size_t output) {
  if (op.failed() || output >= op.outputs() || !op.results()[output].dims) return std::nullopt;
  const Sizes& dims = *op.results()[output].dims;
  int64_t count = 1;
  for (const Size& dim : dims) {
    if (dim.number() <= 0 || std::cmp_greater(dim.number(), op.types().max_values() / count))
      return std::nullopt;
    count *= dim.number();
  }
  Ints shape(dims.size());
  std::ranges::transform(dims, shape.begin(), &Size::number);
  return shape;
}

int64_t CountOf(std::span<const int64_t> dims) { return ir::Product(dims).value_or(0); }

Ints StridesOf(std::span<const int64_t> dims) {
  Ints strides(dims.size(), 1);
  for (size_t i = dims.size(); i-- > 1;) strides[i - 1] = strides[i] * dims[i];
  return strides;
}

Elements Strided(const Op& op, size_t i, std::span<const int64_t> dims, int64_t start,
                 std::span<const int64_t> strides) {
  Elements out(CountOf(dims));
  Ints index(dims.size());
  for (Element& element : out) {
    element = op.ElementAt(i, start);
    for (size_t axis = dims.size(); axis-- > 0;) {
      start += strides[axis];
      if (++index[axis] < dims[axis]) break;
      start -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return out;
}

Elements Stretched(const Op& op, size_t i, std::span<const int64_t> dims) {
  const ir::Type& operand = op.At(i);
  if (operand.values.empty() || operand.dims.size() > dims.size()) return Elements(CountOf(dims));
  const Ints own = StridesOf(operand.dims);
  Ints strides(dims.size() - own.size());
  for (size_t axis = 0; axis < own.size(); ++axis)
    strides.push_back(operand.dims[axis] == 1 ? 0 : own[axis]);
  return Strided(op, i, dims, 0, strides);
}

Element ElementOf(ir::DType dtype, const Size& size) {
  const auto limits = ir::LimitsOf(dtype);
  if (!limits) return {};
  // An open size is taken to fit 32 bits.
  const ir::Interval range = RangeOf(size.expr);
  const bool fits = size.known() ? size.number() >= limits->first && size.number() <= limits->second
                                 : range.least >= static_cast<double>(limits->first) ||
                                       limits->first <= INT32_MIN;
  const bool narrow =
      limits->second < INT32_MAX && range.greatest > static_cast<double>(limits->second);
  return fits && !narrow ? Element{ir::Scalar::Of(size.expr), size.source} : Element();
}

void GiveElements(Op& op, Elements elements, size_t output) {
  const bool says_something = std::ranges::any_of(
      elements, [](const Element& element) { return element.value != ir::Scalar(); });
  if (says_something && output < op.outputs()) op.results()[output].elements = std::move(elements);
}

void KeepElements(Op& op) {
  if (!op.At(0).values.empty()) {
    if (const std::optional<Ints> dims = SmallShape(op))
      GiveElements(op, Strided(op, 0, Ints{CountOf(*dims)}, 0, Ints{1}));
  }
  KeepSpans(op, true);
}

std::optional<Span> SpanOf(const Op& op, size_t i) {
  const std::optional<ir::Extremes> extremes = op.types().ExtremesOf(op.At(i));
  return extremes ? std::optional(SpanFrom(op, *extremes)) : std::nullopt;
}

std::vector<Span> ColumnsOf(const Op& op, size_t i) {
  const ir::Type& operand = op.At(i);
  const int64_t width = op.Dim(i, -1).number();
  std::vector<Span> columns;
  if (width > kMaxColumns || ir::IsFloat(operand.dtype)) return columns;
  if (std::ssize(operand.extremes) == width) {
    for (const ir::Extremes& each : operand.extremes) columns.push_back(SpanFrom(op, each));
  }
  if (operand.values.size() > ir::kMaxRank && !operand.is_constant()) return columns;
  for (size_t index = 0; width > 0 && index < operand.values.size(); ++index) {
    const Size value = op.Value(i, index).untraced();
    if (std::ssize(columns) < width) columns.push_back({value, value});
    Span& column = columns[index % width];
    column = {Min(column.least, value), Max(column.greatest, value)};
  }
  return columns;
}

void GiveSpans(Op& op, std::span<const Span> spans) {
  if (!WantsSpans(op) || std::ssize(spans) > kMaxColumns) return;
  Op::Result& result = op.results()[0];
  for (const Span& span : spans) {
    result.extremes.push_back(
        {ElementOf(result.dtype, span.least).value, ElementOf(result.dtype, span.greatest).value});
  }
}

void KeepSpans(Op& op, bool same_columns) {
  if (!WantsSpans(op)) return;
  const Sizes& dims = *op.results()[0].dims;
  if (same_columns && !dims.empty() && dims.back().expr == op.Dim(0, -1).expr) {
    if (const std::vector<Span> columns = ColumnsOf(op, 0); !columns.empty())
      return GiveSpans(op, columns);
  }
  if (const std::optional<Span> span = SpanOf(op, 0)) GiveSpans(op, {&*span, 1});
}

}  // namespace irtrace::onnx
