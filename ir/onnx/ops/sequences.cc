// Sequences and optionals. The items of a short sequence are known one by one.

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/elements.h"
#include "irtrace/ir/onnx/ops/joining.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

using ir::Type;
using ir::TypeKind;
using Items = std::vector<const Type*>;

constexpr int64_t kMaxListed = 256;

// The type of any item of operand 0.
const Type* AnyItem(const Op& op) {
  return op.At(0).is(TypeKind::kSequence) ? op.At(0).elements[0] : op.types().Unknown();
}

std::optional<Items> ItemsOf(const Op& op) {
  if (!op.At(0).listed) return std::nullopt;
  return Items(op.At(0).elements.begin() + 1, op.At(0).elements.end());
}

void GiveSequence(Op& op, const Type* any, const std::optional<Items>& items) {
  const Type* listed = op.types().Listed(items.value_or(Items{any}), any);
  op.GiveWhole(items && std::ssize(*items) <= kMaxListed ? listed
                                                         : op.types().WithoutValues(listed));
}

Sizes SizesOf(const Op& op, const Type& tensor) {
  Sizes sizes;
  for (const ir::Dim dim : tensor.dims) sizes.emplace_back(op.types().ExprOf(dim), std::nullopt);
  return sizes;
}

// The place that operand `i` names among `count` items, if it is known. `extra` more may be named.
std::optional<int64_t> Position(Op& op, size_t i, int64_t count, int64_t extra) {
  const Size position = op.Has(i) ? op.Value(i) : count + extra - 1;
  op.Require(position >= -count && position < count + extra && count + extra > 0, kIndexOutOfRange,
             {"has the position ", position, ", but ", op.Name(0), " has ", Count{count, "item"}});
  if (!position.known() || op.failed()) return std::nullopt;
  return position.number() < 0 ? position.number() + count : position.number();
}

void SequenceEmpty(Op& op) {
  op.GiveDTypeOf("dtype", ir::DType::kF32);
  GiveSequence(op, op.types().Unranked(op.results()[0].dtype), Items());
}

void SequenceConstruct(Op& op) {
  Items items;
  for (size_t i = 0; i < op.count(); ++i) items.push_back(&op.At(i));
  GiveSequence(op, items[0], items);
}

void SequenceInsert(Op& op) {
  op.NeedScalar(2);
  const Type* joined = op.types().Join(AnyItem(op), &op.At(1));
  if (joined == nullptr) {
    return op.Fail(kTypeMismatch,
                   {"cannot put ", DTypeName(op.At(1).dtype), " into a sequence of ",
                    DTypeName(AnyItem(op)->dtype), Source({1, ir::Culprit::Part::kDType})});
  }
  std::optional<Items> items = ItemsOf(op);
  const std::optional<int64_t> position =
      items ? Position(op, 2, std::ssize(*items), 1) : std::nullopt;
  if (position) items->insert(items->begin() + *position, &op.At(1));
  GiveSequence(op, joined, position ? items : std::nullopt);
}

void SequenceErase(Op& op) {
  op.NeedScalar(1);
  std::optional<Items> items = ItemsOf(op);
  const std::optional<int64_t> position =
      items ? Position(op, 1, std::ssize(*items), 0) : std::nullopt;
  if (position) items->erase(items->begin() + *position);
  GiveSequence(op, AnyItem(op), position ? items : std::nullopt);
}

void SequenceAt(Op& op) {
  op.NeedScalar(1);
  const std::optional<Items> items = ItemsOf(op);
  const std::optional<int64_t> position =
      items ? Position(op, 1, std::ssize(*items), 0) : std::nullopt;
  op.GiveWhole(position ? (*items)[*position] : AnyItem(op));
}

void SequenceLength(Op& op) {
  op.Give(Sizes());
  if (const std::optional<Items> items = ItemsOf(op))
    GiveElements(op, {{ir::Scalar::Int(std::ssize(*items))}});
}

// The sizes of the parts, if their number is known.
std::optional<Sizes> PartsOf(Op& op, const Size& size) {
  if (op.Rank(1) == 1) {
    const std::optional<Sizes> parts = op.List(1);
    const Size total = parts ? std::accumulate(parts->begin(), parts->end(), Size(0)) : Size();
    op.Require(total == size, kSplitMismatch, {"cuts ", total, " in all, but its axis has ", size});
    return parts;
  }
  const Size part = op.Has(1) ? op.Value(1) : 1;
  op.Require(part > 0, kBadValue, {"needs parts of size 1 or more, but got ", part});
  const Size count = CeilDiv(size, part);
  // The operators that take the parts cannot say how many they need.
  op.LeaveUndecided(count);
  if (!count.known() || count.number() > kMaxListed || op.failed()) return std::nullopt;
  Sizes parts(count.number(), part);
  if (!parts.empty()) parts.back() = size - part * (count - 1);
  return parts;
}

