#include "irtrace/ir/mlir/scope.h"

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "irtrace/ir/mlir/internal/activation.h"
#include "irtrace/ir/mlir/rules.h"
#include "irtrace/trace/process.h"
#include "irtrace/trace/unfinished.h"
#include "llvm/ADT/DenseMap.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/ParseUtilities.h"

namespace irtrace {

using internal::Activation;

class MlirScope::State final : public Unfinished {
 public:
  class Instrumentation;

  State(mlir::MLIRContext& context, TraceManager& traces, DiagnosticContext& diagnostics,
        MlirOptions options)
      : context_(context),
        options_(options),
        installation_{traces, diagnostics, MlirLocations(context, traces)},
        handler_(&context, [this](mlir::Diagnostic& diagnostic) {
          Handle(diagnostic);
          return mlir::failure(options_.pass_on);
        }) {}

  ~State() {
    if (watcher_ != 0) context_.getDiagEngine().eraseHandler(watcher_);
  }

  mlir::MLIRContext& context() { return context_; }
  MlirLocations& locations() { return installation_.locations; }

  mlir::OwningOpRef<mlir::Operation*> Parse(const std::shared_ptr<llvm::SourceMgr>& source,
                                            const mlir::ParserConfig& config,
                                            bool implicit_module) {
    ++parsers_;
    mlir::OwningOpRef<mlir::Operation*> op =
        mlir::parseSourceFileForTool(source, config, implicit_module);
    --parsers_;
    return op;
  }

  mlir::LogicalResult Verify(mlir::Operation& op) {
    Push(op, std::make_unique<Activation>(installation_, Activation::Current(installation_), op,
                                          Activation::Kind::kVerifier, "", /*audit=*/false));
    const mlir::LogicalResult result = mlir::verify(&op);
    End(op, mlir::failed(result));
    return result;
  }

  void Recover() {
    const std::lock_guard lock(mutex_);
    ReportUnfinished(installation_.diagnostics, /*crashed=*/true);
    running_.clear();
  }

  void Finish(Stage stage) override {
    if (stage != Stage::kMessages || ForkCount() != fork_count_) return;
    DiagnosticContext& context =
        options_.crashes != nullptr ? *options_.crashes : installation_.diagnostics;
    const std::lock_guard lock(mutex_);
    // A crash is reported by a copy of the process, and an exit() by the process itself.
    ReportUnfinished(context, /*crashed=*/getpid() != process_);
  }

  void WriteHeadlines(int file_descriptor) const override {
    ForEachRunning([&](const Activation& each) {
      if (each.parent() == nullptr) each.WriteHeadlines(file_descriptor);
    });
    if (const Activation* culprit = Culprit()) culprit->WriteCrash(file_descriptor);
  }

 private:
  void ForEachRunning(llvm::function_ref<void(Activation&)> visit) const {
    for (const auto& [op, activations] : running_) {
      for (const std::unique_ptr<Activation>& each : activations) visit(*each);
    }
  }

  // This thread's activation. A thread that has none works for one of the others, so then it is the
  // innermost that leaves no doubt.
  Activation* Culprit() const {
    if (Activation* current = Activation::Current(installation_)) return current;
    for (Activation* outer = nullptr;;) {
      Activation* inner = nullptr;
      size_t count = 0;
      ForEachRunning([&](Activation& each) {
        if (each.parent() != outer) return;
        inner = &each;
        ++count;
      });
      if (count != 1) return outer;
      outer = inner;
    }
  }

  void ReportUnfinished(DiagnosticContext& context, bool crashed) {
    if (running_.empty()) return;
    installation_.diagnostics.Flush();
    ForEachRunning([](Activation& each) { each.Interrupt(); });
    ForEachRunning([&](Activation& each) {
      if (each.parent() != nullptr) return;
      each.ReportInterrupted(options_.pass_on ? installation_.diagnostics : context, context);
    });
    if (Activation* culprit = crashed ? Culprit() : nullptr) culprit->ReportCrash(context);
    installation_.diagnostics.Flush();
    context.Flush();
  }

  void Handle(mlir::Diagnostic& diagnostic) {
    if (Activation* current = Activation::Current(installation_)) {
      current->Deliver(diagnostic);
    } else {
      internal::ReportAlone(installation_, diagnostic, parsers_ > 0 ? kMlirParseError : kMlirError);
    }
  }

  // The newest handler is asked first, so one that is added now sees a worker's diagnostics before
  // the handler that holds them back. It lets them all pass.
  void WatchWorkers() {
    KeepNewestWatcher(
        context_.getDiagEngine().registerHandler([this](mlir::Diagnostic& diagnostic) {
          if (Activation* current = Activation::Current(installation_)) current->Sight(diagnostic);
          return mlir::failure();
        }));
  }

