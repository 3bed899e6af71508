#include "irtrace/ir/mlir/scope.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "irtrace/ir/mlir/internal/activation.h"
#include "irtrace/ir/mlir/rules.h"
#include "llvm/ADT/DenseMap.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

namespace irtrace {

using internal::Activation;

class MlirScope::State {
 public:
  class Instrumentation;

  State(mlir::MLIRContext& context, TraceManager& traces, DiagnosticContext& diagnostics,
        MlirOptions options)
      : context_(context),
        options_(options),
        installation_{traces, diagnostics, MlirLocations(context, traces)},
        handler_(&context, [this](mlir::Diagnostic& diagnostic) {
          Handle(diagnostic);
          return mlir::success();
        }) {}

  ~State() {
    if (watcher_ != 0) context_.getDiagEngine().eraseHandler(watcher_);
  }

  MlirLocations& locations() { return installation_.locations; }

  mlir::OwningOpRef<mlir::ModuleOp> Parse(const std::shared_ptr<llvm::SourceMgr>& source,
                                          mlir::FallbackAsmResourceMap* resources) {
    const mlir::ParserConfig config(&context_, /*verifyAfterParse=*/false, resources);
    ++parsers_;
    auto module = mlir::parseSourceFile<mlir::ModuleOp>(source, config);
    --parsers_;
    if (!module || mlir::failed(Verify(*module->getOperation()))) return nullptr;
    return module;
  }

  mlir::LogicalResult Verify(mlir::Operation& op) {
    Activation verifier(installation_, Activation::Current(installation_), op,
                        Activation::Kind::kVerifier, "", /*audit=*/false);
    const mlir::LogicalResult result = mlir::verify(&op);
    verifier.Finish(mlir::failed(result));
    return result;
  }

 private:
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
    auto activation = std::make_unique<Activation>(
        installation_, ParentOf(op), op,
        nests ? Activation::Kind::kNestedPasses : Activation::Kind::kPass, name.str(),
        options_.audit);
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
    : state_(std::make_unique<State>(context, traces, diagnostics, options)) {}

MlirScope::~MlirScope() = default;

mlir::OwningOpRef<mlir::ModuleOp> MlirScope::Parse(const std::shared_ptr<llvm::SourceMgr>& source,
                                                   mlir::FallbackAsmResourceMap* resources) {
  return state_->Parse(source, resources);
}

mlir::LogicalResult MlirScope::Verify(mlir::Operation& op) { return state_->Verify(op); }

void MlirScope::Instrument(mlir::PassManager& passes) {
  passes.addInstrumentation(std::make_unique<State::Instrumentation>(*state_));
}

MlirLocations& MlirScope::locations() { return state_->locations(); }

}  // namespace irtrace
