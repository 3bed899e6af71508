// Decides which operations without a location are the fault of a pass.
//
// MLIR passes rebuild operations freely and the allocator reuses their addresses, so an operation
// cannot be followed through a pass as LocationAudit needs. Operations are counted by name instead.

#ifndef IRTRACE_IR_MLIR_INTERNAL_UNLOCATED_H_
#define IRTRACE_IR_MLIR_INTERNAL_UNLOCATED_H_

#include <cstddef>
#include <vector>

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "mlir/IR/Operation.h"

namespace irtrace::internal {

// The operations in `root` whose locations hold neither a file nor a name, in order.
std::vector<mlir::Operation*> FindUnlocated(mlir::Operation& root);

class UnlocatedBaseline {
 public:
  // Call this before the pass.
  void Count(mlir::Operation& root);

  // A nested pass left these, and has answered for them.
  void Excuse(const std::vector<mlir::Operation*>& unlocated);

  // Those of `unlocated` that cannot have inherited their lack of a location, apart from constants
  // and declarations, which MLIR shares between places and so leaves without one on purpose.
  std::vector<mlir::Operation*> Blame(const std::vector<mlir::Operation*>& unlocated) const;

 private:
  llvm::DenseMap<mlir::OperationName, size_t> before_;
  llvm::DenseSet<mlir::OperationName> excused_;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_IR_MLIR_INTERNAL_UNLOCATED_H_