  void KeepNewestWatcher(mlir::DiagnosticEngine::HandlerID watcher) {
    // Ids grow from 1, and another worker may have added a still newer watcher meanwhile.
    mlir::DiagnosticEngine::HandlerID older = watcher;
    {
      const std::lock_guard lock(mutex_);
      if (watcher_ < watcher) std::swap(watcher_, older);
    }
    if (older != 0) context_.getDiagEngine().eraseHandler(older);
  }

  void Begin(const mlir::Pass& pass, mlir::Operation& op) {
    // The pass that runs nested pipelines is private to MLIR, and known only by its name.
    const bool nests = pass.getName().ends_with("OpToOpPassAdaptor");
    const llvm::StringRef name = pass.getArgument().empty() ? pass.getName() : pass.getArgument();
    Push(op, std::make_unique<Activation>(
                 installation_, ParentOf(op), op,
                 nests ? Activation::Kind::kNestedPasses : Activation::Kind::kPass, name.str(),
                 options_.audit));
  }

  void Push(mlir::Operation& op, std::unique_ptr<Activation> activation) {
    const std::lock_guard lock(mutex_);
    running_[&op].push_back(std::move(activation));
  }

  // A worker may still be on no frames at all, so the parent is found through the IR.
  Activation* ParentOf(mlir::Operation& op) {
    const std::lock_guard lock(mutex_);
    for (mlir::Operation* outer = &op; outer != nullptr; outer = outer->getParentOp()) {
      const auto found = running_.find(outer);
      if (found != running_.end()) return found->second.back().get();
    }
    return Activation::Current(installation_);
  }

  void End(mlir::Operation& op, bool failed) {
    std::unique_lock lock(mutex_);
    const auto found = running_.find(&op);
    const std::unique_ptr<Activation> activation = found->second.pop_back_val();
    if (found->second.empty()) running_.erase(found);
    lock.unlock();
    activation->Finish(failed);
  }

  mlir::MLIRContext& context_;
  const MlirOptions options_;
  internal::Installation installation_;
  std::atomic<int> parsers_ = 0;
  const pid_t process_ = getpid();
  const uint64_t fork_count_ = ForkCount();

  std::mutex mutex_;
  // A pass may run a pipeline on its own operation, so there may be several, innermost last.
  llvm::DenseMap<mlir::Operation*, llvm::SmallVector<std::unique_ptr<Activation>, 1>> running_;
  mlir::DiagnosticEngine::HandlerID watcher_ = 0;

  mlir::ScopedDiagnosticHandler handler_;
};

// Frames follow the pass hooks, because MLIR skips runAfterPipeline after a failure.
class MlirScope::State::Instrumentation : public mlir::PassInstrumentation {
 public:
  explicit Instrumentation(State& state) : state_(state) {}

  void runBeforePipeline(std::optional<mlir::OperationName> /*name*/,
                         const PipelineParentInfo& /*parent*/) override {
    state_.WatchWorkers();
  }
  void runBeforePass(mlir::Pass* pass, mlir::Operation* op) override { state_.Begin(*pass, *op); }
  void runAfterPass(mlir::Pass* /*pass*/, mlir::Operation* op) override {
    state_.End(*op, /*failed=*/false);
  }
  void runAfterPassFailed(mlir::Pass* /*pass*/, mlir::Operation* op) override {
    state_.End(*op, /*failed=*/true);
  }

 private:
  State& state_;
};

MlirScope::MlirScope(mlir::MLIRContext& context, TraceManager& traces,
                     DiagnosticContext& diagnostics, MlirOptions options)
    : state_(std::make_shared<State>(context, traces, diagnostics, options)) {
  Unfinished::Register(state_);
}

MlirScope::~MlirScope() = default;

mlir::OwningOpRef<mlir::ModuleOp> MlirScope::Parse(const std::shared_ptr<llvm::SourceMgr>& source,
                                                   mlir::FallbackAsmResourceMap* resources) {
  const mlir::ParserConfig config(&state_->context(), /*verifyAfterParse=*/false, resources);
  mlir::OwningOpRef<mlir::Operation*> module = Parse(source, config, /*implicit_module=*/true);
  if (!module || mlir::failed(Verify(**module))) return nullptr;
  return llvm::cast<mlir::ModuleOp>(module.release());
}

mlir::OwningOpRef<mlir::Operation*> MlirScope::Parse(const std::shared_ptr<llvm::SourceMgr>& source,
                                                     const mlir::ParserConfig& config,
                                                     bool implicit_module) {
  return state_->Parse(source, config, implicit_module);
}

mlir::LogicalResult MlirScope::Verify(mlir::Operation& op) { return state_->Verify(op); }

void MlirScope::Instrument(mlir::PassManager& passes) {
  passes.addInstrumentation(std::make_unique<State::Instrumentation>(*state_));
}

void MlirScope::Recover() { state_->Recover(); }

MlirLocations& MlirScope::locations() { return state_->locations(); }

}  // namespace irtrace
