#include "irtrace/ir/driver/compilation.h"

#include <filesystem>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/scopes.h"
#include "irtrace/ir/analysis/analyzer.h"
#include "irtrace/ir/driver/advice.h"
#include "irtrace/ir/driver/size_advice.h"
#include "irtrace/ir/driver/witnesses.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/ir/onnx/import/importer.h"
#include "irtrace/ir/onnx/ops/dialect.h"
#include "irtrace/ir/onnx/ops/runtime_support.h"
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
    : path_(ForReports(path, options.context.source_root)),
      module_(onnx::OnnxDialect(options.for_onnxruntime)) {
  Prepare(options);
  const TraceGuard active(traces_);
  const DiagnosticScope current(*context_);
  if (text) {
    Compile({path_, *text}, options);
  } else if (const absl::StatusOr<FileBytes> file = FileBytes::Open(path_); file.ok()) {
    Compile({path_, file->view(), &*file}, options);
  } else {
    Refuse([&] { return Diagnostic(kUnreadableInput, Printable(file.status().message())); });
  }
}

Compilation::Compilation(const std::string& path, const CompileOptions& options,
                         const absl::Status& failure)
    : path_(ForReports(path, options.context.source_root)),
      module_(onnx::OnnxDialect(options.for_onnxruntime)) {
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

absl::Status Compilation::ImportOnnx(const onnx::ModelFile& model, const CompileOptions& options) {
  if (options.lines_from.empty()) return onnx::Import(model, nullptr, traces_, module_, imported_);
  const absl::StatusOr<FileBytes> file = FileBytes::Open(options.lines_from);
  if (!file.ok()) return file.status();
  const onnx::ModelFile original{options.lines_from, file->view()};
  return onnx::Import(model, &original, traces_, module_, imported_);
}

bool Compilation::Read(const onnx::ModelFile& model, const CompileOptions& options) {
  if (FormatOf(path_, model.bytes) == ModelFormat::kIr) {
    imported_.has_stacks = true;
    const SourceId file = traces_.AddSource(path_, std::string(model.bytes));
    if (const std::optional<SyntaxError> error = Parse(file, traces_, module_)) {
      Refuse([&] {
        return std::move(Diagnostic(kSyntaxError, Printable(error->message))
                             .At(Location(file, error->begin, error->end)));
      });
    }
  } else if (const absl::Status status = ImportOnnx(model, options); status.ok()) {
    NameUnknownDims(module_);
  } else {
    Refuse(status.message());
  }
  return !refused_;
}

absl::StatusOr<std::vector<SymbolRange>> Compilation::BindDims(std::span<const DimRange> dims) {
  Assignment sizes;
  std::vector<SymbolRange> ranges;
  for (const DimRange& dim : dims) {
    const absl::StatusOr<Expr> symbol = FindInputSymbol(module_, dim.name);
    if (!symbol.ok()) return symbol.status();
    if (dim.first == dim.last) {
      sizes.emplace_back(*symbol, dim.first);
    } else {
      ranges.push_back({*symbol, dim.first, dim.last, dim.step});
    }
  }
  if (!sizes.empty()) BindSizes(module_, sizes);
  return ranges;
}

AnalysisOptions Compilation::OptionsFor(std::span<const ReshapedInput> reshaped) {
  AnalysisOptions options;
  for (const ReshapedInput& input : reshaped) {
    if (input.contradicts && input.declared->dims.size() != input.given->dims.size())
      options.suspects.push_back(input.parameter);
  }
  options.explain = [this, reshaped](Diagnostic& diagnostic, Value failed,
                                     std::span<const Trail> trails) {
    onnx::Advise(imported_, reshaped, module_.types(), diagnostic, failed, trails);
  };
  options.list = [this](const Analysis& analysis, std::vector<Value> stack, size_t max_nodes) {
    return std::bind_front(&Reproducer::List, std::make_shared<Reproducer>(
                                                  module_, analysis, std::move(stack), max_nodes));
  };
  return options;
}

void Compilation::CheckOpenSizes(const AnalysisOptions& analysis,
                                 std::span<const SymbolRange> ranges, bool warn_of_frozen,
                                 const std::function<void(Diagnostic&)>& advise) {
  Contract& contract = contract_.emplace(analysis_, SymbolsOfInputs(module_));
  Witnesses witnesses(module_, analysis, contract);
  if (contract.example().impossible()) {
    witnesses.ReportNoSizeRuns(advise);
  } else if (!ranges.empty()) {
    witnesses.ReportRanges(ranges);
  }
  if (warn_of_frozen && context_->count(Level::kError) == 0) witnesses.ReportFrozenSymbols();
  doubts_ = witnesses.doubts();
  if (contract.example().status == Solution::Status::kUnknown)
    doubts_.emplace_back("whether any size meets the conditions");
}

void Compilation::Compile(const onnx::ModelFile& model, const CompileOptions& options) {
  if (!Read(model, options)) return;
  if (options.for_onnxruntime) {
    for (const Fault& fault : onnx::CheckVersions(imported_.ir_version, module_.opsets()))
      Diagnostic(*fault.rule, fault.message).AddHelp(fault.help).Emit();
  }
  SavedTypes declared;
  for (Node* input : module_.main().parameters) {
    if (input->type != nullptr) declared.emplace_back(input, input->type);
  }
  const absl::StatusOr<std::vector<ReshapedInput>> reshaped =
      SetInputs(module_, options.inputs, imported_.defaults);
  if (!reshaped.ok()) return Refuse(reshaped.status().message());
  const absl::StatusOr<std::vector<SymbolRange>> ranges = BindDims(options.inputs.dims);
  if (!ranges.ok()) return Refuse(ranges.status().message());
  RunPasses(module_, traces_, options.passes);

  const AnalysisOptions plain = OptionsFor(*reshaped);
  AnalysisOptions advised = plain;
  // Passes may have replaced the inputs' nodes.
  bool advises = options.passes.empty() && plain.suspects.empty();
  advised.amend = [&](Diagnostic& diagnostic) {
    if (diagnostic.WillBeError() && std::exchange(advises, false))
      AdviseOnSizes(diagnostic, module_, declared);
  };
  analysis_ = Analyze(module_, advised);
  if (!analysis_.failed) {
    const bool sized =
        !options.inputs.shapes.empty() || options.inputs.dims.size() > ranges->size();
    CheckOpenSizes(plain, *ranges, options.warn_of_frozen_dims, sized ? advised.amend : nullptr);
  }
  ReportRefusedInputs(module_.types(), *reshaped,
                      !analysis_.failed && context_->count(Level::kError) == 0);
}

std::vector<std::pair<std::string_view, const Type*>> Compilation::Outputs() {
  std::vector<std::pair<std::string_view, const Type*>> outputs;
  for (const Node* output : module_.main().outputs) {
    if (output == nullptr) continue;
    const Type* type = analysis_.storage.front().TypeOf(output);
    if (type != nullptr && contract_)
      type = module_.types().Map(type, [&](Expr expr) { return contract_->Simplify(expr); });
    outputs.emplace_back(output->name, type);
  }
  return outputs;
}

}  // namespace irtrace::ir
