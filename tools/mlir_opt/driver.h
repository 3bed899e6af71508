// Reads an opt tool's input, has each part of it compiled, and writes the outputs.

#ifndef IRTRACE_TOOLS_MLIR_OPT_DRIVER_H_
#define IRTRACE_TOOLS_MLIR_OPT_DRIVER_H_

#include "irtrace/tools/mlir_opt/job.h"
#include "irtrace/tools/mlir_opt/opt_main.h"

namespace irtrace::mlir_opt {

// From the input that the flags name to their output.
MlirOptResult CompileFile(const Job& job);

MlirOptResult CompileBuffer(const Job& job, const llvm::MemoryBuffer& input,
                            llvm::raw_ostream& output);

}  // namespace irtrace::mlir_opt

#endif  // IRTRACE_TOOLS_MLIR_OPT_DRIVER_H_
