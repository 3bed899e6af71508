// Mistakes that are caught when a host is compiled.

#include "irtrace/diag/scopes.h"

namespace irtrace {

constexpr StaticRule<2> kRight({.id = "A", .message = "{a} and {b}"});

void Arguments() {
  Diagnostic(kRight, 1, 2).Emit();
  Diagnostic(kRight, 1).Emit();        // refused
  Diagnostic(kRight, 1, 2, 3).Emit();  // refused
}

void Temporaries(DiagnosticContext& context, Diagnostic& diagnostic) {
  Diagnostic(kRight, 1, 2);                                    // refused
  DiagnosticScope{context};                                    // refused
  TrialScope();                                                // refused
  InFlight{diagnostic};                                        // refused
  Diagnostic::Section(diagnostic, Verbosity::kInfo, "title");  // refused
}

}  // namespace irtrace
