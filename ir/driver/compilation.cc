#include "irtrace/ir/driver/compilation.h"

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

namespace irtrace::ir {

namespace {

namespace fs = std::filesystem;

// A report's relative paths start from its source root, and ours from the working directory.
std::string ForReports(const std::string& path, const std::string& source_root) {
  std::error_code error;
  if (source_root.empty() || fs::equivalent(source_root, ".", error)) return path;
  return fs::absolute(path, error).lexically_normal();
}

}  // namespace

Compilation::Compilation(const std::string& path, const CompileOptions& options,
                         std::optional<std::string_view> text)
    : path_(ForReports(path, options.context.source_root)), module_(onnx::OnnxDialect()) {
  ContextOptions context = options.context;
  context.name = fs::path(path_).stem();
  context.artifact = path_;
  context_ = std::make_unique<DiagnosticContext>(std::move(context));
  traces_.SetSourceLoader([search = SearchForSources(FolderOf(path_), options.path_map),
                           root = options.context.source_root](const SourceFile& file) {
    std::optional<LoadedSource> found = search(file);
    if (found) found->path = ForReports(found->path, root);
    return found;
  });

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
    if (const std::optional<SyntaxError> error = Parse(file, traces_, module_)) {
      return Refuse([&] {
        return std::move(
            Diagnostic(kSyntaxError, error->message).At(Location(file, error->begin, error->end)));
      });
    }
  } else if (const absl::Status status = onnx::Import(path_, bytes, traces_, module_, imported);
             !status.ok()) {
    return Refuse(status.message());
  }

  const absl::StatusOr<std::vector<ReshapedInput>> reshaped =
      SetInputShapes(module_, options.input_shapes);
  if (!reshaped.ok()) return Refuse(reshaped.status().message());
  RunPasses(module_, traces_, options.passes);
  analysis_ =
      Analyze(module_,
              {.explain = [&](Diagnostic& diagnostic, Value failed, std::span<const Trail> trails) {
                onnx::Advise(imported, *reshaped, module_.types(), diagnostic, failed, trails);
              }});
}

}  // namespace irtrace::ir
