// For operators that call subgraphs, which they take as their last operands.

#ifndef IRTRACE_IR_ONNX_OPS_SUBGRAPHS_H_
#define IRTRACE_IR_ONNX_OPS_SUBGRAPHS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {

using Types = std::vector<const ir::Type*>;

void GiveAll(Op& op, const ir::Type* type);

// Whether the last `count` operands are graphs that each give `results` values, and the first
// `deciding` have not failed. If not, the results are given.
bool CanRun(Op& op, size_t count, size_t results, size_t deciding);

// The `count` results of a call. A failure or an unknown result stands for each.
Types Unpack(const ir::Type* result, size_t count);

const ir::Type* WithAxis(ir::TypePool& types, const ir::Type* item, int64_t axis, const Size& size);

// Whether it depends on the model's open sizes, and on nothing else.
inline bool IsBySizes(const Claim& claim) {
  return claim.truth.symbolic() && claim.truth->fresh == 0;
}

// The sizes at which a call may be made that an operand decides on by data: all, unless it tests
// sizes too.
ir::Expr WhenByData(const Op& op, size_t operand);

// One call of an operator's only subgraph.
struct Body {
  Types arguments;
  std::vector<const ir::Node*> sources;
  // Whether the call is made.
  Claim runs = true;
  // The sizes at which it may be, if data has a say in that.
  ir::Expr when_by_data = 1;
};

// A result is unknown if the branch excuses its fault.
Types CallUnder(const Op& op, const Body& body, const ir::Branch& branch);

// Nothing is reported of a call that is never made.
Types CallOnce(const Op& op, const Body& body);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_SUBGRAPHS_H_
