#include "irtrace/ir/mlir/internal/unlocated.h"

#include "irtrace/ir/mlir/internal/file_range.h"
#include "irtrace/ir/mlir/internal/walks.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/SymbolTable.h"

namespace irtrace::internal {
namespace {

bool IsOrigin(mlir::Location location) { return llvm::isa<FileRange, mlir::NameLoc>(location); }

bool HasOrigin(mlir::Location location) {
  if (IsOrigin(location)) return true;
  llvm::SmallVector<mlir::Location> pending = {location};
  llvm::SmallDenseSet<mlir::Location, 8> seen;
  while (!pending.empty()) {
    for (const mlir::Location part : PartsOf(pending.pop_back_val())) {
      if (IsOrigin(part)) return true;
      if (seen.insert(part).second) pending.push_back(part);
    }
  }
  return false;
}

bool IsShared(mlir::Operation& op) {
  return op.hasTrait<mlir::OpTrait::ConstantLike>() ||
         (llvm::isa<mlir::SymbolOpInterface>(op) &&
          llvm::all_of(op.getRegions(), [](mlir::Region& region) { return region.empty(); }));
}

}  // namespace

std::vector<mlir::Operation*> FindUnlocated(mlir::Operation& root) {
  std::vector<mlir::Operation*> unlocated;
  ForEachOperation(root, [&](mlir::Operation& op) {
    if (!HasOrigin(op.getLoc())) unlocated.push_back(&op);
  });
  return unlocated;
}

void UnlocatedBaseline::Count(mlir::Operation& root) {
  for (mlir::Operation* op : FindUnlocated(root)) ++before_[op->getName()];
}

void UnlocatedBaseline::Excuse(const std::vector<mlir::Operation*>& unlocated) {
  for (mlir::Operation* op : unlocated) excused_.insert(op->getName());
}

std::vector<mlir::Operation*> UnlocatedBaseline::Blame(
    const std::vector<mlir::Operation*>& unlocated) const {
  llvm::DenseMap<mlir::OperationName, size_t> after;
  for (mlir::Operation* op : unlocated) ++after[op->getName()];
  // Any of the new ones may be what a vanished one was lowered to.
  for (const auto& [name, count] : before_) {
    if (after.lookup(name) < count) return {};
  }
  std::vector<mlir::Operation*> blamed;
  for (mlir::Operation* op : unlocated) {
    // One with a familiar name may be a clone.
    const bool familiar = before_.contains(op->getName()) || excused_.contains(op->getName());
    if (!familiar && !IsShared(*op)) blamed.push_back(op);
  }
  return blamed;
}

}  // namespace irtrace::internal
