// Puts MLIR operations into a debug table.
//
//   TableBuilder table(traces);
//   AddToDebugTable(*module, scope.locations(), table,
//                   [&](mlir::Operation& op, DebugHandle handle) { handles[&op] = handle; });
//   WriteFile("model.table", table.Serialize());

#ifndef IRTRACE_IR_MLIR_DEBUG_TABLE_H_
#define IRTRACE_IR_MLIR_DEBUG_TABLE_H_

#include "irtrace/ir/mlir/internal/walks.h"
#include "irtrace/ir/mlir/locations.h"
#include "irtrace/trace/table/table_builder.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "mlir/IR/Operation.h"

namespace irtrace {

// Gives a handle to `root` and to each operation within it, in the order in which they are printed.
// `locations` and `table` use the same manager.
inline void AddToDebugTable(
    mlir::Operation& root, MlirLocations& locations, TableBuilder& table,
    llvm::function_ref<void(mlir::Operation&, DebugHandle)> on_handle = nullptr) {
  internal::ForEachOperation(root, [&](mlir::Operation& op) {
    const DebugHandle handle =
        table.Add(TableEntry{locations.Import(op.getLoc()), op.getName().getStringRef()});
    if (on_handle) on_handle(op, handle);
  });
}

}  // namespace irtrace

#endif  // IRTRACE_IR_MLIR_DEBUG_TABLE_H_
