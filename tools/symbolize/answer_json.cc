#include "irtrace/tools/symbolize/answer_json.h"

#include <optional>
#include <ostream>
#include <string>
#include <utility>

#include "irtrace/trace/text.h"
#include "nlohmann/json.hpp"

namespace irtrace {
namespace {

using Json = nlohmann::ordered_json;

// Frames share their strings, so a small table could otherwise give a huge answer.
constexpr size_t kMaxTextBytes = 4096;
constexpr size_t kMaxDerivations = 64;

Json Text(std::string_view text) { return Abbreviated(text, kMaxTextBytes); }

std::string Dumped(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Json FrameJson(const TableFrame& frame, const TableSources& sources) {
  Json json = Json::object();
  if (!frame.file.path.empty()) json["file"] = Text(frame.file.path);
  for (const auto& [key, number] : {std::pair("line", frame.line),
                                    {"column", frame.column},
                                    {"end_line", frame.end_line},
                                    {"end_column", frame.end_column}}) {
    if (number != 0) json[key] = number;
  }
  if (!frame.function.empty()) json["function"] = Text(frame.function);
  if (frame.file.library) json["library"] = true;
  for (const TableModule& module : frame.modules) {
    json["modules"].push_back({{"instance", Text(module.instance)}, {"type", Text(module.type)}});
  }
  const std::string_view line = sources.Line(frame.file, frame.line).value_or(frame.recorded_line);
  if (!line.empty()) json["text"] = Text(line);
  return json;
}

Json OperationJson(DebugHandle handle, const TableOperation& operation) {
  Json json = {{"handle", handle}, {"op", Text(operation.op)}};
  if (!operation.node.name().empty()) json["name"] = Text(operation.node.name());
  std::optional<TableNode> node = operation.node;
  for (size_t i = 0; i < kMaxDerivations && node && !node->derived_by().empty(); ++i) {
    json["derived_by"].push_back(Text(node->derived_by()));
    node = node->derived_from();
  }
  if (const size_t origins = operation.origins.size() + operation.omitted_origins; origins != 0) {
    json["fused_from"] = origins;
  }
  return json;
}

Json MatchJson(const DebugTable& table, const Symbolizer& symbolizer,
               const std::vector<DebugHandle>& handles) {
  const Symbolized found = symbolizer.Symbolize(handles).value_or(Symbolized());
  Json json = {{"handles", handles}, {"operations", Json::array()}, {"stacks", Json::array()}};
  for (const DebugHandle handle : handles) {
    for (const TableOperation& operation : table.Find(handle)) {
      json["operations"].push_back(OperationJson(handle, operation));
    }
  }
  for (const auto& [stack, hierarchy] : found.stacks) {
    Json each = {{"module_hierarchy", hierarchy}, {"frames", Json::array()}};
    for (const TableFrame& frame : stack.frames) {
      each["frames"].push_back(FrameJson(frame, symbolizer.sources()));
    }
    if (stack.truncated) each["truncated"] = true;
    json["stacks"].push_back(std::move(each));
  }
  if (found.omitted_stacks != 0) json["omitted_stacks"] = found.omitted_stacks;
  if (!found.ambiguous.empty()) json["ambiguous"] = found.ambiguous;
  if (!found.missing.empty()) json["missing"] = found.missing;
  return json;
}

}  // namespace

void WriteAnswerJson(const DebugTable& table, const Symbolizer& symbolizer, std::string_view query,
                     std::span<const std::vector<DebugHandle>> matches, bool inferred,
                     std::ostream& out) {
  // One match at a time, because a query may match the whole table.
  out << R"({"query":)" << Dumped(query) << (inferred ? R"(,"inferred":true)" : "")
      << R"(,"matches":[)";
  for (size_t i = 0; i < matches.size() && out; ++i) {
    out << (i == 0 ? "" : ",") << Dumped(MatchJson(table, symbolizer, matches[i]));
  }
  out << "]}\n";
}

}  // namespace irtrace
