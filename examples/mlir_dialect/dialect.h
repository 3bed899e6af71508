// The units dialect. Its operations are defined in units.td.

#ifndef UNITS_DIALECT_H_
#define UNITS_DIALECT_H_

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "units_dialect.h.inc"

#define GET_OP_CLASSES
#include "units_ops.h.inc"

#endif  // UNITS_DIALECT_H_
