#include "irtrace/ir/testing/test_program.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/ir/driver/compilation.h"
#include "irtrace/ir/driver/contract_lines.h"
#include "irtrace/ir/graph/rules.h"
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
    compile.inputs.shapes.push_back(ParseInputShapes(shape).value().at(0));
  for (const std::string& pass : options.passes) compile.passes.push_back(*FindPass(pass));
  for (const std::string& input : options.inputs)
    compile.inputs.types.push_back(ParseInputType(input).value());
  for (const std::string& dim : options.dims)
    compile.inputs.dims.push_back(ParseDimRange(dim).value());
  if (!options.fixed_dims) compile.levels.push_back({std::string(kFixedDim.id), Level::kNone});
  compile.for_onnxruntime = options.for_onnxruntime;
  compile.lines_from = options.lines_from;
  Compilation compilation(path, compile, bytes);
  const Run run = compilation.Finish();
  TestProgram program{
      .refused = compilation.refused(), .reports = run.reports, .dump = RenderListing(run)};
  for (const auto& report : run.reports) program.messages += RenderText(*report);
  if (program.refused) return program;

  program.coverage = ToString(compilation.coverage());
  Module& module = compilation.module();
  for (const auto& [name, type] : compilation.Outputs()) {
    absl::StrAppend(&program.outputs, program.outputs.empty() ? "" : ", ",
                    type != nullptr ? ToString(module.types(), *type, 64) : "nothing");
  }
  const TraceGuard active(compilation.traces());
  if (const Contract* contract = compilation.contract()) {
    for (const auto requirements : {contract->requirements(), contract->avoidable()}) {
      for (const ContractLine& line : LinesOf(requirements)) {
        absl::StrAppend(&program.conditions, program.conditions.empty() ? "" : "; ", line.holds,
                        line.broadcasts.empty() ? "" : " [or " + line.broadcasts + "]",
                        line.branch.empty() ? "" : " (" + line.branch + ")");
      }
    }
  }
  program.doubts = absl::StrJoin(compilation.doubts(), "; ");
  if (options.print) program.printed = Print(module, &compilation.analysis());
  return program;
}

TestProgram CompileFileForTest(const std::string& path, const TestOptions& options) {
  return CompileForTest(path, FileBytes::Open(path).value().view(), options);
}

}  // namespace irtrace::ir
