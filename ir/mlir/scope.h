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
class PassManager;
}  // namespace mlir

namespace irtrace {

struct MlirOptions {
  // Warn, under kLostLocation, of a pass that leaves operations without a location.
  bool audit = true;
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

  // mlir::verify, with the failing operation described and marked in the dump.
  mlir::LogicalResult Verify(mlir::Operation& op);

  // Opens frames around each pass, and audits it. `passes` must not run after the scope has ended.
  void Instrument(mlir::PassManager& passes);

  MlirLocations& locations();

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace irtrace

#endif  // IRTRACE_IR_MLIR_SCOPE_H_
