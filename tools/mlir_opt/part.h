// Parses, transforms and prints one part of the input, as MLIR's configuration says. Each part is a
// compilation of its own, with its own dump.

#ifndef IRTRACE_TOOLS_MLIR_OPT_PART_H_
#define IRTRACE_TOOLS_MLIR_OPT_PART_H_

#include <memory>

#include "irtrace/ir/mlir/thread_pool.h"
#include "irtrace/tools/mlir_opt/job.h"
#include "irtrace/tools/mlir_opt/reporting.h"
#include "irtrace/trace/table/table_builder.h"
#include "irtrace/trace/trace_manager.h"
#include "llvm/Support/MemoryBuffer.h"

namespace irtrace::mlir_opt {

struct SharedByParts {
  explicit SharedByParts(const Job& job) : job(job) {}

  const Job& job;
  Reporting reporting{job.flags, job.config.shouldVerifyDiagnostics()};
  TraceManager traces;
  TableBuilder table{traces};
  MlirThreadPool workers{job.flags.jobs};
};

struct Part {
  std::unique_ptr<llvm::MemoryBuffer> text;
  // Where the text lies in the input.
  SourceId file;
  LineColumn begin;
};

MlirOptResult::Exit CompilePart(SharedByParts& shared, Part part, llvm::raw_ostream& output);

}  // namespace irtrace::mlir_opt

#endif  // IRTRACE_TOOLS_MLIR_OPT_PART_H_