void SplitToSequence(Op& op) {
  op.NeedRank(1, 0, 1);
  const std::optional<int64_t> axis = op.Axis(0, op.Int("axis", 0));
  if (!axis) return GiveSequence(op, op.types().Unranked(op.At(0).dtype), std::nullopt);
  const std::optional<Sizes> parts = PartsOf(op, op.Dim(0, *axis));
  // onnxruntime also drops the axis where one size is given for all parts.
  const bool drops = op.Rank(1) != 1 && !op.Flag("keepdims", true);
  const auto item = [&](const Size& part) {
    if (drops) op.Require(part == 1, kSizeMismatch, {"cannot drop an axis of size ", part});
    Ints dims(op.At(0).dims.begin(), op.At(0).dims.end());
    dims[*axis] = DimOf(part.expr);
    if (drops) dims.erase(dims.begin() + *axis);
    return op.types().Tensor(op.At(0).dtype, dims);
  };
  Items items;
  for (const Size& part : parts.value_or(Sizes())) items.push_back(item(part));
  GiveSequence(op, item(op.Has(1) ? Size() : 1), parts ? std::optional(items) : std::nullopt);
}

void ConcatFromSequence(Op& op) {
  const std::optional<Items> items = ItemsOf(op);
  op.Require(!items || !items->empty(), kSizeMismatch,
             {"has nothing to join: ", op.Name(0), " is empty"});
  op.GiveDType(AnyItem(op)->dtype);
  const bool stacks = op.Flag("new_axis");
  std::vector<Sizes> shapes;
  std::optional<int64_t> axis;
  for (const Type* item : items.value_or(Items{AnyItem(op)})) {
    if (!item->ranked) return;
    Sizes& shape = shapes.emplace_back(SizesOf(op, *item));
    axis = NormalAxis(op.Int("axis", 0), std::ssize(shape) + (stacks ? 1 : 0));
    if (!axis)
      return op.Fail(kBadAxis, {"cannot use axis ", op.Int("axis", 0), " of items of rank ",
                                std::ssize(shape)});
    if (stacks) shape.insert(shape.begin() + *axis, 1);
    op.Require(shape.size() == shapes[0].size(), kWrongRank,
               {"needs items of one rank, but got ", shapes[0], " and ", shape});
  }
  if (op.failed()) return;
  Sizes dims = JoinShapes(op, shapes, *axis);
  if (!items) dims[*axis] = Size();
  op.Give(dims);
  const std::optional<Ints> small = SmallShape(op);
  if (!items || *axis != 0 || !small) return;
  Elements elements;
  for (const Type* item : *items) {
    for (const ir::Scalar value : item->values) elements.push_back({value});
  }
  if (std::ssize(elements) == CountOf(*small)) GiveElements(op, std::move(elements));
}

void Optional(Op& op) {
  const auto* stated = op.Attribute<ir::TypeAttribute>("type");
  if (!op.Has(0) && stated == nullptr)
    return op.Fail(kBadAttribute, {"needs an operand or a type"});
  const Type* content = op.Has(0) ? &op.At(0) : stated->type;
  op.GiveWhole(op.types().Compound(TypeKind::kOptional, {&content, 1}));
}

void OptionalGetElement(Op& op) {
  op.GiveWhole(op.At(0).is(TypeKind::kOptional) ? op.At(0).elements[0] : &op.At(0));
}

void OptionalHasElement(Op& op) { op.Give(Sizes()); }

constexpr std::array kRows = std::to_array<Definition>({
    {"SequenceEmpty", SequenceEmpty},
    {"SequenceConstruct", SequenceConstruct},
    {"SequenceInsert", SequenceInsert, Flow::kData, Only(2)},
    {"SequenceErase", SequenceErase, Flow::kData, Only(1)},
    {"SequenceAt", SequenceAt, Flow::kData, Only(1)},
    {"SequenceLength", SequenceLength, Flow::kOwn},
    {"SplitToSequence", SplitToSequence, Flow::kData, Only(1)},
    {"ConcatFromSequence", ConcatFromSequence, Flow::kMoved},
    {"Optional", Optional},
    {"OptionalGetElement", OptionalGetElement},
    {"OptionalHasElement", OptionalHasElement},
});

}  // namespace

Family SequenceFamily() { return kRows; }

}  // namespace irtrace::onnx
