#include "irtrace/ir/driver/compilation.h"

#include <filesystem>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/scopes.h"
#include "irtrace/ir/analysis/analyzer.h"
#include "irtrace/ir/driver/advice.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/ir/onnx/import/importer.h"
#include "irtrace/ir/onnx/ops/dialect.h"
#include "irtrace/ir/text/model_format.h"
#include "irtrace/ir/text/parser.h"
#include "irtrace/ir/text/reproducer.h"
#include "irtrace/ir/text/source_search.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/text.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::ir {

namespace {

namespace fs = std::filesystem;

// A report's relative paths start from its source root, and ours from the working directory.
std::string ForReports(const std::string& path, const std::string& source_root) {
  std::error_code error;
  if (source_root.empty() || path == kPipedModel || fs::equivalent(source_root, ".", error))
    return path;
  return fs::absolute(path, error).lexically_normal();
}

}  // namespace

Compilation::Compilation(const std::string& path, const CompileOptions& options,
                         std::optional<std::string_view> text)
    : path_(ForReports(path, options.context.source_root)), module_(onnx::OnnxDialect()) {
  Prepare(options);
  const TraceGuard active(traces_);
  const DiagnosticScope current(*context_);
  if (text) {
    Compile(*text, options);
  } else if (const absl::StatusOr<FileBytes> file = FileBytes::Open(path_); file.ok()) {
    Compile(file->view(), options);
  } else {
    Refuse([&] { return Diagnostic(kUnreadableInput, Printable(file.status().message())); });
  }
}

Compilation::Compilation(const std::string& path, const CompileOptions& options,
                         const absl::Status& failure)
    : path_(ForReports(path, options.context.source_root)), module_(onnx::OnnxDialect()) {
  Prepare(options);
  Refuse(failure.message());
}

void Compilation::Collector::Write(const Run& more, const std::string& /*dump_note*/) {
  reports.insert(reports.end(), more.reports.begin(), more.reports.end());
}

Run Compilation::Finish() {
  const ContextOptions options = context_->options();
  context_.reset();
  return {options.tool, options.version, options.category, options.source_root,
          std::move(collector_.reports)};
}

void Compilation::Prepare(const CompileOptions& options) {
  ContextOptions context = options.context;
  context.name = path_ == kPipedModel ? "stdin" : fs::path(path_).stem();
  context.artifact = path_;
  context_ = std::make_unique<DiagnosticContext>(std::move(context));
  context_->AddSink(collector_);
  for (const auto& [id, level] : options.levels) {
    // An id is a valid pattern.
    (level == Level::kNone ? context_->Suppress(id) : context_->SetLevel(id, level)).IgnoreError();
  }
  std::vector<std::string> folders = {FolderOf(path_)};
  if (!options.lines_from.empty()) folders.push_back(FolderOf(options.lines_from));
  traces_.SetSourceLoader(
      [search = SearchForSources(std::move(folders), options.path_map, &imported_.frames),
       root = options.context.source_root](const SourceFile& file) {
        std::optional<LoadedSource> found = search(file);
        if (found) found->path = ForReports(found->path, root);
        return found;
      });
}

template <typename MakeDiagnostic>
void Compilation::Refuse(MakeDiagnostic make) {
  refused_ = true;
  // There is nothing to dump of an input that was never understood.
  ContextOptions options = context_->options();
  options.dump.enabled = false;
  context_->Clear();
  context_ = std::make_unique<DiagnosticContext>(std::move(options));
  collector_.reports.clear();
  context_->AddSink(collector_);
  const DiagnosticScope current(*context_);
  make().Emit();
}

void Compilation::Refuse(std::string_view why) {
  Refuse([&] {
    return Diagnostic(kUnreadableInput, Printable(absl::StrCat("cannot check ", path_, ": ", why)));
  });
}

absl::Status Compilation::ImportOnnx(std::string_view bytes, const CompileOptions& options) {
  if (options.lines_from.empty())
    return onnx::Import({path_, bytes}, nullptr, traces_, module_, imported_);
  const absl::StatusOr<FileBytes> file = FileBytes::Open(options.lines_from);
  if (!file.ok()) return file.status();
  const onnx::ModelFile original{options.lines_from, file->view()};
  return onnx::Import({path_, bytes}, &original, traces_, module_, imported_);
}

void Compilation::Compile(std::string_view bytes, const CompileOptions& options) {
  if (FormatOf(path_, bytes) == ModelFormat::kIr) {
    imported_.has_stacks = true;
    const SourceId file = traces_.AddSource(path_, std::string(bytes));
    if (const std::optional<SyntaxError> error = Parse(file, traces_, module_)) {
      return Refuse([&] {
        return std::move(Diagnostic(kSyntaxError, Printable(error->message))
                             .At(Location(file, error->begin, error->end)));
      });
    }
  } else if (const absl::Status status = ImportOnnx(bytes, options); !status.ok()) {
    return Refuse(status.message());
  }

  const absl::StatusOr<std::vector<ReshapedInput>> reshaped =
      SetInputShapes(module_, options.input_shapes);
  if (!reshaped.ok()) return Refuse(reshaped.status().message());
  RunPasses(module_, traces_, options.passes);
  analysis_ = Analyze(
      module_,
      {.explain =
           [&](Diagnostic& diagnostic, Value failed, std::span<const Trail> trails) {
             onnx::Advise(imported_, *reshaped, module_.types(), diagnostic, failed, trails);
           },
       .list =
           [&](const Analysis& analysis, std::vector<Value> stack, size_t max_nodes) {
             return std::bind_front(
                 &Reproducer::List,
                 std::make_shared<Reproducer>(module_, analysis, std::move(stack), max_nodes));
           }});
}

}  // namespace irtrace::ir
