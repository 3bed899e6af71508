#include "irtrace/ir/graph/type.h"

#include <random>
#include <vector>

#include "catch2/catch_test_macros.hpp"

namespace irtrace::ir {
namespace {

const Type* RandomType(TypePool& types, std::mt19937& random, int depth = 0) {
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  if (below(8) == 0) return types.Of(below(2) == 0 ? TypeKind::kNever : TypeKind::kUnknown);
  if (depth < 2 && below(5) == 0) {
    const std::vector<const Type*> items = {RandomType(types, random, depth + 1),
                                            RandomType(types, random, depth + 1)};
    return types.Compound(TypeKind::kTuple, items);
  }
  if (below(6) == 0) return types.Unranked(DType::kI64);
  std::vector<Dim> dims(below(3));
  for (Dim& dim : dims) dim = below(4) == 0 ? types.Symbol("N") : 1 + below(2);
  std::vector<Scalar> values(Product(dims).value_or(0));
  for (Scalar& value : values) value = Scalar::Of(types.ExprOf(Dim{below(3) - 1}));
  return types.Tensor(DType::kI64, dims, values);
}

TEST_CASE("joining types is commutative, and absorbs what it has covered") {
  TypePool types;
  std::mt19937 random(11);
  size_t joined = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Type* a = RandomType(types, random);
    const Type* b = RandomType(types, random);
    CAPTURE(ToString(types, *a, 8), ToString(types, *b, 8));
    const Type* both = types.Join(a, b);
    CHECK(both == types.Join(b, a));
    if (both == nullptr) continue;
    ++joined;
    CHECK(types.Join(both, a) == both);
    CHECK(types.Join(both, b) == both);
  }
  CHECK(joined > 1000);
}

TEST_CASE("element types must agree") {
  TypePool types;
  CHECK(types.Join(types.Unranked(DType::kF32), types.Unranked(DType::kF16)) == nullptr);
}

TEST_CASE("a full pool keeps the elements of shapes only") {
  TypePool types;
  const auto filled = [&](Dim size, int64_t value) {
    return types.Tensor(DType::kI64, {&size, 1}, std::vector(size, Scalar::Int(value)))->has_values;
  };
  int64_t kept = 0;
  while (kept < 2000 && filled(kMaxValues, kept)) ++kept;
  CHECK(kept == kMaxValuesInPool / kMaxValues);
  CHECK(filled(kMaxValues, 0));
  CHECK(filled(kMaxRank, 0));
  CHECK(!filled(kMaxRank + 1, 0));
}

TEST_CASE("a type too large to walk is unknown") {
  TypePool types;
  const Type* type = types.Unranked(DType::kF32);
  for (int i = 0; i < 20; ++i) type = types.Compound(TypeKind::kTuple, std::vector{type, type});
  CHECK(type == types.Unknown());
  CHECK(types.Tensor(DType::kF32, std::vector<Dim>(kMaxRank + 1, 1)) ==
        types.Unranked(DType::kF32));
  CHECK_FALSE(Product(std::vector<Dim>{INT64_MAX, 2}));
}

}  // namespace
}  // namespace irtrace::ir
