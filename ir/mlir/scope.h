// Installs irtrace on an MLIRContext.
//
//   TraceManager traces;
//   traces.AddSource("model.mlir", text);
//   DiagnosticContext diagnostics({.tool = "mycc", .name = "model"});
//   diagnostics.AddSink(terminal);
//
//   MlirScope scope(mlir_context, traces, diagnostics);
//   mlir::OwningOpRef<mlir::ModuleOp> module = scope.Parse(source_manager);
//   scope.Instrument(pass_manager);
//   if (module) result = pass_manager.run(*module);
//
// While the scope lives, MLIR's diagnostics become reports in `diagnostics`, under the rules in
// rules.h. One that arises in an instrumented pass has the frames of the thread that ran the pass,
// and is reported when the outermost pass ends, since only then can the whole module be listed.
//
// Within an instrumented pass, on any thread, `traces` and `diagnostics` are current and the pass's
// frames are open, so a pass may also use Diagnostic and TakeSnapshot directly.
//
// If a pass crashes, WriteWaitingReports and the hooks in crash_hooks.h report what it and the
// passes before it had found, and then the crash, under kMlirCrash.

#ifndef IRTRACE_IR_MLIR_SCOPE_H_
#define IRTRACE_IR_MLIR_SCOPE_H_

#include <memory>

#include "irtrace/diag/context.h"
#include "irtrace/ir/mlir/locations.h"
#include "irtrace/trace/trace_manager.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/OwningOpRef.h"

namespace llvm {
class SourceMgr;
}  // namespace llvm

namespace mlir {
class FallbackAsmResourceMap;
class ParserConfig;
class PassManager;
}  // namespace mlir

namespace irtrace {

struct MlirOptions {
  // Warn, under kLostLocation, of a pass that leaves operations without a location.
  bool audit = true;
  // Pass each diagnostic on to the handlers that the context had before, besides reporting it.
  bool pass_on = false;
  // Takes the report of a crash, and of the diagnostics that nobody had been shown by then, in
  // place of the scope's own context. It outlives the scope.
  DiagnosticContext* crashes = nullptr;
};

class MlirScope {
 public:
  // All three outlive the scope.
  [[nodiscard]] MlirScope(mlir::MLIRContext& context, TraceManager& traces,
                          DiagnosticContext& diagnostics, MlirOptions options = {});
  ~MlirScope();
  MlirScope(const MlirScope&) = delete;
  MlirScope& operator=(const MlirScope&) = delete;

  // Parses text or bytecode and verifies it. Null after an error. MLIR's parser destroys a module
  // that does not verify, whereas this keeps it long enough for the dump.
  mlir::OwningOpRef<mlir::ModuleOp> Parse(const std::shared_ptr<llvm::SourceMgr>& source,
                                          mlir::FallbackAsmResourceMap* resources = nullptr);

  // Parses as `config` says, and does no more. Without `implicit_module` the source must hold a
  // single operation.
  mlir::OwningOpRef<mlir::Operation*> Parse(const std::shared_ptr<llvm::SourceMgr>& source,
                                            const mlir::ParserConfig& config, bool implicit_module);

  // mlir::verify, with the failing operation described and marked in the dump.
  mlir::LogicalResult Verify(mlir::Operation& op);

  // Opens frames around each pass, and audits it. `passes` must not run after the scope has ended.
  void Instrument(mlir::PassManager& passes);

  // A pass manager that writes crash reproducers returns from a crash. Call this after its run,
  // while the IR lives, to report the passes that never ended. Otherwise it does nothing.
  void Recover();

  MlirLocations& locations();

 private:
  class State;

  std::shared_ptr<State> state_;
};

}  // namespace irtrace

#endif  // IRTRACE_IR_MLIR_SCOPE_H_
