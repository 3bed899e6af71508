#include "irtrace/tools/file_test/file_test.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/diag/render_text.h"
#include "irtrace/ir/driver/compilation.h"
#include "irtrace/ir/text/printer.h"
#include "irtrace/trace/trace_guard.h"
#include "re2/re2.h"

namespace irtrace {
namespace {

constexpr std::string_view kGoldenMark = "//|";
constexpr LazyRE2 kExpectation = {R"(// *expected-(error|warning|note)(?:@([+-]\d+))?: *(.+))",
                                  RE2::Latin1};
constexpr LazyRE2 kDirective = {R"(\s*// *(passes|golden): *(.*))", RE2::Latin1};

struct Expectation {
  int64_t line;
  std::string level;
  std::string text;
  bool met = false;
};

struct Script {
  // The file without its golden output.
  std::string source;
  std::string golden;
  std::string golden_kind;
  ir::CompileOptions options{.context = {.dump = {.enabled = false}}};
  std::vector<Expectation> expectations;
  std::vector<std::string> failures;
};

void ReadLine(std::string_view line, int64_t number, Script& script) {
  std::string name;
  std::string offset;
  std::string value;
  if (RE2::PartialMatch(line, *kExpectation, &name, &offset, &value)) {
    int32_t lines = 0;
    script.expectations.push_back(
        {number + (absl::SimpleAtoi(offset, &lines) ? lines : 0), name, value});
  } else if (absl::StrContains(line, "// expected-")) {
    script.failures.push_back(
        absl::StrCat(number, ": this is not of the form // expected-error[@+N]: TEXT"));
  } else if (RE2::FullMatch(line, *kDirective, &name, &value) && name == "golden") {
    script.golden_kind = value;
    if (value != "print" && value != "messages")
      script.failures.push_back(absl::StrCat(number, ": golden output is 'print' or 'messages'"));
  } else if (name == "passes") {
    for (const std::string_view each :
         absl::StrSplit(value, absl::ByAnyChar(", "), absl::SkipEmpty())) {
      const ir::Pass* pass = ir::FindPass(each);
      pass != nullptr
          ? script.options.passes.push_back(*pass)
          : script.failures.push_back(absl::StrCat(number, ": there is no pass '", each, "'"));
    }
  }
}

Script ReadScript(std::string_view text) {
  Script script;
  int64_t number = 0;
  for (const std::string_view line : absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
    const std::string_view trimmed = absl::StripTrailingAsciiWhitespace(line);
    if (line.starts_with(kGoldenMark)) {
      absl::StrAppend(&script.golden, trimmed, "\n");
      continue;
    }
    absl::StrAppend(&script.source, line, "\n");
    ReadLine(absl::StripPrefix(trimmed, "\xEF\xBB\xBF"), ++number, script);
  }
  return script;
}

void Match(const std::string& name, const SourceFrame* place, std::string_view level,
           const std::string& text, bool required, Script& script) {
  const int64_t line = place != nullptr && place->file == name ? place->begin.line : 0;
  // A diagnostic that points outside the file may be expected on any line.
  const auto found = std::ranges::find_if(script.expectations, [&](const Expectation& each) {
    return !each.met && each.level == level && (line == 0 || each.line == line) &&
           absl::StrContains(text, each.text);
  });
  if (found != script.expectations.end()) {
    found->met = true;
  } else if (required) {
    script.failures.push_back(absl::StrCat(line, ": unexpected ", text));
  }
}

std::string AsGolden(std::string_view output) {
  std::string golden;
  for (const std::string_view line : absl::StrSplit(absl::StripSuffix(output, "\n"), '\n')) {
    absl::StrAppend(&golden,
                    absl::StripTrailingAsciiWhitespace(absl::StrCat(kGoldenMark, " ", line)), "\n");
  }
  return golden;
}

}  // namespace

FileTestResult RunFileTest(const std::string& name, std::string_view text) {
  Script script = ReadScript(text);
  ir::Compilation compilation(name, script.options, script.source);
  std::string output;
  for (const auto& report : compilation.context()->run().reports) {
    const Places places = PlacesOf(*report);
    Match(name, places.primary, LevelName(report->level), RenderHeadline(*report), true, script);
    for (const LabelledLocation& related : places.related)
      Match(name, &related.source, "note", related.label, false, script);
    output += RenderText(*report);
  }
  for (const Expectation& each : script.expectations) {
    if (!each.met)
      script.failures.push_back(
          absl::StrCat(each.line, ": no ", each.level, " here says: ", each.text));
  }
  if (script.golden_kind == "print" && !compilation.refused()) {
    const TraceGuard active(compilation.traces());
    output = ir::Print(compilation.module(), &compilation.analysis());
  }
  const std::string golden = script.golden_kind.empty() ? "" : AsGolden(output);
  if (golden != script.golden) {
    script.failures.push_back(absl::StrCat(std::ranges::count(script.source, '\n') + 1,
                                           ": the golden output differs; it is now:\n", golden));
  }
  return {std::move(script.failures), script.source + golden};
}

}  // namespace irtrace
