// RUN: not units-opt %s --check-units 2>&1 | FileCheck %s

%a = units.measure 1.0 "m"
%b = units.measure 1.0 "s"
// CHECK: message.mlir:[[@LINE+3]]:6: error: 'units.add' op adds "s" to "m"
// CHECK-NEXT: %c = units.add
// CHECK: message.mlir:[[@LINE-3]]:6: note: the second unit is from here
%c = units.add %a, %b
