#include "irtrace/tools/mlir_opt/driver.h"

#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "irtrace/diag/diag.h"
#include "irtrace/ir/mlir/debug_table.h"
#include "irtrace/ir/mlir/scope.h"
#include "irtrace/ir/text/source_search.h"
#include "irtrace/tools/cli/output_files.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/table_builder.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ThreadPool.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Support/ToolUtilities.h"

namespace irtrace {
namespace {

ContextOptions ContextOptionsOf(const MlirOptOptions& options) {
  const bool piped = options.input == "-";
  return {
      .tool = "irtrace-mlir-opt",
      .name = piped ? "stdin" : std::filesystem::path(options.input).stem().string(),
      .artifact = piped ? "<stdin>" : options.input,
      .warnings_as_errors = options.warnings_as_errors,
      .dump = options.dump,
      .text = {.all_frames = options.all_frames, .fold_hint = "(--all-frames shows them)"},
  };
}

absl::Status MayWriteOutputs(const MlirOptOptions& options) {
  const std::array<std::tuple<const char*, std::string, cli::OutputKind>, 3> outputs = {{
      {"-o", options.output, cli::OutputKind::kMlir},
      {"--sarif", options.sarif, cli::OutputKind::kSarif},
      {"--debug-table", options.debug_table, cli::OutputKind::kDebugTable},
  }};
  std::map<std::filesystem::path, const char*> taken;
  for (const auto& [option, path, kind] : outputs) {
    if (absl::Status status = cli::MayWrite(path, kind, {&options.input, 1}); !status.ok())
      return status;
    std::error_code error;
    if (path.empty() || (path != "-" && std::filesystem::is_other(path, error))) continue;
    const auto [other, is_new] = taken.emplace(
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error), option);
    if (is_new) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        other->second, " and ", option, " would both write to ", path == "-" ? "stdout" : path));
  }
  return absl::OkStatus();
}

// Gives each part of a split file the lines and columns that it has in the whole.
class Indenter {
 public:
  explicit Indenter(std::string_view marker) : marker_(marker) {}

  std::unique_ptr<llvm::MemoryBuffer> Next(std::unique_ptr<llvm::MemoryBuffer> part,
                                           llvm::StringRef file_name) {
    if (marker_.empty()) return part;
    std::string text(lines_, '\n');
    text.append(columns_, ' ').append(part->getBuffer());
    Advance(part->getBuffer());
    Advance(marker_);
    return llvm::MemoryBuffer::getMemBufferCopy(text, file_name);
  }

 private:
  void Advance(llvm::StringRef text) {
    const size_t newlines = text.count('\n');
    lines_ += newlines;
    columns_ = newlines == 0 ? columns_ + text.size() : text.size() - text.rfind('\n') - 1;
  }

  const std::string_view marker_;
  size_t lines_ = 0;
  size_t columns_ = 0;
};

class Driver {
 public:
  Driver(const MlirOptOptions& options, const mlir::DialectRegistry& dialects,
         const mlir::PassPipelineCLParser& pipeline)
      : options_(options),
        dialects_(dialects),
        pipeline_(pipeline),
        context_options_(ContextOptionsOf(options)),
        terminal_(context_options_.text),
        table_(traces_),
        workers_(llvm::hardware_concurrency(options.jobs)) {
    traces_.SetSourceLoader(ir::SearchForSources({ir::FolderOf(options.input)}, options.path_map));
  }

  MlirOptExit Run() {
    if (!Check(MayWriteOutputs(options_))) return MlirOptExit::kBadUsage;
    if (options_.sarif == "-") {
      sarif_.emplace([](std::string_view bytes) { llvm::outs() << bytes; });
    } else if (!options_.sarif.empty()) {
      if (!Check(sarif_.emplace(options_.sarif).status())) {
        sarif_->Close().IgnoreError();
        return MlirOptExit::kBadUsage;
      }
      cli::RemoveEarlierOutput(options_.sarif);
    }
    const MlirOptExit exit = CompileFile();
    return !sarif_ || (Check(sarif_->Close()) && Check(FlushStandardOutput()))
               ? exit
               : MlirOptExit::kBadUsage;
  }

 private:
  static bool Check(const absl::Status& status) {
    if (!status.ok()) llvm::errs() << "irtrace-mlir-opt: " << status.message() << "\n";
    return status.ok();
  }

  void AddSinks(DiagnosticContext& diagnostics) {
    diagnostics.AddSink(terminal_);
    if (sarif_) diagnostics.AddSink(*sarif_);
  }

  MlirOptExit Refuse(std::string_view cause) {
    ContextOptions options = context_options_;
    options.dump.enabled = false;
    DiagnosticContext diagnostics(std::move(options));
    AddSinks(diagnostics);
    const DiagnosticScope current(diagnostics);
    Diagnostic(kUnreadableInput, cause).Emit();
    return MlirOptExit::kBadUsage;
  }

