// irtrace-mlir-opt: the opt tool of MLIR's own dialects and passes.

#include "irtrace/tools/mlir_opt/opt_main.h"
#include "mlir-c/RegisterEverything.h"
#include "mlir/CAPI/IR.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"

int main(int argc, char** argv) {
  mlir::DialectRegistry registry;
  mlirRegisterAllDialects(wrap(&registry));
  mlir::registerAllGPUToLLVMIRTranslations(registry);
  mlirRegisterAllPasses();
  return irtrace::MlirOptMain(argc, argv, "mlir-opt with irtrace\n", registry).exit_status();
}
