// A host of three parts that share one set of stacks: this program, a library that it links, and a
// plugin that the library loads. Each opens a frame, and the plugin's failure shows all three.
//
//   shared_libraries PLUGIN

#include <iostream>

#include "frontend.h"
#include "irtrace/diag/diag.h"
#include "irtrace/trace/trace.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: shared_libraries PLUGIN\n";
    return 2;
  }
  irtrace::TraceManager traces;
  const irtrace::TraceGuard active(traces);
  irtrace::TextSink terminal;
  irtrace::DiagnosticContext context({.tool = "parts", .dump = {.enabled = false}});
  context.AddSink(terminal);
  const irtrace::DiagnosticScope current(context);

  const irtrace::SourceId file =
      traces.AddSource("model.py", "y = block(x)\ny = layer(x)\ny = fft(x)\n");
  const irtrace::TraceGuard at("program", irtrace::Location(file, {1}));
  const irtrace::NodeFrame frame("compile", irtrace::Stamp());
  if (!CompileWithPlugin(argv[1], file)) return 2;
  return context.count(irtrace::Level::kError) > 0 ? 1 : 0;
}
