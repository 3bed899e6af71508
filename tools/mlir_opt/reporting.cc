#include "irtrace/tools/mlir_opt/reporting.h"

#include <string_view>
#include <vector>

#include "irtrace/tools/cli/output_files.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

namespace irtrace::mlir_opt {

void Reporting::UnknownToMlir::Write(const Run& run, const std::string& /*dump_note*/) {
  Run rest = run;
  std::erase_if(rest.reports, [](const auto& each) { return each->rule->id.starts_with("MLR"); });
  next_.Write(rest, "");
}

Reporting::Reporting(const Flags& flags, bool verifies)
    : flags_(flags),
      verifies_(verifies),
      text_{.all_frames = flags.all_frames, .fold_hint = "(--all-frames shows them)"},
      terminal_(text_) {}

absl::Status Reporting::OpenSarif() {
  if (flags_.sarif == "-") {
    sarif_.emplace([](std::string_view bytes) { (llvm::outs() << bytes).flush(); });
  } else if (!flags_.sarif.empty()) {
    if (absl::Status status = sarif_.emplace(flags_.sarif).status(); !status.ok()) {
      sarif_->Close().IgnoreError();
      return status;
    }
    cli::RemoveEarlierOutput(flags_.sarif);
  }
  return absl::OkStatus();
}

absl::Status Reporting::CloseSarif() { return sarif_ ? sarif_->Close() : absl::OkStatus(); }

std::unique_ptr<DiagnosticContext> Reporting::NewContext() {
  if (verifies_) return Make(/*dumps=*/false, beside_mlir_);
  // MLIR's messages would not say where a dump is, so there is one only if the user did.
  if (flags_.mlir_messages) return Make(!flags_.dump.directory.empty(), beside_mlir_);
  return Make(flags_.dump.enabled, terminal_);
}

std::unique_ptr<DiagnosticContext> Reporting::NewContextWithoutDump() {
  return Make(/*dumps=*/false, terminal_);
}

std::unique_ptr<DiagnosticContext> Reporting::Make(bool dumps, Sink& printer) {
  const std::string artifact = flags_.input == "-" ? "<stdin>" : flags_.input;
  auto context = std::make_unique<DiagnosticContext>(ContextOptions{
      .tool = flags_.Tool(),
      .name = artifact == "<stdin>" ? "stdin" : llvm::sys::path::stem(artifact).str(),
      .artifact = artifact,
      .warnings_as_errors = flags_.warnings_as_errors,
      .dump = {.enabled = dumps, .directory = flags_.dump.directory},
      .text = text_,
  });
  context->AddSink(printer);
  if (sarif_) context->AddSink(*sarif_);
  return context;
}

}  // namespace irtrace::mlir_opt
