#include "irtrace/tools/mlir_opt/part.h"

#include <optional>
#include <string>
#include <utility>

#include "irtrace/ir/mlir/debug_table.h"
#include "irtrace/ir/mlir/scope.h"
#include "irtrace/tools/mlir_opt/crash_dump.h"
#include "irtrace/tools/mlir_opt/fresh_context.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/Timing.h"

namespace irtrace::mlir_opt {
namespace {

using Exit = MlirOptResult::Exit;
using Severity = mlir::DiagnosticSeverity;

bool Hides([[maybe_unused]] const mlir::MlirOptMainConfig& config,
           [[maybe_unused]] Severity severity) {
#if LLVM_VERSION_MAJOR >= 20
  const mlir::VerbosityLevel level = config.getDiagnosticVerbosityLevel();
  if (severity == Severity::Warning) return level < mlir::VerbosityLevel::ErrorsAndWarnings;
  if (severity == Severity::Remark) return level < mlir::VerbosityLevel::ErrorsWarningsAndRemarks;
  if (severity == Severity::Note) return !config.shouldShowNotes();
#endif
  return false;
}

class Compilation {
 public:
  // The handler that MLIR's own messages need, if any, is in the context already.
  Compilation(SharedByParts& shared, const Part& part, std::shared_ptr<llvm::SourceMgr> source,
              mlir::MLIRContext& context)
      : shared_(shared),
        job_(shared.job),
        config_(job_.config),
        source_(std::move(source)),
        context_(context),
        diagnostics_(shared.reporting.NewContext()),
        crashes_(shared.reporting.NewContextWithoutDump()),
        scope_(context, shared.traces, *diagnostics_,
               {.audit = job_.flags.audit && !job_.MlirHandlesDiagnostics() &&
                         !Hides(config_, Severity::Warning),
                .pass_on = job_.MlirHandlesDiagnostics(),
                .crashes = crashes_.get()}),
        crash_dump_(CrashDump::Arm(job_, text().getBuffer(), *diagnostics_, *crashes_)),
        filter_(&context, [this](mlir::Diagnostic& diagnostic) {
          return mlir::success(!config_.shouldVerifyDiagnostics() &&
                               Hides(config_, diagnostic.getSeverity()));
        }) {
    scope_.locations().MapBuffer(text().getBufferIdentifier(), part.file, part.begin);
  }

  Exit Run(llvm::raw_ostream& output) {
    mlir::DefaultTimingManager timer;
    mlir::applyDefaultTimingManagerCLOptions(timer);
    mlir::TimingScope timing = timer.getRootScope();

    mlir::TimingScope parsing = timing.nest("Parser");
    const mlir::OwningOpRef<mlir::Operation*> op = Parse();
    parsing.stop();
    if (!op || (config_.shouldVerifyRoundtrip() && mlir::failed(VerifyRoundTrip(job_, **op)))) {
      return Exit::kErrors;
    }

    // Only now, because the parser is faster in a context that takes no locks.
    if (job_.flags.jobs != 1) context_.setThreadPool(shared_.workers);
    mlir::PassManager passes((*op)->getName(), mlir::PassManager::Nesting::Implicit);
    if (mlir::failed(SetUp(passes, timing))) return Exit::kBadUsage;
    scope_.Instrument(passes);
    crash_dump_->Follow(passes);
    const mlir::LogicalResult result = passes.run(*op);
    scope_.Recover();
    if (mlir::failed(result)) return Exit::kErrors;
    if (job_.flags.warnings_as_errors && diagnostics_->count(Level::kError) > 0) {
      return Exit::kErrors;
    }

    if (const llvm::StringRef path = config_.getReproducerFilename(); !path.empty()) {
      mlir::makeReproducer(mlir::PassManager::getAnyOpAnchorName(), passes.getPasses(), *op, path);
    }
    if (!job_.flags.debug_table.empty()) AddToDebugTable(**op, scope_.locations(), shared_.table);
    const mlir::TimingScope writing = timing.nest("Output");
    return Write(**op, output);
  }

 private:
  const llvm::MemoryBuffer& text() const {
    return *source_->getMemoryBuffer(source_->getMainFileID());
  }

  mlir::OwningOpRef<mlir::Operation*> Parse() {
    mlir::ParserConfig parser(&context_, /*verifyAfterParse=*/false, &resources_);
    if (config_.shouldRunReproducer()) reproducer_.attachResourceParser(parser);
    mlir::OwningOpRef<mlir::Operation*> op =
        scope_.Parse(source_, parser, !config_.shouldUseExplicitModule());
    if (op && VerifiesInput(config_) && mlir::failed(Verify(**op))) return nullptr;
    return op;
  }

