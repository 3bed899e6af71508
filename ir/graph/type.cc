#include "irtrace/ir/graph/type.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "irtrace/ir/graph/arena.h"

namespace irtrace::ir {
namespace {

constexpr uint32_t kMaxDepth = 32;
constexpr uint64_t kMaxWeight = 1 << 20;

constexpr std::array<std::string_view, static_cast<size_t>(DType::kLast) + 1> kDTypeNames = {
    "?",          "f32",    "u8",         "i8",  "u16", "i16",    "i32",    "i64",  "string",
    "bool",       "f16",    "f64",        "u32", "u64", "c64",    "c128",   "bf16", "f8e4m3fn",
    "f8e4m3fnuz", "f8e5m2", "f8e5m2fnuz", "u4",  "i4",  "f4e2m1", "f8e8m0", "u2",   "i2"};

auto Fields(const Type& type) {
  const bool spans = !type.extremes.empty();
  const uint32_t flags = static_cast<uint32_t>(type.kind) << 16 |
                         static_cast<uint32_t>(type.dtype) << 8 | (type.ranked ? 2 : 0) |
                         (type.has_values ? 1 : 0) | (spans ? 4 : 0) | (type.listed ? 8 : 0);
  return std::tuple(flags, BytesOf(type.dims),
                    spans ? BytesOf(type.extremes) : BytesOf(type.values), BytesOf(type.elements),
                    type.graph, type.bound);
}

struct TypeHash {
  size_t operator()(const Type* type) const { return absl::HashOf(Fields(*type)); }
};

struct TypeEqual {
  bool operator()(const Type* a, const Type* b) const { return Fields(*a) == Fields(*b); }
};

const Type* WithExtremesOnly(TypePool& pool, const Type& tensor) {
  const std::optional<Extremes> extremes = pool.ExtremesOf(tensor);
  return extremes ? pool.Spanning(tensor.dtype, tensor.dims, {&*extremes, 1})
                  : pool.Tensor(tensor.dtype, tensor.dims);
}

}  // namespace

std::string_view DTypeName(DType dtype) { return kDTypeNames[static_cast<size_t>(dtype)]; }

std::optional<DType> DTypeNamed(std::string_view name) {
  const auto* found = std::ranges::find(kDTypeNames, name);
  if (found == kDTypeNames.end()) return std::nullopt;
  return static_cast<DType>(found - kDTypeNames.begin());
}

bool IsFloat(DType dtype) { return dtype == DType::kBf16 || DTypeName(dtype).starts_with('f'); }

std::optional<std::pair<int64_t, int64_t>> LimitsOf(DType dtype) {
  using Limits = std::pair<int64_t, int64_t>;
  switch (dtype) {
    case DType::kBool:
      return Limits(0, 1);
    case DType::kI8:
      return Limits(INT8_MIN, INT8_MAX);
    case DType::kU8:
      return Limits(0, UINT8_MAX);
    case DType::kI16:
      return Limits(INT16_MIN, INT16_MAX);
    case DType::kU16:
      return Limits(0, UINT16_MAX);
    case DType::kI32:
      return Limits(INT32_MIN, INT32_MAX);
    case DType::kU32:
      return Limits(0, UINT32_MAX);
    case DType::kI64:
      return Limits(INT64_MIN, INT64_MAX);
    case DType::kU64:
      return Limits(0, INT64_MAX);
    default:
      return std::nullopt;
  }
}

std::optional<int64_t> Product(std::span<const Dim> dims) {
  if (std::ranges::find(dims, 0) != dims.end()) return 0;
  int64_t product = 1;
  for (const Dim dim : dims) {
    if (dim < 0 || __builtin_mul_overflow(product, dim, &product)) return std::nullopt;
  }
  return product;
}

bool Type::is_constant() const { return has_values && std::ranges::all_of(values, &Scalar::known); }

std::optional<int64_t> Type::size() const { return ranked ? Product(dims) : std::nullopt; }

std::optional<Extremes> TypePool::ExtremesOf(const Type& type) const {
  if (IsFloat(type.dtype) || (type.values.empty() && type.extremes.empty())) return std::nullopt;
  Expr least = ExprOf(type.values.empty() ? type.extremes[0].least : type.values[0]);
  Expr greatest = least;
  const auto add = [&](Scalar value) {
    least = Min(least, ExprOf(value));
    greatest = Max(greatest, ExprOf(value));
  };
  if (type.values.size() > kMaxRank && !type.is_constant()) return std::nullopt;
  std::ranges::for_each(type.values, add);
  for (const Extremes& column : type.extremes) {
    add(column.least);
    add(column.greatest);
  }
  if (least.unknown() || greatest.unknown()) return std::nullopt;
  return Extremes{Scalar::Of(least), Scalar::Of(greatest)};
}

struct TypePool::Tables {
  Arena arena;
  size_t values = 0;
  absl::flat_hash_set<const Type*, TypeHash, TypeEqual> types;
};

TypePool::TypePool() : tables_(std::make_unique<Tables>()) {
  for (size_t i = 0; i < std::size(simple_); ++i) simple_[i] = Intern({static_cast<TypeKind>(i)});
}

TypePool::~TypePool() = default;

const Type* TypePool::Intern(const Type& type) {
  if (type.dims.size() > kMaxRank) return Unranked(type.dtype);
  if (const auto found = tables_->types.find(&type); found != tables_->types.end()) return *found;

  uint32_t depth = 0;
  uint64_t weight = 1;
  uint32_t fresh = 0;
  const auto note = [&](Dim dim) {
    if (dim < kUnknownDim) fresh = std::max(fresh, ExprOf(dim)->fresh);
  };
  std::ranges::for_each(type.dims, note);
  std::ranges::for_each(type.values, note, &Scalar::as_dim);
  for (const Extremes& each : type.extremes) {
    note(each.least.as_dim());
    note(each.greatest.as_dim());
  }
  // Nothing recurses into a closure.
  for (const Type* element : type.is(TypeKind::kClosure) ? type.elements.first(0) : type.elements) {
    depth = std::max(depth, element->depth + 1);
    weight += element->weight;
    fresh = std::max(fresh, element->fresh);
  }
  if (depth > kMaxDepth || weight > kMaxWeight) return Unknown();

  if (type.values.size() > kMaxRank) {
    tables_->values += type.values.size();
    if (tables_->values > kMaxValuesInPool) return WithExtremesOnly(*this, type);
  }

  Arena& arena = tables_->arena;
  Type* copy = arena.New(type);
  copy->dims = arena.Copy(type.dims);
  copy->values = arena.Copy(type.values);
  copy->elements = arena.Copy(type.elements);
  copy->extremes = arena.Copy(type.extremes);
  copy->fresh = fresh;
  copy->depth = depth;
  copy->weight = static_cast<uint32_t>(weight);
  tables_->types.insert(copy);
  return copy;
}

const Type* TypePool::Unranked(DType dtype) { return Intern({TypeKind::kTensor, dtype}); }

const Type* TypePool::Tensor(DType dtype, std::span<const Dim> dims) {
  // An empty tensor has no elements to be unsure of.
  return Intern({TypeKind::kTensor, dtype, true, Product(dims) == 0, dims});
}

const Type* TypePool::Tensor(DType dtype, std::span<const Dim> dims,
                             std::span<const Scalar> values) {
  const bool says_nothing =
      std::ranges::all_of(values, [](Scalar each) { return each == Scalar(); });
  if (says_nothing) return Tensor(dtype, dims);
  const Type tensor{TypeKind::kTensor, dtype, true, true, dims, values};
  return values.size() > kMaxValues ? WithExtremesOnly(*this, tensor) : Intern(tensor);
}

const Type* TypePool::Spanning(DType dtype, std::span<const Dim> dims,
                               std::span<const Extremes> extremes) {
  const bool lacks_one = std::ranges::any_of(extremes, [](const Extremes& each) {
    return each.least == Scalar() || each.greatest == Scalar();
  });
  if (lacks_one || Product(dims) == 0) return Tensor(dtype, dims);
  return Intern({.kind = TypeKind::kTensor,
                 .dtype = dtype,
                 .ranked = true,
                 .dims = dims,
                 .extremes = extremes});
}

const Type* TypePool::Compound(TypeKind kind, std::span<const Type* const> elements) {
  return Intern({.kind = kind, .elements = elements});
}

const Type* TypePool::Results(std::span<const Type* const> results) {
  return results.size() == 1 ? results[0] : Compound(TypeKind::kTuple, results);
}

const Type* TypePool::Listed(std::span<const Type* const> items, const Type* any) {
  std::vector<const Type*> elements = {WithoutValues(items.empty() ? any : items[0])};
  for (const Type* item : items) {
    const Type* joined = Join(elements[0], item);
    elements[0] = joined != nullptr ? joined : Unknown();
    elements.push_back(item);
  }
  return Intern({.kind = TypeKind::kSequence, .elements = elements, .listed = true});
}

const Type* TypePool::Map(const Type* type, absl::FunctionRef<Expr(Expr)> change) {
  if (type->is_function()) return type;
  if (!type->is_tensor()) {
    std::vector<const Type*> elements;
    for (const Type* element : type->elements) elements.push_back(Map(element, change));
    return Intern(
        {.kind = type->kind, .dtype = type->dtype, .elements = elements, .listed = type->listed});
  }
  if (!type->ranked) return type;
  const auto changed = [&](Scalar value) {
    if (!value.symbolic()) return value;
    return IsFloat(type->dtype) ? Scalar() : Scalar::Of(change(ExprOf(value)));
  };
  std::vector<Dim> dims(type->dims.begin(), type->dims.end());
  for (Dim& dim : dims) dim = dim < kUnknownDim ? DimOf(change(ExprOf(dim))) : dim;
  std::vector<Extremes> extremes;
  for (const Extremes& each : type->extremes)
    extremes.push_back({changed(each.least), changed(each.greatest)});
  if (!extremes.empty()) return Spanning(type->dtype, dims, extremes);
  std::vector<Scalar> values(type->values.size());
  std::ranges::transform(type->values, values.begin(), changed);
  return Tensor(type->dtype, dims, values);
}

const Type* TypePool::Forget(const Type* type, bool shapes) {
  if (type->is_tensor()) {
    if (shapes) return Unranked(type->dtype);
    return type->has_values || !type->extremes.empty() ? Tensor(type->dtype, type->dims) : type;
  }
  if (type->elements.empty() || type->is(TypeKind::kClosure) || type->is(TypeKind::kSignature)) {
    return type;
  }
  std::vector<const Type*> elements;
  for (const Type* element : type->listed ? type->elements.first(1) : type->elements)
    elements.push_back(Forget(element, shapes));
  return Intern({.kind = type->kind, .dtype = type->dtype, .elements = elements});
}

size_t TypePool::max_values() const {
  return tables_->values > kMaxValuesInPool ? kMaxRank : kMaxValues;
}

const Type* TypePool::WithoutValues(const Type* type) { return Forget(type, false); }

const Type* TypePool::WithoutShapes(const Type* type) { return Forget(type, true); }

const Type* TypePool::JoinTensors(const Type& a, const Type& b) {
  const bool both_typed = a.dtype != DType::kUnknown && b.dtype != DType::kUnknown;
  if (both_typed && a.dtype != b.dtype) return nullptr;
  const DType dtype = both_typed ? a.dtype : DType::kUnknown;
  if (!a.ranked || !b.ranked || a.dims.size() != b.dims.size()) return Unranked(dtype);
  std::vector<Dim> dims(a.dims.size());
  std::ranges::transform(a.dims, b.dims, dims.begin(),
                         [](Dim x, Dim y) { return x == y ? x : kUnknownDim; });
  if (!a.has_values || !b.has_values || !std::ranges::equal(a.dims, b.dims))
    return Tensor(dtype, dims);
  std::vector<Scalar> values(a.values.size());
  std::ranges::transform(a.values, b.values, values.begin(),
                         [](Scalar x, Scalar y) { return x == y ? x : Scalar(); });
  return Tensor(dtype, dims, values);
}

const Type* TypePool::JoinFunctions(const Type* a, const Type* b) {
  std::vector<const Type*> callees;
  for (const Type* const& side : {a, b}) {
    for (const Type* callee : side->is(TypeKind::kChoice) ? side->elements : std::span(&side, 1)) {
      if (std::ranges::find(callees, callee) == callees.end()) callees.push_back(callee);
    }
  }
  return Compound(TypeKind::kChoice, callees);
}

const Type* TypePool::Join(const Type* a, const Type* b) {
  if (a == b || b->is(TypeKind::kNever)) return a;
  if (a->is(TypeKind::kNever)) return b;
  if (a == Error() || b == Error()) return Error();
  if (a == Unknown() || b == Unknown()) return Unknown();
  if (a->is_function() && b->is_function()) return JoinFunctions(a, b);
  if (a->kind != b->kind) return nullptr;
  if (a->is_tensor()) return JoinTensors(*a, *b);
  if (a->listed || b->listed) return Join(WithoutValues(a), WithoutValues(b));
  if (a->dtype != b->dtype || a->elements.size() != b->elements.size()) return nullptr;
  std::vector<const Type*> elements;
  for (size_t i = 0; i < a->elements.size(); ++i) {
    if (elements.emplace_back(Join(a->elements[i], b->elements[i])) == nullptr) return nullptr;
  }
  return Intern({.kind = a->kind, .dtype = a->dtype, .elements = elements});
}

}  // namespace irtrace::ir
