// Describes and lists the operations that eval frames point at.

#ifndef IRTRACE_IR_MLIR_INTERNAL_OPERATION_HOST_H_
#define IRTRACE_IR_MLIR_INTERNAL_OPERATION_HOST_H_

#include <string>

#include "irtrace/ir/mlir/locations.h"
#include "irtrace/trace/eval_stack.h"
#include "mlir/IR/Operation.h"

namespace irtrace::internal {

// "@main" for a symbol, else the operation's name.
std::string TitleOf(mlir::Operation& op);

// The `activation` of a graph frame.
struct Work {
  // Such as "pass 'cse'". A message leaves out a lone graph that has none.
  std::string title;
};

// The subject of every frame is an mlir::Operation.
class OperationHost final : public EvalHost {
 public:
  explicit OperationHost(MlirLocations& locations) : locations_(locations) {}

  void Describe(const EvalFrame& frame, FrameDescription& out) const override;

  // Lists all of the operation in generic form, which parses again even if it is invalid. Only the
  // innermost graph is listed, because other threads may be changing those around it.
  void List(const EvalFrame& graph, const ListingRequest& request, Listing& out) const override;

 private:
  MlirLocations& locations_;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_IR_MLIR_INTERNAL_OPERATION_HOST_H_
