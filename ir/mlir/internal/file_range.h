// Locations that name a file, in any release of MLIR. Before 20 they are points, and have no end.

#ifndef IRTRACE_IR_MLIR_INTERNAL_FILE_RANGE_H_
#define IRTRACE_IR_MLIR_INTERNAL_FILE_RANGE_H_

#include "irtrace/trace/location.h"
#include "llvm/Config/llvm-config.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace irtrace::internal {

#if LLVM_VERSION_MAJOR >= 20

using FileRange = mlir::FileLineColRange;

inline LineColumn BeginOf(FileRange range) {
  return {range.getStartLine(), range.getStartColumn()};
}
inline LineColumn EndOf(FileRange range) { return {range.getEndLine(), range.getEndColumn()}; }

inline mlir::Location MakeFileRange(mlir::StringAttr file, LineColumn begin, LineColumn end) {
  // MLIR tells a point from an empty range, and its own diagnostics show only a point's line.
  if (begin == end) return mlir::FileLineColLoc::get(file, begin.line, begin.column);
  return FileRange::get(file, begin.line, begin.column, end.line, end.column);
}

#else

using FileRange = mlir::FileLineColLoc;

inline LineColumn BeginOf(FileRange point) { return {point.getLine(), point.getColumn()}; }
inline LineColumn EndOf(FileRange point) { return BeginOf(point); }

inline mlir::Location MakeFileRange(mlir::StringAttr file, LineColumn begin, LineColumn /*end*/) {
  return FileRange::get(file, begin.line, begin.column);
}

#endif

}  // namespace irtrace::internal

#endif  // IRTRACE_IR_MLIR_INTERNAL_FILE_RANGE_H_
