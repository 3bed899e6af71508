// RUN: units-opt %s -p 'builtin.module(builtin.module(check-units))' --dump-pass-pipeline --mlir-timing 2>&1 >%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=RESULT <%t
// RUN: units-opt --show-dialects | FileCheck %s --check-prefix=DIALECTS

// CHECK: Pass Manager with 1 passes
// CHECK: Execution time report
// CHECK: CheckUnits
// RESULT: {unit = "kg"}
// DIALECTS: builtin,units
module {
  module @inner {
    %a = units.measure 1.0 "kg"
    %b = units.add %a, %a
  }
}
