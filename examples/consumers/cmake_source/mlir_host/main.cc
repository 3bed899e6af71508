// Parses a module that has a fault, and succeeds if irtrace reports it.

#include <memory>

#include "irtrace/diag/diag.h"
#include "irtrace/ir/mlir/scope.h"
#include "llvm/Support/SourceMgr.h"

int main() {
  constexpr char kText[] = "module {\n  %sum = not an operation\n}\n";
  irtrace::TraceManager traces;
  traces.AddSource("model.mlir", kText);
  irtrace::TextSink terminal;
  irtrace::DiagnosticContext diagnostics({.tool = "mycc", .name = "model"});
  diagnostics.AddSink(terminal);

  mlir::MLIRContext context;
  irtrace::MlirScope scope(context, traces, diagnostics);
  const auto source = std::make_shared<llvm::SourceMgr>();
  source->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(kText, "model.mlir"), {});
  return !scope.Parse(source) && diagnostics.count(irtrace::Level::kError) == 1 ? 0 : 1;
}
