// A backend that is loaded at run time, and makes a whole report by itself.

#include "irtrace/diag/diag.h"
#include "irtrace/trace/trace.h"

// More than the loader keeps in reserve, so dlopen fails if irtrace asks for a fixed place.
thread_local char scratch[64 << 10];

constexpr irtrace::StaticRule<1> kNoKernel({
    .id = "DEV001",
    .name = "no-kernel",
    .level = irtrace::Level::kWarning,
    .message = "this device has no kernel for {op}",
});

// Whether the failure was reported.
extern "C" bool Compile() {
  irtrace::TraceManager traces;
  const irtrace::TraceGuard active(traces);
  irtrace::TextSink terminal;
  irtrace::DiagnosticContext context({.tool = "plugin"});
  context.AddSink(terminal);
  if (!context.SetLevel("no-.*", irtrace::Level::kError).ok()) return false;
  const irtrace::DiagnosticScope current(context);

  const irtrace::TraceGuard at(irtrace::Location(traces.AddSource("model.py", "y = fft(x)"), {1}));
  const irtrace::NodeFrame frame("lower", irtrace::Stamp());
  irtrace::Diagnostic(kNoKernel, "fft").Emit();
  return context.count(irtrace::Level::kError) == 1;
}
