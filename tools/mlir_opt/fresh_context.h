// Contexts that are ready to read a job's input, and the check that IR can be read into one again.

#ifndef IRTRACE_TOOLS_MLIR_OPT_FRESH_CONTEXT_H_
#define IRTRACE_TOOLS_MLIR_OPT_FRESH_CONTEXT_H_

#include <memory>

#include "irtrace/tools/mlir_opt/job.h"
#include "mlir/IR/MLIRContext.h"

namespace irtrace::mlir_opt {

// Has no threads. Null if the dialects of --irdl-file cannot be loaded, and MLIR has printed why.
std::unique_ptr<mlir::MLIRContext> FreshContext(const Job& job,
                                                const mlir::DialectRegistry& dialects);

// --verify-roundtrip: emits an error unless `op` is the same when it is read back from its text and
// from its bytecode.
mlir::LogicalResult VerifyRoundTrip(const Job& job, mlir::Operation& op);

}  // namespace irtrace::mlir_opt

#endif  // IRTRACE_TOOLS_MLIR_OPT_FRESH_CONTEXT_H_
