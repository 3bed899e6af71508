#include <algorithm>
#include <ostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/ir/driver/contract_lines.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/tools/cli/checked_model.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/tools/cli/json_text.h"
#include "irtrace/tools/cli/models.h"
#include "irtrace/trace/text.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::cli {
namespace {

using Tensors = std::vector<std::pair<std::string_view, const ir::Type*>>;

constexpr size_t kLineWidth = 100;
constexpr size_t kMaxUndecidedShown = 8;

struct Sheet {
  Tensors inputs;
  Tensors outputs;
  std::vector<ir::ContractLine> requirements;
  std::vector<std::string> undecided;
  std::vector<ir::FrozenSymbol> frozen;
};

Sheet SheetOf(ir::Compilation& compilation) {
  Sheet sheet{.outputs = compilation.Outputs(), .undecided = compilation.doubts()};
  for (const ir::Node* input : compilation.module().main().parameters)
    sheet.inputs.emplace_back(input->name, input->type);
  ir::Contract* contract = compilation.contract();
  if (contract == nullptr || contract->example().impossible()) {
    sheet.requirements.push_back({.holds = "False"});
    return sheet;
  }
  sheet.requirements = ir::LinesOf(contract->requirements());
  std::ranges::move(ir::LinesOf(contract->avoidable()), std::back_inserter(sheet.requirements));
  sheet.frozen = contract->FrozenSymbols();
  for (const ir::Node* node : contract->undecided()) {
    sheet.undecided.push_back(
        absl::StrCat(Printable(OperatorName(*node)), " at ", ir::LineOf(*node).Place(),
                     " has a condition on a size that depends on data, or is too complex"));
  }
  if (const ir::Coverage coverage = compilation.coverage();
      coverage.unchecked() > coverage.gaps[static_cast<size_t>(ir::Gap::kNotReached)])
    sheet.undecided.push_back(absl::StrCat("the conditions are those of ", ToString(coverage)));
  return sheet;
}

Json DimsJson(const ir::TypePool& types, const Tensors& tensors) {
  Json all = Json::object();
  for (const auto& [name, type] : tensors) {
    Json& dims = all[name];
    if (type == nullptr || !type->ranked) continue;
    dims = Json::array();
    for (const ir::Dim dim : type->dims) {
      const std::string text = ToString(types.ExprOf(dim), ir::PythonName);
      dims.push_back(dim >= 0 ? Json(dim) : text == "?" ? Json() : Json(text));
    }
  }
  return all;
}

std::string AsJson(const ir::TypePool& types, const Sheet& sheet) {
  Json json = {{"inputs", DimsJson(types, sheet.inputs)},
               {"outputs", DimsJson(types, sheet.outputs)},
               {"requires", Json::array()},
               {"undecided", sheet.undecided},
               {"frozen", Json::object()}};
  for (const ir::ContractLine& line : sheet.requirements) {
    Json& each = json["requires"].emplace_back(Json{{"condition", line.Either()},
                                                    {"node", OrNull(line.node)},
                                                    {"file", OrNull(line.source.file)},
                                                    {"line", OrNull(line.source.begin.line)},
                                                    {"module", OrNull(line.module)}});
    if (!line.broadcasts.empty()) each["broadcast"] = line.broadcasts;
    if (!line.branch.empty()) each["branch"] = line.branch;
  }
  for (const ir::FrozenSymbol& each : sheet.frozen)
    json["frozen"][ir::PythonName(each.symbol->name)] = each.size;
  return JsonText(json) + "\n";
}

std::vector<std::string> Wrapped(const ir::TypePool& types, const Tensors& tensors) {
  std::vector<std::string> lines;
  for (const auto& [name, type] : tensors) {
    const std::string item =
        absl::StrCat(Printable(name), ": ", TypeText(types, type, ir::PythonName));
    if (lines.empty() || lines.back().size() + item.size() > kLineWidth) {
      lines.push_back(item);
    } else {
      absl::StrAppend(&lines.back(), "  ", item);
    }
  }
  return lines;
}

std::string AsText(const ir::TypePool& types, const Sheet& sheet) {
  std::string text;
  const auto section = [&](std::string_view title, const std::vector<std::string>& lines) {
    if (!lines.empty()) absl::StrAppend(&text, title, absl::StrJoin(lines, "\n         "), "\n");
  };
  section("inputs   ", Wrapped(types, sheet.inputs));
  section("outputs  ", Wrapped(types, sheet.outputs));
  const bool never = !sheet.requirements.empty() && sheet.requirements[0].node.empty() &&
                     sheet.requirements[0].holds == "False";
  section("requires ", never ? std::vector<std::string>{"what no size can meet"}
                       : sheet.requirements.empty() ? std::vector<std::string>{"nothing more"}
                                                    : AlignedLines(sheet.requirements, true));
  std::vector<std::string> undecided = sheet.undecided;
  if (undecided.size() > kMaxUndecidedShown) {
    undecided.resize(kMaxUndecidedShown - 1);
    undecided.push_back(absl::StrCat("and ", sheet.undecided.size() - undecided.size(),
                                     " more, which --json lists"));
  }
  section("unknown  ", undecided);
  return WithoutRunnerCommands(text);
}

}  // namespace

int Shapes(const std::string& model, ir::CompileOptions options, bool json,
           const Console& console) {
  // The contract itself says so.
  options.warn_of_frozen_dims = false;
  const std::unique_ptr<ir::Compilation> compilation = Compile(model, options, console.in);
  if (!compilation->refused()) {
    const TraceGuard active(compilation->traces());
    const ir::TypePool& types = compilation->module().types();
    const Sheet sheet = SheetOf(*compilation);
    console.out << (json ? AsJson(types, sheet) : AsText(types, sheet)) << std::flush;
  }
  const CheckedModel checked{compilation->Finish(), compilation->refused()};
  ReportPrinter(console).Print(checked.run);
  return checked.ExitCode();
}

}  // namespace irtrace::cli
