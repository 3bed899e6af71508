// What the analyzer knows of a value: its kind, element type and shape, and the elements themselves
// if there are few.
//
// Types are immutable and interned in a TypePool, so equal types are one pointer.

#ifndef IRTRACE_IR_GRAPH_TYPE_H_
#define IRTRACE_IR_GRAPH_TYPE_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "irtrace/ir/graph/expr.h"

namespace irtrace::ir {

class Operator;
struct Graph;

enum class DType : uint8_t {
  kUnknown,
  kF32,
  kU8,
  kI8,
  kU16,
  kI16,
  kI32,
  kI64,
  kString,
  kBool,
  kF16,
  kF64,
  kU32,
  kU64,
  kC64,
  kC128,
  kBf16,
  kF8E4M3Fn,
  kF8E4M3Fnuz,
  kF8E5M2,
  kF8E5M2Fnuz,
  kU4,
  kI4,
  kF4E2M1,
  kF8E8M0,
  kU2,
  kI2,
  kLast = kI2,
};

std::string_view DTypeName(DType dtype);
std::optional<DType> DTypeNamed(std::string_view name);

// Whether a Scalar of this type holds a double, and not an integer.
bool IsFloat(DType dtype);

// The values of an integer type or of bool, as far as an int64_t holds them. Nothing for others.
std::optional<std::pair<int64_t, int64_t>> LimitsOf(DType dtype);

// A size if it is 0 or more, else kUnknownDim or one of the pool's expressions.
using Dim = int64_t;
inline constexpr Dim kUnknownDim = -1;

// Unknown for a negative number.
inline Dim DimOf(Expr expr) {
  if (expr.symbolic()) return kUnknownDim - 1 - expr->id;
  return expr.is_number() && expr.number() >= 0 ? expr.number() : kUnknownDim;
}

inline constexpr size_t kMaxRank = 64;
// Of a tensor with more elements than this, only the extremes are kept.
inline constexpr size_t kMaxValues = 4096;
// Once a pool holds this many elements, that goes for any new tensor too long to be a shape.
inline constexpr size_t kMaxValuesInPool = size_t{1} << 22;

// One element of a small tensor. It may be known only as an expression, as in the result of a shape
// query.
class Scalar {
 public:
  constexpr Scalar() = default;
  static constexpr Scalar Int(int64_t value) { return {value, 0}; }
  static constexpr Scalar Float(double value) { return {std::bit_cast<int64_t>(value), 0}; }
  static Scalar Of(Expr expr) {
    return expr.is_number() ? Int(expr.number()) : Scalar(0, DimOf(expr));
  }
  // A float that is a symbolic expression over a number above 0.
  static Scalar Ratio(Expr above, int64_t below) {
    return above.symbolic() ? Scalar(below, DimOf(above)) : Scalar();
  }

  constexpr bool known() const { return dim_ == 0; }
  constexpr bool symbolic() const { return dim_ < kUnknownDim; }
  constexpr int64_t as_int() const { return bits_; }
  constexpr double as_float() const { return std::bit_cast<double>(bits_); }
  // Only for a Ratio.
  constexpr int64_t below() const { return bits_; }
  // For an element that is not known: its expression, or kUnknownDim.
  constexpr Dim as_dim() const { return dim_; }

  friend constexpr bool operator==(const Scalar&, const Scalar&) = default;

 private:
  constexpr Scalar(int64_t bits, Dim dim) : bits_(bits), dim_(dim) {}

  int64_t bits_ = 0;
  Dim dim_ = kUnknownDim;
};

enum class TypeKind : uint8_t {
  kUnknown,
  // Computed from something that has failed. Nothing that uses it is checked.
  kError,
  // No value: the result of a recursion that has not come back yet.
  kNever,
  // An optional operand that was left out.
  kNone,
  kTensor,
  kTuple,
  kSequence,   // elements: the type of all items, and if `listed` then that of each
  kOptional,   // elements: the type of the content
  kMap,        // dtype: the key; elements: the value
  kClosure,    // graph and bound; elements: the types of the graph's captures
  kPartial,    // elements: the callee and its first arguments
  kChoice,     // elements: the callees that it may be
  kSignature,  // elements: the parameters and then the result
};

// The least and the greatest element of an integer tensor. Both occur in it, unless it is empty.
struct Extremes {
  Scalar least;
  Scalar greatest;

