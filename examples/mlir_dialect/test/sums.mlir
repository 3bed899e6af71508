// RUN: units-opt %s --check-units --verify-roundtrip | FileCheck %s
// RUN: units-opt %s --emit-bytecode -o %t && units-opt %t --check-units | FileCheck %s

%a = units.measure 1.5 "m"
%b = units.measure 2.0 "m"
// CHECK: %[[SUM:.*]] = units.add %0, %1 {unit = "m"}
%c = units.add %a, %b
// CHECK-NEXT: units.add %[[SUM]], %0 {unit = "m"}
%d = units.add %c, %a
