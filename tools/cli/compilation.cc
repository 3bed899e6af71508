#include "irtrace/tools/cli/compilation.h"

#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/scopes.h"
#include "irtrace/ir/analyzer.h"
#include "irtrace/ir/onnx/advice.h"
#include "irtrace/ir/onnx/dialect.h"
#include "irtrace/ir/onnx/importer.h"
#include "irtrace/ir/rules.h"
#include "irtrace/ir/source_search.h"
#include "irtrace/ir/text/parser.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::cli {

Compilation::Compilation(std::string path, const CompileOptions& options,
                         std::optional<std::string_view> text)
    : path_(std::move(path)), module_(onnx::OnnxDialect()) {
  ContextOptions context = options.context;
  context.version = kVersion;
  context.name = std::filesystem::path(path_).stem();
  context.artifact = path_;
  context_ = std::make_unique<DiagnosticContext>(std::move(context));
  traces_.SetSourceLoader(ir::SearchForSources(ir::FolderOf(path_), options.path_map));

  const TraceGuard active(traces_);
  const DiagnosticScope current(*context_);
  if (text) {
    Compile(*text, options);
  } else if (const absl::StatusOr<FileBytes> file = FileBytes::Open(path_); file.ok()) {
    Compile(file->view(), options);
  } else {
    Refuse([&] { return Diagnostic(kUnreadableInput, file.status().message()); });
  }
}

template <typename MakeDiagnostic>
void Compilation::Refuse(MakeDiagnostic make) {
  refused_ = true;
  // There is nothing to dump of an input that was never understood.
  ContextOptions options = context_->options();
  options.dump.enabled = false;
  context_->Clear();
  context_ = std::make_unique<DiagnosticContext>(std::move(options));
  const DiagnosticScope current(*context_);
  make().Emit();
}

void Compilation::Refuse(std::string_view why) {
  Refuse([&] {
    return Diagnostic(kUnreadableInput, absl::StrCat("cannot check ", path_, ": ", why));
  });
}

void Compilation::Compile(std::string_view bytes, const CompileOptions& options) {
  onnx::ImportedModel imported{.has_stacks = true};
  if (absl::EndsWithIgnoreCase(path_, ".ir") && !bytes.empty()) {
    const SourceId file = traces_.AddSource(path_, std::string(bytes));
    if (const std::optional<ir::SyntaxError> error = ir::Parse(file, traces_, module_)) {
      return Refuse([&] {
        return std::move(Diagnostic(ir::kSyntaxError, error->message)
                             .At(Location(file, error->begin, error->end)));
      });
    }
  } else if (const absl::Status status = onnx::Import(path_, bytes, traces_, module_, imported);
             !status.ok()) {
    return Refuse(status.message());
  }

  const absl::StatusOr<std::vector<ir::ReshapedInput>> reshaped =
      SetInputShapes(module_, options.input_shapes);
  if (!reshaped.ok()) return Refuse(reshaped.status().message());
  RunPasses(module_, traces_, options.passes);
  analysis_ = Analyze(
      module_,
      {.explain = [&](Diagnostic& diagnostic, ir::Value failed, std::span<const ir::Trail> trails) {
        onnx::Advise(imported, *reshaped, module_.types(), diagnostic, failed, trails);
      }});
}

int Compilation::exit_code() const {
  if (refused_) return kExitUnusable;
  return context_->count(Level::kError) > 0 ? kExitErrors : kExitOk;
}

}  // namespace irtrace::cli