  friend bool operator==(const Extremes&, const Extremes&) = default;
};

struct Type {
  TypeKind kind = TypeKind::kUnknown;
  DType dtype = DType::kUnknown;
  bool ranked = false;
  bool has_values = false;
  std::span<const Dim> dims;
  std::span<const Scalar> values;
  std::span<const Type* const> elements;
  const Graph* graph = nullptr;
  // The call whose attributes the graph's operators may refer to.
  const Operator* bound = nullptr;
  // Where the elements are too many to keep, or their number is open: one for the whole tensor, or
  // one for each place on its last axis.
  std::span<const Extremes> extremes;
  bool listed = false;
  // Set by the pool, which keeps both small enough to recurse over.
  uint32_t depth = 0;
  uint32_t weight = 0;
  // The greatest ExprNode::fresh of its expressions.
  uint32_t fresh = 0;

  bool is(TypeKind other) const { return kind == other; }
  bool is_tensor() const { return kind == TypeKind::kTensor; }
  bool is_function() const { return kind >= TypeKind::kClosure; }
  // A tensor whose elements are all known.
  bool is_constant() const;
  // The number of elements, if it is known and fits.
  std::optional<int64_t> size() const;
};

// The product of dims, if all are known, or one is 0, and it fits.
std::optional<int64_t> Product(std::span<const Dim> dims);

// Not thread-safe.
class TypePool {
 public:
  TypePool();
  ~TypePool();

  // Copies what `type` points at. One that is nested too deeply is unknown, and a rank beyond
  // kMaxRank is an unknown rank.
  const Type* Intern(const Type& type);

  const Type* Of(TypeKind kind) const { return simple_[static_cast<size_t>(kind)]; }
  const Type* Unknown() const { return Of(TypeKind::kUnknown); }
  const Type* Error() const { return Of(TypeKind::kError); }
  const Type* Unranked(DType dtype);
  const Type* Tensor(DType dtype, std::span<const Dim> dims);
  // `values` has one item for each element.
  const Type* Tensor(DType dtype, std::span<const Dim> dims, std::span<const Scalar> values);
  const Type* Spanning(DType dtype, std::span<const Dim> dims, std::span<const Extremes> extremes);
  // A sequence of just these items. `any` is the type of an item if there is none.
  const Type* Listed(std::span<const Type* const> items, const Type* any);
  const Type* Compound(TypeKind kind, std::span<const Type* const> elements);
  // The one type, or a tuple of any other number.
  const Type* Results(std::span<const Type* const> results);

  ExprPool& exprs() { return exprs_; }
  Dim Symbol(std::string_view name) { return DimOf(exprs_.Symbol(name)); }
  Expr ExprOf(Dim dim) const {
    return dim >= 0 ? Expr(dim) : dim == kUnknownDim ? Expr() : exprs_[kUnknownDim - 1 - dim];
  }
  // Of an integer.
  Expr ExprOf(Scalar value) const {
    return value.known() ? value.as_int() : ExprOf(value.as_dim());
  }

  // Those of a whole integer tensor, whether or not its elements are kept.
  std::optional<Extremes> ExtremesOf(const Type& type) const;

  // The type with `change` applied to each of its symbolic dims and integers.
  const Type* Map(const Type* type, absl::FunctionRef<Expr(Expr)> change);

  // How many elements a new tensor may have and still keep them.
  size_t max_values() const;

  const Type* WithoutValues(const Type* type);
  const Type* WithoutShapes(const Type* type);

  // The most precise type that covers both, or null if their kinds or element types conflict.
  const Type* Join(const Type* a, const Type* b);

 private:
  struct Tables;

  const Type* Forget(const Type* type, bool shapes);
  const Type* JoinTensors(const Type& a, const Type& b);
  const Type* JoinFunctions(const Type* a, const Type* b);

  ExprPool exprs_;
  std::unique_ptr<Tables> tables_;
  const Type* simple_[4] = {};
};

// For ToString. Short integer tensors are mostly shapes and axes, which a reader needs to see.
inline constexpr size_t kMaxValuesShown = 8;

// "f32[1,N,?]", as the text form spells it. The elements follow in braces if there are at most
// `max_values`, and extremes unless that is 0.
std::string ToString(const TypePool& pool, const Type& type, size_t max_values = 0);
std::string ToString(const TypePool& pool, std::span<const Dim> dims);
std::string DimToString(const TypePool& pool, Dim dim);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_TYPE_H_