  absl::Status AddPasses(mlir::PassManager& passes) const {
    std::string errors;
    const auto on_error = [&](const llvm::Twine& error) {
      absl::StrAppend(&errors, "\n", absl::StripAsciiWhitespace(error.str()));
      return mlir::failure();
    };
    if (mlir::succeeded(mlir::applyPassManagerCLOptions(passes)) &&
        mlir::succeeded(pipeline_.addToPipeline(passes, on_error))) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(absl::StrCat("cannot build the pass pipeline", errors));
  }

  static mlir::PassManager NewPassManager(mlir::MLIRContext& context) {
    return mlir::PassManager::on<mlir::ModuleOp>(&context, mlir::PassManager::Nesting::Implicit);
  }

  MlirOptExit CompileFile() {
    {
      mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
      mlir::PassManager passes = NewPassManager(context);
      if (!Check(AddPasses(passes))) return MlirOptExit::kBadUsage;
    }
    std::string error;
    std::unique_ptr<llvm::MemoryBuffer> file = mlir::openInputFile(options_.input, &error);
    if (file == nullptr) return Refuse(error);
    const std::string name = file->getBufferIdentifier().str();
    if (!mlir::isBytecode(*file)) traces_.AddSource(name, file->getBuffer().str());

    std::string text;
    llvm::raw_string_ostream for_file(text);
    const bool to_file = options_.output != "-";
    Indenter indenter(options_.split_marker);
    const mlir::LogicalResult result = mlir::splitAndProcessBuffer(
        std::move(file),
        [&](std::unique_ptr<llvm::MemoryBuffer> part, llvm::raw_ostream& out) {
          return CompilePart(indenter.Next(std::move(part), name), out);
        },
        to_file ? static_cast<llvm::raw_ostream&>(for_file) : llvm::outs(), options_.split_marker,
        options_.split_marker);

    if (!Check(FlushStandardOutput())) return MlirOptExit::kBadUsage;
    if (mlir::failed(result)) return MlirOptExit::kErrors;
    const bool written =
        (!to_file || Check(WriteFile(options_.output, text))) && Check(WriteTable());
    return written ? MlirOptExit::kSuccess : MlirOptExit::kBadUsage;
  }

  absl::Status WriteTable() const {
    if (options_.debug_table.empty()) return absl::OkStatus();
    if (options_.debug_table != "-") return WriteFile(options_.debug_table, table_.Serialize());
    llvm::outs() << table_.Serialize();
    return FlushStandardOutput();
  }

  static absl::Status FlushStandardOutput() {
    llvm::outs().flush();
    const std::error_code error = llvm::outs().error();
    // LLVM aborts at exit on an error that is still set.
    llvm::outs().clear_error();
    return error ? absl::UnknownError("cannot write to standard output: " + error.message())
                 : absl::OkStatus();
  }

  // Each part is a compilation of its own, with its own dump.
  mlir::LogicalResult CompilePart(std::unique_ptr<llvm::MemoryBuffer> part,
                                  llvm::raw_ostream& out) {
    DiagnosticContext diagnostics(context_options_);
    AddSinks(diagnostics);
    mlir::MLIRContext context(dialects_, mlir::MLIRContext::Threading::DISABLED);
    context.allowUnregisteredDialects(options_.allow_unregistered_dialects);
    MlirScope scope(context, traces_, diagnostics, {.audit = options_.audit});

    const auto source = std::make_shared<llvm::SourceMgr>();
    source->AddNewSourceBuffer(std::move(part), llvm::SMLoc());
    mlir::FallbackAsmResourceMap resources;
    const mlir::OwningOpRef<mlir::ModuleOp> module = scope.Parse(source, &resources);
    if (!module) return mlir::failure();

    // Only now, because the parser is faster in a context that takes no locks.
    if (options_.jobs != 1) context.setThreadPool(workers_);
    mlir::PassManager passes = NewPassManager(context);
    if (!Check(AddPasses(passes))) return mlir::failure();
    scope.Instrument(passes);
    if (mlir::failed(passes.run(*module)) || diagnostics.count(Level::kError) > 0) {
      return mlir::failure();
    }

    mlir::Operation& root = *module.get().getOperation();
    if (!options_.debug_table.empty()) AddToDebugTable(root, scope.locations(), table_);
    mlir::AsmState state(&root, mlir::OpPrintingFlags(), nullptr, &resources);
    root.print(out, state);
    out << '\n';
    return mlir::success();
  }

  const MlirOptOptions& options_;
  const mlir::DialectRegistry& dialects_;
  const mlir::PassPipelineCLParser& pipeline_;
  const ContextOptions context_options_;

  TextSink terminal_;
  std::optional<SarifSink> sarif_;
  TraceManager traces_;
  TableBuilder table_;
  llvm::DefaultThreadPool workers_;
};

}  // namespace

MlirOptExit RunMlirOpt(const MlirOptOptions& options, const mlir::DialectRegistry& dialects,
                       const mlir::PassPipelineCLParser& pipeline) {
  return Driver(options, dialects, pipeline).Run();
}

}  // namespace irtrace