  // MLIR's parser verifies what it has read within a module, where symbols can be looked up.
  mlir::LogicalResult Verify(mlir::Operation& op) {
    if (llvm::isa<mlir::ModuleOp>(op)) return scope_.Verify(op);
    mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(op.getLoc());
    module->push_back(&op);
    const mlir::LogicalResult result = scope_.Verify(*module->getOperation());
    op.remove();
    return result;
  }

  // A bad pipeline is a fault of the command, and not worth a dump.
  mlir::LogicalResult SetUp(mlir::PassManager& passes, mlir::TimingScope& timing) {
    std::string errors;
    const mlir::ScopedDiagnosticHandler collector(&context_, [&](mlir::Diagnostic& diagnostic) {
      if (job_.MlirHandlesDiagnostics() || diagnostic.getSeverity() != Severity::Error) {
        return mlir::failure();
      }
      Append(errors, "\n", Trim(diagnostic.str()));
      return mlir::success();
    });
    passes.enableVerifier(config_.shouldVerifyPasses());
    bool ready = mlir::succeeded(mlir::applyPassManagerCLOptions(passes));
    passes.enableTiming(timing);
    ready = ready && (!config_.shouldRunReproducer() || mlir::succeeded(reproducer_.apply(passes)));
    ready = ready && mlir::succeeded(config_.setupPassPipeline(passes));
    if ((!ready || !errors.empty()) && !job_.MlirHandlesDiagnostics()) {
      job_.flags.Complain(Cat("cannot build the pass pipeline", errors));
    }
    return mlir::success(ready);
  }

  Exit Write(mlir::Operation& op, llvm::raw_ostream& output) {
    const std::optional<int64_t> version = config_.bytecodeVersionToEmit();
    if (config_.shouldEmitBytecode()) {
      mlir::BytecodeWriterConfig writer(resources_);
      writer.setElideResourceDataFlag(config_.shouldElideResourceDataFromBytecode());
      if (version) writer.setDesiredBytecodeVersion(*version);
      return mlir::succeeded(mlir::writeBytecodeToFile(&op, output, writer)) ? Exit::kSuccess
                                                                             : Exit::kErrors;
    }
    if (version) {
      job_.flags.Complain("--emit-bytecode-version needs --emit-bytecode");
      return Exit::kBadUsage;
    }
    mlir::AsmState state(&op, mlir::OpPrintingFlags(), nullptr, &resources_);
    op.print(output, state);
    output << '\n';
    return Exit::kSuccess;
  }

  SharedByParts& shared_;
  const Job& job_;
  const mlir::MlirOptMainConfig& config_;
  const std::shared_ptr<llvm::SourceMgr> source_;
  mlir::MLIRContext& context_;

  const std::unique_ptr<DiagnosticContext> diagnostics_;
  const std::unique_ptr<DiagnosticContext> crashes_;
  MlirScope scope_;
  const std::shared_ptr<CrashDump> crash_dump_;
  const mlir::ScopedDiagnosticHandler filter_;

  mlir::FallbackAsmResourceMap resources_;
  mlir::PassReproducerOptions reproducer_;
};

}  // namespace

Exit CompilePart(SharedByParts& shared, Part part, llvm::raw_ostream& output) {
  const Job& job = shared.job;
  const auto source = std::make_shared<llvm::SourceMgr>();
  source->AddNewSourceBuffer(std::move(part.text), llvm::SMLoc());
  const std::unique_ptr<mlir::MLIRContext> context = FreshContext(job, job.dialects);
  if (context == nullptr) return Exit::kBadUsage;
  const mlir::tracing::InstallDebugHandler debugging(*context, job.config.getDebugConfig());
  const auto compile = [&] { return Compilation(shared, part, source, *context).Run(output); };

  if (!job.config.shouldVerifyDiagnostics()) {
    std::optional<mlir::SourceMgrDiagnosticHandler> printer;
    if (job.flags.mlir_messages) printer.emplace(*source, context.get());
    return compile();
  }
  context->printOpOnDiagnostic(false);
#if LLVM_VERSION_MAJOR >= 21
  mlir::SourceMgrDiagnosticVerifierHandler expectations(*source, context.get(),
                                                        job.config.verifyDiagnosticsLevel());
#else
  mlir::SourceMgrDiagnosticVerifierHandler expectations(*source, context.get());
#endif
  compile();
  return mlir::succeeded(expectations.verify()) ? Exit::kSuccess : Exit::kErrors;
}

}  // namespace irtrace::mlir_opt
