#include "irtrace/tools/cli/results_json.h"

#include <array>
#include <ostream>
#include <string>

#include "irtrace/tools/cli/console.h"
#include "irtrace/tools/cli/json_text.h"

namespace irtrace::cli {
namespace {

constexpr std::array<const char*, ir::kGapCount> kGapKeys = {
    "unknown_operator", "after_failure", "unread_constant", "unknown_shape", "not_reached"};

Json ResultJson(const Report& report, const TextOptions& text) {
  const SourceFrame* primary = PlacesOf(report).primary;
  const SourceFrame place = primary != nullptr ? *primary : SourceFrame();
  const NodeSnapshot node = report.snapshot.node.value_or(NodeSnapshot());
  return {{"level", LevelName(report.level)},
          {"rule", report.rule->id},
          {"rule_name", report.rule->name},
          {"message", report.message},
          {"node", OrNull(node.name)},
          {"op", OrNull(node.op)},
          {"module", OrNull(ModulePath(ModulesOf(report)))},
          {"file", OrNull(place.file)},
          {"line", OrNull(place.begin.line)},
          {"function", OrNull(place.function)},
          {"text", RenderText(report, text)}};
}

}  // namespace

void ResultsJson::Add(std::string_view path, const CheckedModel& checked, std::string_view dump) {
  const int exit_code = checked.ExitCode();
  Json json = {{"path", path},
               {"status", exit_code == kExitOk       ? "ok"
                          : exit_code == kExitErrors ? "errors"
                                                     : "unreadable"},
               {"errors", checked.Count(Level::kError)},
               {"warnings", checked.Count(Level::kWarning)},
               {"nodes", checked.coverage.nodes},
               {"checked", checked.coverage.nodes - checked.coverage.unchecked()},
               {"unchecked", Json::object()},
               {"outputs", Json::object()},
               {"undecided", checked.doubts},
               {"dump", OrNull(dump)},
               {"results", Json::array()}};
  for (size_t i = 0; i < ir::kGapCount; ++i)
    json["unchecked"][kGapKeys[i]] = checked.coverage.gaps[i];
  for (const auto& [name, type] : checked.outputs) json["outputs"][name] = type;
  for (const auto& report : checked.run.reports)
    json["results"].push_back(ResultJson(*report, text_));
  out_ << (std::exchange(begun_, true) ? ",\n" : "{\"models\":[\n") << JsonText(json) << std::flush;
}

void ResultsJson::Finish(bool ok) { out_ << "\n],\"ok\":" << (ok ? "true" : "false") << "}\n"; }

}  // namespace irtrace::cli
