// Explains the rules, in the terminal and as the docs' reference.

#include "irtrace/ir/mlir/rules.h"

#include <ostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/ir/onnx/rules.h"
#include "irtrace/tools/cli/commands.h"

namespace irtrace::cli {
namespace {

constexpr size_t kColumns = 80;

std::string Wrapped(std::string_view paragraph) {
  std::string out;
  size_t column = 0;
  for (const std::string_view word : absl::StrSplit(paragraph, ' ')) {
    const bool breaks = column > 0 && column + 1 + word.size() > kColumns;
    absl::StrAppend(&out, breaks ? "\n" : column > 0 ? " " : "", word);
    column = breaks || column == 0 ? word.size() : column + 1 + word.size();
  }
  return out + "\n";
}

std::string Indented(std::string_view code) {
  std::string out;
  for (const std::string_view line :
       absl::StrSplit(absl::StripTrailingAsciiWhitespace(code), '\n')) {
    absl::StrAppend(&out, line.empty() ? "" : "    ", line, "\n");
  }
  return out;
}

// Indented code is a block in Markdown too, so only the prose differs between the two forms.
std::string Explanation(const Rule& rule, bool markdown) {
  const auto prose = [&](std::string_view text) {
    return Wrapped(markdown ? absl::StrReplaceAll(text, {{"<", "\\<"}}) : std::string(text));
  };
  return absl::StrCat(
      markdown ? "## " : "", rule.id, " ", rule.name, "\n\n",
      prose(absl::StrCat(rule.summary, " ", rule.description)), "\n",
      rule.level == Level::kError ? "This fails:"
                                  : absl::StrCat("This gives a ", LevelName(rule.level), ":"),
      "\n\n", Indented(rule.example), "\n", prose(rule.help), "\n", Indented(rule.fixed_example));
}

std::string Reference(const RuleSet& rules) {
  std::string out =
      "# Rules\n\n"
      "This page is the output of `irtrace rules --markdown`. `irtrace rules ID` explains one "
      "rule.\n"
      "ONX examples are .onnxtxt files, IRA examples .ir files and MLR examples .mlir files.\n\n"
      "| Rule | Level | Summary |\n|---|---|---|\n";
  for (const Rule* rule : rules.rules()) {
    absl::StrAppend(&out, "| [", rule->id, " ", rule->name, "](#", absl::AsciiStrToLower(rule->id),
                    "-", rule->name, ") | ", LevelName(rule->level), " | ", rule->summary, " |\n");
  }
  for (const Rule* rule : rules.rules()) absl::StrAppend(&out, "\n", Explanation(*rule, true));
  return out;
}

}  // namespace

RuleSet AllRules() {
  RuleSet rules = onnx::OnnxRules();
  rules.Add(ir::IrRules());
  rules.Add(BuiltinRules());
  rules.Add(MlirRules());
  return rules;
}

int Rules(const std::string& id, bool markdown, const Console& console) {
  const RuleSet rules = AllRules();
  if (!id.empty()) {
    const Rule* rule = rules.Find(id);
    if (rule == nullptr)
      return console.Refuse(
          absl::StrCat("there is no rule '", id, "'; `irtrace rules` lists them"));
    console.out << Explanation(*rule, markdown);
  } else if (markdown) {
    console.out << Reference(rules);
  } else {
    for (const Rule* rule : rules.rules()) {
      console.out << absl::StrFormat("%s %-22s %-7s %s\n", rule->id, rule->name,
                                     LevelName(rule->level), rule->summary);
    }
  }
  return kExitOk;
}

}  // namespace irtrace::cli
