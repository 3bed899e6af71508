#include "dialect.h"

#include "units_dialect.cc.inc"

#define GET_OP_CLASSES
#include "units_ops.cc.inc"

namespace units {

void UnitsDialect::initialize() { addOperations<AddOp, MeasureOp>(); }

mlir::LogicalResult MeasureOp::verify() {
  if (getUnit().empty()) return emitOpError("needs a unit");
  return mlir::success();
}

}  // namespace units
