// What one run of an opt tool was asked to do.

#ifndef IRTRACE_TOOLS_MLIR_OPT_JOB_H_
#define IRTRACE_TOOLS_MLIR_OPT_JOB_H_

#include "irtrace/tools/mlir_opt/flags.h"
#include "irtrace/tools/mlir_opt/opt_main.h"
#include "llvm/Config/llvm-config.h"

namespace irtrace::mlir_opt {

struct Job {
  // Whether MLIR prints the diagnostics, or checks them against the input's comments.
  bool MlirHandlesDiagnostics() const {
    return flags.mlir_messages || config.shouldVerifyDiagnostics();
  }

  const Flags& flags;
  const mlir::DialectRegistry& dialects;
  const mlir::MlirOptMainConfig& config;
};

inline bool VerifiesInput([[maybe_unused]] const mlir::MlirOptMainConfig& config) {
#if LLVM_VERSION_MAJOR >= 20
  return config.shouldVerifyOnParsing();
#else
  return true;
#endif
}

}  // namespace irtrace::mlir_opt

#endif  // IRTRACE_TOOLS_MLIR_OPT_JOB_H_
