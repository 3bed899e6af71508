// Where the reports of a run go: the terminal, the SARIF log and dumps.

#ifndef IRTRACE_TOOLS_MLIR_OPT_REPORTING_H_
#define IRTRACE_TOOLS_MLIR_OPT_REPORTING_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "irtrace/diag/context.h"
#include "irtrace/diag/sarif/sarif_sink.h"
#include "irtrace/diag/text_sink.h"
#include "irtrace/tools/mlir_opt/flags.h"

namespace irtrace::mlir_opt {

class Reporting {
 public:
  // If MLIR `verifies` the diagnostics, they may all be expected, and so leave no dump.
  Reporting(const Flags& flags, bool verifies);

  absl::Status OpenSarif();
  absl::Status CloseSarif();

  // For one compilation. It does not print what MLIR does.
  std::unique_ptr<DiagnosticContext> NewContext();

  // Prints every report, and leaves no dump.
  std::unique_ptr<DiagnosticContext> NewContextWithoutDump();

 private:
  // Passes on what a pass reports through Diagnostic, of which MLIR knows nothing.
  class UnknownToMlir final : public Sink {
   public:
    explicit UnknownToMlir(Sink& next) : next_(next) {}
    void Write(const Run& run, const std::string& dump_note) override;

   private:
    Sink& next_;
  };

  std::unique_ptr<DiagnosticContext> Make(bool dumps, Sink& printer);

  const Flags& flags_;
  const bool verifies_;
  const TextOptions text_;
  TextSink terminal_;
  UnknownToMlir beside_mlir_{terminal_};
  std::optional<SarifSink> sarif_;
};

}  // namespace irtrace::mlir_opt

#endif  // IRTRACE_TOOLS_MLIR_OPT_REPORTING_H_
