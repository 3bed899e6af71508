// Putting sizes into the result for open sizes gives the result for those sizes.

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "irtrace/ir/driver/compilation.h"
#include "irtrace/ir/onnx/ops/operator_cases.h"

namespace irtrace::onnx {
namespace {

using Random = std::mt19937;

int64_t Between(Random& random, int64_t least, int64_t most) {
  return least + static_cast<int64_t>(random() % (most - least + 1));
}

struct Tally {
  size_t runs = 0;
  size_t failures = 0;
  size_t dims = 0;
};

ir::CompileOptions Quietly(std::vector<ir::DimRange> dims = {}) {
  return {.inputs = {.dims = std::move(dims)},
          .warn_of_frozen_dims = false,
          .context = {.dump = {.enabled = false}}};
}

void CompareTypes(const ir::TypePool& types, const ir::Type& open, const ir::Type& given,
                  const ir::Assignment& sizes, Tally& tally) {
  if (open.is(ir::TypeKind::kTuple) && given.is(ir::TypeKind::kTuple)) {
    for (size_t i = 0; i < open.elements.size(); ++i)
      CompareTypes(types, *open.elements[i], *given.elements[i], sizes, tally);
  }
  if (!open.ranked || !given.ranked) return;
  REQUIRE(open.dims.size() == given.dims.size());
  const auto compare = [&](ir::Expr expr, int64_t number) {
    if (expr.unknown() || (expr.symbolic() && expr->fresh != 0)) return;
    CHECK(ValueAt(expr, sizes).number() == number);
    ++tally.dims;
  };
  for (size_t axis = 0; axis < open.dims.size(); ++axis) {
    if (given.dims[axis] >= 0) compare(types.ExprOf(open.dims[axis]), given.dims[axis]);
  }
  for (size_t i = 0;
       !ir::IsFloat(open.dtype) && i < std::min(open.values.size(), given.values.size()); ++i) {
    if (given.values[i].known()) compare(types.ExprOf(open.values[i]), given.values[i].as_int());
  }
}

// `draw` gives a size for the symbol of a name.
template <typename Draw>
void Compare(const std::string& program, int trials, Draw draw, Tally& tally) {
  CAPTURE(program);
  ir::Compilation open("open.ir", Quietly(), program);
  REQUIRE(!open.refused());
  const std::vector<ir::Expr> symbols = SymbolsOfInputs(open.module());
  for (int trial = 0; trial < trials; ++trial) {
    ir::Assignment sizes;
    std::vector<ir::DimRange> dims;
    std::string shown;
    for (const ir::Expr symbol : symbols) {
      const int64_t size = sizes.emplace_back(symbol, draw(symbol->name)).second;
      dims.push_back({std::string(symbol->name), size, size});
      absl::StrAppend(&shown, symbol->name, "=", size, " ");
    }
    CAPTURE(shown);
    ir::Compilation given("given.ir", Quietly(dims), program);
    const ir::Contract* contract = open.contract();
    const bool admitted =
        contract != nullptr &&
        std::ranges::all_of(contract->requirements(), [&](const ir::Requirement& each) {
          return ValueAt(each.either(), sizes) == 1;
        });
    if (contract == nullptr || contract->undecided().empty() || !admitted)
      CHECK(admitted == !given.analysis().failed);
    ++(given.analysis().failed ? tally.failures : tally.runs);
    if (admitted && !given.analysis().failed)
      CompareTypes(open.module().types(), *open.Outputs()[0].second, *given.Outputs()[0].second,
                   sizes, tally);
  }
}

// Gives some of a plain tensor's dims a symbol, which is named after the size that it had.
std::string Opened(Random& random, const std::string& type) {
  const size_t bracket = type.find('[');
  if (!type.ends_with(']') || type.ends_with("[]")) return type;
  std::vector<std::string> dims =
      absl::StrSplit(type.substr(bracket + 1, type.size() - bracket - 2), ',');
  for (std::string& dim : dims) {
    if (Between(random, 0, 2) == 0) dim = absl::StrCat(Between(random, 0, 3) == 0 ? "m" : "n", dim);
  }
  return absl::StrCat(type.substr(0, bracket + 1), absl::StrJoin(dims, ","), "]");
}

TEST_CASE("for each operator") {
  Random random(17);
  Tally tally;
  const auto near_its_own = [&](std::string_view name) {
    return Between(random, 0, 2) == 0 ? Between(random, 1, 12)
                                      : std::stoll(std::string(name.substr(1)));
  };
  for (const OperatorCase& each : OperatorCases()) {
    for (int round = 0; round < 3; ++round) {
      std::vector<std::string> operands = Words(each.operands);
      for (std::string& operand : operands) operand = Opened(random, operand);
      Compare(OneNode(Words(each.operators)[0], each.attributes, operands, each.outputs), 4,
              near_its_own, tally);
    }
  }
  CHECK(tally.runs > 1500);
  CHECK(tally.failures > 100);
  CHECK(tally.dims > 3000);
}

// Lines that make %$1 of %$0 and of the earlier %$2, each f32[n,2,h,w]. $3 and $4 are from 1 to 3.
constexpr std::string_view kLayers[] = {
    "%$1 = Conv<strides=[$3,$4], pads=[1,0,$4,0]>(%$0, %kernel)",
    "%$1 = MaxPool<kernel_shape=[3,2], strides=[$3,$4]>(%$0)",
    "%$1 = AveragePool<kernel_shape=[2,3], strides=[$3,$4], pads=[1,1,0,1], ceil_mode=1>(%$0)",
    "%$1 = ConvTranspose<strides=[$3,$4], pads=[1,1,1,0]>(%$0, %kernel)",
    "%$1.k = const f32[4]{1,1,$3,0.7}\n%$1 = Resize(%$0, none, %$1.k)",
    "%$1 = Add(%$0, %$2)",
    "%$1 = Concat<axis=$3>(%$0, %$2)",
    ("%$1.a = const i64[2]{$3,-$4}\n%$1.b = const i64[2]{-1,9}\n%$1.s = const i64[2]{$4,1}\n"
     "%$1 = Slice(%$0, %$1.a, %$1.b, %spatial, %$1.s)"),
    ("%$1.s = Shape<start=2>(%$2)\n%$1.a = const i64[2]{0,$3}\n%$1 = Slice(%$0, %$1.a, %$1.s, "
     "%spatial)"),
    "%$1.s = Shape(%$2)\n%$1 = Reshape<allowzero=1>(%$0, %$1.s)",
    "%$1.s = Shape(%$2)\n%$1 = Expand(%$0, %$1.s)",
    ("%$1.s = Shape<start=2>(%$0)\n%$1.k = const i64[2]{4,$3}\n%$1.m = Mod(%$1.s, %$1.k)\n"
     "%$1.r = Sub(%$1.k, %$1.m)\n%$1.p = Mod(%$1.r, %$1.k)\n%$1.z = const i64[2]{0,0}\n"
     "%$1.all = Concat<axis=0>(%$1.z, %$1.p)\n%$1 = Pad(%$0, %$1.all, none, %spatial)"),
    ("%$1.s = Shape<start=2>(%$0)\n%$1.f = Cast<to=1>(%$1.s)\n%$1.k = const f32[]{$3}\n"
     "%$1.d = Div(%$1.f, %$1.k)\n%$1.c = Ceil(%$1.d)\n%$1.i = Cast<to=7>(%$1.c)\n"
     "%$1 = Resize<axes=[2,3]>(%$0, none, none, %$1.i)"),
    "%$1.k = const i64[4]{0,2,$3,-1}\n%$1 = Reshape(%$0, %$1.k)",
    ("%$1.s = Shape<start=2, end=3>(%$2)\n%$1.a = const i64[]{0}\n%$1.k = const i64[]{$3}\n"
     "%$1.i = Range(%$1.a, %$1.s, %$1.k)\n%$1 = Gather<axis=3>(%$0, %$1.i)"),
};

TEST_CASE("for chains of layers and shape arithmetic") {
  Random random(18);
  Tally tally;
  for (int round = 0; round < 100; ++round) {
    std::string program =
        "graph @g(%v0: f32[n,2,h,w]) {\n%kernel = const f32[2,2,3,2]\n%spatial = const "
        "i64[2]{2,3}\n";
    const int64_t layers = Between(random, 1, 5);
    for (int64_t i = 0; i < layers; ++i) {
      const std::string_view layer = kLayers[Between(random, 0, std::ssize(kLayers) - 1)];
      const int64_t earlier = Between(random, 0, i);
      const int64_t small = Between(random, 1, 3);
      absl::SubstituteAndAppend(&program, layer, absl::StrCat("v", i), absl::StrCat("v", i + 1),
                                absl::StrCat("v", earlier), small, Between(random, 1, 3));
      program += "\n";
    }
    absl::StrAppend(&program, "return %v", layers, "\n}\n");
    Compare(
        program, 6, [&](std::string_view name) { return Between(random, 1, name == "n" ? 2 : 24); },
        tally);
  }
  CHECK(tally.runs > 200);
  CHECK(tally.failures > 80);
}

}  // namespace
}  // namespace irtrace::onnx
