#include "check_units.h"
#include "dialect.h"
#include "irtrace/tools/mlir_opt/opt_main.h"

int main(int argc, char** argv) {
  mlir::DialectRegistry registry;
  registry.insert<units::UnitsDialect>();
  units::RegisterCheckUnits();
  return mlir::asMainReturnCode(irtrace::MlirOptMain(argc, argv, "units-opt", registry));
}
