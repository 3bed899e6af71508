// The shared library that is loaded at run time. It is handed no manager, context or stack.

#include "irtrace/diag/diag.h"
#include "irtrace/trace/trace.h"

namespace {

constexpr irtrace::StaticRule<1> kNoKernel({
    .id = "DEV001",
    .name = "no-kernel",
    .message = "this device has no kernel for {op}",
});

}  // namespace

extern "C" [[gnu::visibility("default")]] void Lower(irtrace::SourceId file) {
  const irtrace::TraceGuard at("plugin", irtrace::Location(file, {3}));
  const irtrace::NodeFrame frame("lower", irtrace::Stamp());
  irtrace::Diagnostic(kNoKernel, "fft").Emit();
}
