// RUN: units-opt %s --check-units --split-input-file --verify-diagnostics --allow-unregistered-dialect

// expected-error @below {{needs a unit}}
%a = units.measure 1.0 ""

// -----

%a = units.measure 1.0 "m"
// expected-note @below {{the second unit is from here}}
%b = units.measure 1.0 "s"
// expected-error @below {{adds "s" to "m"}}
%c = units.add %a, %b

// -----

%a = "other.read"() : () -> f64
// expected-warning @below {{a unit is not known}}
%b = units.add %a, %a

// -----

// expected-error @below {{expected ','}}
%b = units.add %a %a
