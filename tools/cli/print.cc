#include <ostream>

#include "irtrace/ir/text/printer.h"
#include "irtrace/tools/cli/checked_model.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/tools/cli/models.h"
#include "irtrace/trace/text.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::cli {

int Print(const std::string& model, const ir::CompileOptions& options, const Console& console) {
  const std::unique_ptr<ir::Compilation> compilation = Compile(model, options, console.in);
  if (!compilation->refused()) {
    const TraceGuard active(compilation->traces());
    // Such marks can stand only in quoted names, where the escape reads back as the same name.
    console.out << WithoutRunnerCommands(ir::Print(compilation->module(), &compilation->analysis()))
                << std::flush;
  }
  const CheckedModel checked = Conclude(*compilation);
  ReportPrinter(console).Print(checked.run);
  return checked.ExitCode();
}

}  // namespace irtrace::cli
