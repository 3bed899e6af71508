// diag/ turns a failure into a message, a dump and SARIF. It needs no IR, and uses the eval stacks
// and provenance of trace/ where a host has them.
//
// 1. Declare your rules.
//
//      inline constexpr irtrace::StaticRule<2> kMismatch(
//          {.id = "MYC001", .name = "mismatch", .message = "sizes {left} and {right} differ"});
//
// 2. Make a context for the compilation, say where its reports go, and make it current.
//
//      irtrace::TextSink terminal;
//      irtrace::SarifSink sarif("model.sarif");
//      irtrace::DiagnosticContext context({.tool = "mycc", .name = "model"});
//      context.AddSink(terminal);
//      context.AddSink(sarif);
//      irtrace::DiagnosticScope current(context);
//
// 3. Report, from anywhere below.
//
//      return irtrace::Diagnostic(kMismatch, a.size, b.size).Fail();
//
// The first error also leaves a dump (dump.h). Beside the headers below are engine.h,
// native_stack.h, throwing.h and testing/matchers.h.

#ifndef IRTRACE_DIAG_DIAG_H_
#define IRTRACE_DIAG_DIAG_H_

// IWYU pragma: begin_exports
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/context.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/diag/rule.h"
#include "irtrace/diag/sarif/sarif_sink.h"
#include "irtrace/diag/scopes.h"
#include "irtrace/diag/text_sink.h"
// IWYU pragma: end_exports

#endif  // IRTRACE_DIAG_DIAG_H_
