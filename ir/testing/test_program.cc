#include "irtrace/ir/testing/test_program.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/ir/driver/compilation.h"
#include "irtrace/ir/text/printer.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::ir {

std::string TestProgram::Stack() const {
  std::string stack;
  for (const StackFrame& frame : reports.at(0)->snapshot.frames) {
    if (frame.source.library || !frame.source.known()) continue;
    absl::StrAppend(&stack, stack.empty() ? "" : " ",
                    std::filesystem::path(frame.source.file).filename().string(), ":",
                    frame.source.begin.line);
  }
  return stack;
}

TestProgram CompileForTest(const std::string& path, std::string_view bytes,
                           const TestOptions& options) {
  CompileOptions compile{.context = {.dump = {.enabled = false}, .snapshot = {.listings = true}}};
  for (const std::string& shape : options.input_shapes)
    compile.input_shapes.push_back(ParseInputShapes(shape).value().at(0));
  for (const std::string& pass : options.passes) compile.passes.push_back(*FindPass(pass));
  compile.lines_from = options.lines_from;
  Compilation compilation(path, compile, bytes);
  const Run run = compilation.Finish();
  TestProgram program{
      .refused = compilation.refused(), .reports = run.reports, .dump = RenderListing(run)};
  for (const auto& report : run.reports) program.messages += RenderText(*report);
  if (program.refused) return program;

  program.coverage = ToString(compilation.coverage());
  Module& module = compilation.module();
  for (const Node* output : module.main().outputs) {
    const Type* type = compilation.analysis().storage.front().TypeOf(output);
    absl::StrAppend(&program.outputs, program.outputs.empty() ? "" : ", ",
                    type != nullptr ? ToString(module.types(), *type, 64) : "nothing");
  }
  const TraceGuard active(compilation.traces());
  if (options.print) program.printed = Print(module, &compilation.analysis());
  return program;
}

TestProgram CompileFileForTest(const std::string& path, const TestOptions& options) {
  return CompileForTest(path, FileBytes::Open(path).value().view(), options);
}

}  // namespace irtrace::ir
