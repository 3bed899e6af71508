#include "irtrace/ir/onnx/ops/subgraphs.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/graph.h"

namespace irtrace::onnx {

using ir::Type;
using ir::TypeKind;

void GiveAll(Op& op, const Type* type) {
  for (size_t output = 0; output < op.outputs(); ++output) op.GiveWhole(type, output);
}

bool CanRun(Op& op, size_t count, size_t results, size_t deciding) {
  for (size_t i = 0; i < deciding; ++i) {
    if (op.At(i).is(TypeKind::kError)) return GiveAll(op, op.types().Error()), false;
  }
  for (size_t back = 1; back <= count; ++back) {
    const Type& callee = op.At(op.count() > back ? op.count() - back : SIZE_MAX);
    op.Require(callee.is_function(), kBadAttribute,
               {"needs ", Count{static_cast<int64_t>(count), "subgraph"}});
    // It may be an attribute of the enclosing function.
    if (callee.graph == nullptr) return false;
    op.Require(callee.graph->outputs.size() == results, kWrongArity,
               {"needs ", Count{static_cast<int64_t>(results), "output"}, " from its subgraph ",
                callee.graph->name, ", but that has ", std::ssize(callee.graph->outputs)});
  }
  return !op.failed();
}

Types Unpack(const Type* result, size_t count) {
  if (count != 1 && result->is(TypeKind::kTuple))
    return {result->elements.begin(), result->elements.end()};
  return Types(count, result);
}

const Type* WithAxis(ir::TypePool& types, const Type* item, int64_t axis, const Size& size) {
  const std::optional<int64_t> normal = NormalAxis(axis, std::ssize(item->dims) + 1);
  if (!item->ranked || !normal) return types.WithoutShapes(item);
  Ints dims(item->dims.begin(), item->dims.end());
  dims.insert(dims.begin() + *normal, DimOf(size.expr));
  return types.Tensor(item->dtype, dims);
}

ir::Expr WhenByData(const Op& op, size_t operand) {
  return op.inference().HasSizeTestBehind(operand) ? Undecidable(op.types().exprs()) : 1;
}

Types CallUnder(const Op& op, const Body& body, const ir::Branch& branch) {
  const Type& callee = op.At(op.count() - 1);
  Types results = Unpack(op.inference().Call(&callee, body.arguments, body.sources, branch),
                         callee.graph->outputs.size());
  if (!branch.excuse.empty())
    std::ranges::replace(results, op.types().Error(), op.types().Unknown());
  return results;
}

Types CallOnce(const Op& op, const Body& body) {
  const Type& callee = op.At(op.count() - 1);
  if (body.runs.fails()) {
    const Type* result = op.inference().Try(&callee, body.arguments);
    return Unpack(result != nullptr ? result : op.types().Unknown(), callee.graph->outputs.size());
  }
  ir::Branch branch;
  if (!body.runs.holds()) {
    branch.description = absl::StrCat("in the body of ", NameOf(op.inference().node()));
    branch.by_data = !IsBySizes(body.runs);
    branch.when = branch.by_data ? body.when_by_data : body.runs.truth;
  }
  if (branch.by_data && op.inference().RunsShort(&callee, body.arguments))
    branch.excuse =
        absl::StrCat("this is ", branch.description, ", whose condition may rule this case out");
  return CallUnder(op, body, branch);
}

}  // namespace irtrace::onnx
