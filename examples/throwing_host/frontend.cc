#include "irtrace/examples/throwing_host/frontend.h"

#include <cstdint>
#include <stdexcept>

#include "absl/strings/str_split.h"
#include "irtrace/trace/trace.h"
#include "re2/re2.h"

namespace throwing_host {
namespace {

struct Line {
  // Where a part of the line's text lies.
  irtrace::Location Of(absl::string_view part) const {
    const auto column = static_cast<uint32_t>(part.data() - text.data() + 1);
    return irtrace::Location(file, {number, column},
                             {number, column + static_cast<uint32_t>(part.size())});
  }

  irtrace::SourceId file;
  uint32_t number;
  absl::string_view text;
};

Node ParseCall(const Line& line, const std::string& name, absl::string_view call) {
  const irtrace::TraceGuard at(line.Of(call));
  Node node{name, "", {}, irtrace::Stamp(name)};
  std::string operands;
  if (!RE2::FullMatch(call, R"((\w+)\((.+)\))", &node.op, &operands)) {
    throw std::invalid_argument("expected a call");
  }
  node.operands = absl::StrSplit(operands, ", ");
  return node;
}

Node ParseStatement(const Line& line, const Graph& within) {
  std::string name;
  std::string condition;
  absl::string_view value;
  absl::string_view other;
  if (!RE2::FullMatch(line.text, R"( +(\w+) = (.+?)(?: if (\w+) else (.+))?)", &name, &value,
                      &condition, &other)) {
    throw std::invalid_argument("expected an assignment");
  }
  if (condition.empty()) return ParseCall(line, name, value);
  return {
      name,
      "if",
      {condition},
      irtrace::Stamp(name),
      {{irtrace::Derive(irtrace::kIfTrue, within.debug_info), {ParseCall(line, name, value)}},
       {irtrace::Derive(irtrace::kIfFalse, within.debug_info), {ParseCall(line, name, other)}}}};
}

}  // namespace

Function Parse(const std::string& path, const std::string& text) {
  Line line{irtrace::TraceManager::Current()->AddSource(path, text), 0, ""};
  Function function;
  std::string name;
  irtrace::Location decorators;
  for (const absl::string_view each : absl::StrSplit(text, '\n')) {
    line = {line.file, line.number + 1, each};
    if (each.empty()) continue;
    const irtrace::Location whole(line.file, {line.number});
    absl::string_view parameters;
    const bool defines = RE2::FullMatch(each, R"(def (\w+)\((.*)\):)", &name, &parameters);
    const irtrace::TraceGuard at(name, whole);
    if (each.front() == '@') {
      decorators = whole;
    } else if (defines) {
      function.body.debug_info = irtrace::StampGraph({.name = name, .decorators = decorators});
      std::string parameter;
      for (int length = 0;
           RE2::FindAndConsume(&parameters, R"((\w+)=(\d+))", &parameter, &length);) {
        function.parameters[parameter] = length;
      }
    } else {
      function.body.nodes.push_back(ParseStatement(line, function.body));
    }
  }
  return function;
}

}  // namespace throwing_host
