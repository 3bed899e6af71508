// Converts between MLIR's locations and provenance.
//
//   MlirLocations locations(mlir_context, traces);
//   DebugInfo info = locations.Import(op->getLoc());
//   op->setLoc(locations.Export(node->debug_info));
//
// File ranges, names, call sites, fusions and the unknown location come back as they went in. An
// opaque location gives its fallback. MLIR has no place for kinds and modules, nor provenance for a
// fusion's metadata, so those are left behind.
//
// Neither direction recurses, and what is shared is converted once. All methods are thread-safe,
// and the guards that are open on the calling thread play no part.

#ifndef IRTRACE_IR_MLIR_LOCATIONS_H_
#define IRTRACE_IR_MLIR_LOCATIONS_H_

#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "irtrace/ir/mlir/internal/file_range.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/trace_manager.h"
#include "llvm/ADT/DenseMap.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"
#include "mlir/IR/MLIRContext.h"

namespace irtrace {

class MlirLocations {
 public:
  // Both outlive this object. A file has text if it was added to `traces` before it is first
  // imported, or if the manager's loader finds it.
  MlirLocations(mlir::MLIRContext& context, TraceManager& traces)
      : context_(context), traces_(traces) {}

  // Within a call site, a name directly on a file range is the function that the range lies in.
  // Files of installed Python packages are marked as library code.
  DebugInfo Import(mlir::Location location);

  mlir::Location Export(DebugInfo info);

  // The buffer that MLIR's locations call `name` holds the text of `file` from `begin` on. Call
  // this before any of them is imported.
  void MapBuffer(llvm::StringRef name, SourceId file, LineColumn begin = {1, 1});

 private:
  struct Buffer {
    SourceId file = SourceId::kUnknown;
    LineColumn begin{1, 1};
  };

  // These expect the parts to have been converted.
  DebugInfo ImportOne(mlir::Location location);
  DebugInfo ImportFrame(mlir::Location location);
  mlir::Location ExportOne(const ProvenanceStep& step);

  Location ImportRange(internal::FileRange range);
  mlir::Location ExportRange(const Location& at);

  mlir::MLIRContext& context_;
  TraceManager& traces_;

  std::mutex mutex_;
  llvm::DenseMap<mlir::StringAttr, Buffer> buffers_;
  llvm::DenseMap<mlir::Location, DebugInfo> imported_;
  llvm::DenseMap<mlir::Location, DebugInfo> imported_frames_;
  absl::flat_hash_map<DebugInfo, mlir::Location> exported_;
};

}  // namespace irtrace

#endif  // IRTRACE_IR_MLIR_LOCATIONS_H_
