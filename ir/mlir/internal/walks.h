// Walks over MLIR's nested structures that, unlike MLIR's own, do not recurse.

#ifndef IRTRACE_IR_MLIR_INTERNAL_WALKS_H_
#define IRTRACE_IR_MLIR_INTERNAL_WALKS_H_

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/Location.h"
#include "mlir/IR/Operation.h"

namespace irtrace::internal {

// Visits `root` and all within it, in the order in which they are printed.
template <typename Visit>
void ForEachOperation(mlir::Operation& root, Visit visit) {
  llvm::SmallVector<mlir::Operation*> pending = {&root};
  while (!pending.empty()) {
    mlir::Operation* op = pending.pop_back_val();
    visit(*op);
    // The root's neighbours may belong to other threads.
    if (mlir::Operation* next = op == &root ? nullptr : op->getNextNode()) pending.push_back(next);
    for (mlir::Region& region : llvm::reverse(op->getRegions())) {
      for (mlir::Block& block : llvm::reverse(region)) {
        if (!block.empty()) pending.push_back(&block.front());
      }
    }
  }
}

// The locations that `location` is made of.
inline llvm::SmallVector<mlir::Location, 2> PartsOf(mlir::Location location) {
  if (auto call = llvm::dyn_cast<mlir::CallSiteLoc>(location)) {
    return {call.getCallee(), call.getCaller()};
  }
  if (auto fused = llvm::dyn_cast<mlir::FusedLoc>(location)) {
    return llvm::to_vector<2>(fused.getLocations());
  }
  if (auto named = llvm::dyn_cast<mlir::NameLoc>(location)) return {named.getChildLoc()};
  if (auto opaque = llvm::dyn_cast<mlir::OpaqueLoc>(location)) {
    return {opaque.getFallbackLocation()};
  }
  return {};
}

}  // namespace irtrace::internal

#endif  // IRTRACE_IR_MLIR_INTERNAL_WALKS_H_
