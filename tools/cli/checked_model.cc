#include "irtrace/tools/cli/checked_model.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/tools/cli/console.h"
#include "irtrace/trace/text.h"
#include "nlohmann/json.hpp"

namespace irtrace::cli {
namespace {

using Json = nlohmann::json;

// Those of a contract that the last lines of a check have room for.
constexpr size_t kMaxSummaryBytes = 160;

std::string Summary(const ir::Contract& contract) {
  std::string summary;
  size_t left = contract.example().impossible() ? 0 : contract.requirements().size();
  for (const ir::Requirement& each : contract.requirements().first(left)) {
    const std::string text = ToString(each.holds, ir::PythonName);
    if (summary.size() + text.size() > kMaxSummaryBytes) continue;
    absl::StrAppend(&summary, summary.empty() ? "" : ", ", text);
    --left;
  }
  return left == 0 ? summary
                   : absl::StrCat(summary, summary.empty() ? "" : " and ",
                                  Counted(left, "longer condition"));
}

}  // namespace

std::string TypeText(const ir::TypePool& types, const ir::Type* type, ir::SpellSymbol spell,
                     bool for_scripts) {
  if (type == nullptr || type->kind < ir::TypeKind::kTensor) return "?[*]";
  if (!type->ranked) return Printable(ToString(types, *type));
  const auto spell_dim = [&](std::string* out, ir::Dim dim) {
    const std::string text = ToString(types.ExprOf(dim), spell);
    *out += for_scripts ? absl::StrReplaceAll(text, {{",", ";"}, {"[", "("}, {"]", ")"}}) : text;
  };
  return absl::StrCat(DTypeName(type->dtype), "[", absl::StrJoin(type->dims, ",", spell_dim), "]");
}

size_t CheckedModel::Count(Level level) const {
  return std::ranges::count_if(run.reports,
                               [&](const auto& report) { return report->level == level; });
}

int CheckedModel::ExitCode() const {
  if (refused) return kExitUnusable;
  return Count(Level::kError) > 0 ? kExitErrors : kExitOk;
}

CheckedModel Conclude(ir::Compilation& compilation) {
  CheckedModel checked{compilation.Finish(), compilation.refused()};
  if (checked.refused) return checked;
  checked.coverage = compilation.coverage();
  const auto as_it_is = [](std::string_view name) { return Printable(name); };
  for (const auto& [name, type] : compilation.Outputs())
    checked.outputs.emplace_back(name,
                                 TypeText(compilation.module().types(), type, as_it_is, true));
  if (const ir::Contract* contract = compilation.contract())
    checked.conditions = Summary(*contract);
  checked.doubts = compilation.doubts();
  return checked;
}

// MessagePack, unlike JSON, takes strings of any bytes. The run follows it, since it may be large.
std::string Encode(const CheckedModel& checked) {
  const std::string run = SerializeRun(checked.run);
  std::string bytes;
  Json::to_msgpack({{"refused", checked.refused},
                    {"nodes", checked.coverage.nodes},
                    {"gaps", checked.coverage.gaps},
                    {"outputs", checked.outputs},
                    {"conditions", checked.conditions},
                    {"doubts", checked.doubts},
                    {"run_size", run.size()}},
                   bytes);
  return bytes.append(run);
}

absl::StatusOr<CheckedModel> Decode(std::string_view bytes) {
  const Json json = Json::from_msgpack(bytes, /*strict=*/false);
  absl::StatusOr<Run> run = ParseRun(bytes.substr(bytes.size() - json["run_size"].get<size_t>()));
  if (!run.ok()) return run.status();
  CheckedModel checked{*std::move(run)};
  json["refused"].get_to(checked.refused);
  json["nodes"].get_to(checked.coverage.nodes);
  json["gaps"].get_to(checked.coverage.gaps);
  json["outputs"].get_to(checked.outputs);
  json["conditions"].get_to(checked.conditions);
  json["doubts"].get_to(checked.doubts);
  return checked;
}

}  // namespace irtrace::cli
