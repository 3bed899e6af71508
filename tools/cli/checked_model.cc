#include "irtrace/tools/cli/checked_model.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/tools/cli/console.h"
#include "irtrace/trace/text.h"
#include "nlohmann/json.hpp"

namespace irtrace::cli {
namespace {

using Json = nlohmann::json;

std::string OutputType(const ir::TypePool& types, const ir::Type* type) {
  if (type == nullptr || type->kind < ir::TypeKind::kTensor) return "?[*]";
  if (!type->ranked) return Printable(ToString(types, *type));
  const auto spell = [&](std::string* out, ir::Dim dim) {
    *out += dim >= ir::kUnknownDim ? DimToString(types, dim)
                                   : absl::StrReplaceAll(Printable(types.SymbolName(dim)),
                                                         {{",", ";"}, {"[", "("}, {"]", ")"}});
  };
  return absl::StrCat(DTypeName(type->dtype), "[", absl::StrJoin(type->dims, ",", spell), "]");
}

}  // namespace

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
  const ir::Module& module = compilation.module();
  const ir::Activation& main = compilation.analysis().storage.front();
  for (const ir::Node* output : module.main().outputs) {
    if (output != nullptr)
      checked.outputs.emplace_back(output->name, OutputType(module.types(), main.TypeOf(output)));
  }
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
  return checked;
}

}  // namespace irtrace::cli
