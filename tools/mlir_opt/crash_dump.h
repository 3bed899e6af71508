// The dump of a pass that crashed. It holds the input and the pipeline, since the IR that the pass
// left is not safe to print, and keeping a copy of it before each pass would slow every run.

#ifndef IRTRACE_TOOLS_MLIR_OPT_CRASH_DUMP_H_
#define IRTRACE_TOOLS_MLIR_OPT_CRASH_DUMP_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "irtrace/diag/context.h"
#include "irtrace/tools/mlir_opt/job.h"
#include "irtrace/trace/unfinished.h"

namespace irtrace::mlir_opt {

// Has LLVM's signal handler write out the waiting reports. Calling it again does nothing.
void InstallCrashHook();

class CrashDump final : public Unfinished {
 public:
  // While the result lives, a report of a crash in `crashes` gets a dump, with the reports of
  // `earlier` too. All arguments outlive it.
  static std::shared_ptr<CrashDump> Arm(const Job& job, llvm::StringRef input,
                                        const DiagnosticContext& earlier,
                                        const DiagnosticContext& crashes);

  // Call this when the pipeline is complete, and has its other instrumentation.
  void Follow(mlir::PassManager& passes);

  void Finish(Stage stage) override;

 private:
  class Follower;

  CrashDump(const Job& job, llvm::StringRef input, const DiagnosticContext& earlier,
            const DiagnosticContext& crashes)
      : job_(job), input_(input), earlier_(earlier), crashes_(crashes) {}

  // Returns the command that crashes again.
  absl::StatusOr<std::string> WriteReproducer(const Run& run, const std::string& listing) const;

  const Job& job_;
  const llvm::StringRef input_;
  const DiagnosticContext& earlier_;
  const DiagnosticContext& crashes_;
  // Null until there are passes, and when they have gone.
  mlir::PassManager* passes_ = nullptr;
};

}  // namespace irtrace::mlir_opt

#endif  // IRTRACE_TOOLS_MLIR_OPT_CRASH_DUMP_H_
