#include "irtrace/tools/symbolize/mentions.h"

#include <algorithm>
#include <array>
#include <deque>
#include <string>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "re2/set.h"

namespace irtrace {
namespace {

using Kind = Mention::Kind;

struct Form {
  // It has one group.
  std::string_view pattern;
  Kind kind = Kind::kNode;
  // The group is a TensorRT layer, which is named after all the nodes that were fused into it.
  bool is_layer = false;
};

// Where two match at one place, the first wins.
constexpr std::array kForms = std::to_array<Form>({
    // onnxruntime, and the ONNX library within it. An apostrophe within a word ends no name.
    {R"(Node \((.*?)\) (?:Op \(|has |'s input))"},
    {R"((?:Name:|node with name )\\?'((?:[^']|'\w)*?)\\?'(?:\W|$))"},
    {R"(in node \((.*?)\)(?:[.,:;'"\s]|$))"},
    {R"(In Node, \(\\?"(.*?)\\?", )"},
    {R"(node name: (.*?)\): )"},
    {R"(Name: (.*?) OpType: )"},
    {R"(\bNode:(\S+) )"},
    {R"(Duplicate definition of name \((.*?)\)\.)", Kind::kValue},
    // TensorRT's parser.
    {R"(Invalid Node - (\S+))"},
    {R"(In node -?\d+ with name: (.*?) and operator)"},
    {R"re(While parsing node number \d+ \[\w+ -> "(.*?)"\])re", Kind::kValue},
    // Its builder and runtime.
    {R"(\[ONNX Layer: (.*?)\](?:[^\w/.]|$))"},
    {R"(\bI\w+Layer ([^\s(]\S*?):? )"},
    {R"(ForeignNode\[(.*?)\]\})", Kind::kNode, true},
    {R"((?:implementation for|extent of) node ([^{].*?)\.?\)?\s*$)", Kind::kNode, true},
    {R"((?:Error|Miscellaneous) \(((?:\S+ \+ )*\S+): )", Kind::kNode, true},
    {R"((?:\[E\] \[TRT\]|\[TRT\] \[E\]|\[TensorRT\] ERROR:) ((?:\S+ \+ )*\S+): )", Kind::kNode,
     true},
    // A file's handle is matched only to pass over it.
    {R"((?i:file[ _]handle)())"},
    {R"(\b(?i:(?:debug_?)?handle(?:s|\(s\))?) ?[:=#]? ?[{\[]?(\d+(?:, ?\d+)*)\b)", Kind::kHandles},
});

// Latin-1, because a log need not be valid UTF-8.
const RE2& AnyForm() {
  static const absl::NoDestructor<RE2> any(
      absl::StrJoin(kForms, "|", [](std::string* out, const Form& form) { *out += form.pattern; }),
      RE2::Latin1);
  return *any;
}

// RE2 is many times slower at finding the groups of all forms at once than that of one.
class EachForm {
 public:
  EachForm() {
    for (const Form& form : kForms) {
      patterns_.emplace_back(form.pattern, RE2::Latin1);
      whole_.Add(form.pattern, nullptr);
    }
    whole_.Compile();
  }

  // The first form that matches all of `match`, which lies in `line`, and the text of its group.
  std::pair<const Form*, std::string_view> Find(std::string_view line,
                                                std::string_view match) const {
    // The set cannot see the text around the match, so it may name too many. If it runs out of
    // memory it names none, and all are tried.
    std::vector<int> likely;
    const bool narrowed = whole_.Match(match, &likely);
    const size_t begin = match.data() - line.data();
    std::array<std::string_view, 2> groups;
    for (size_t i = 0; i < kForms.size(); ++i) {
      if (narrowed && std::ranges::count(likely, static_cast<int>(i)) == 0) continue;
      if (patterns_[i].Match(line, begin, begin + match.size(), RE2::ANCHOR_BOTH, groups.data(),
                             groups.size())) {
        return {&kForms[i], groups[1]};
      }
    }
    return {kForms.data(), {}};
  }

 private:
  std::deque<RE2> patterns_;
  RE2::Set whole_{RE2::Latin1, RE2::ANCHOR_BOTH};
};

// "Conv_1 + PWN(Sigmoid_2, Mul_3)", or "first...last" for a stretch of the graph.
constexpr LazyRE2 kNodeOfLayer = {R"((?:PWN\(|[\s+|,)]|\.\.\.)*([^\s,()]+?)(?:\.\.\.|[\s,)]|$))",
                                  RE2::Latin1};

}  // namespace

std::vector<Mention> FindMentions(std::string_view line) {
  std::vector<Mention> mentions;
  absl::flat_hash_set<std::pair<std::string_view, Kind>> seen;
  const auto add = [&](std::string_view text, Kind kind) {
    if (!text.empty() && seen.emplace(text, kind).second) mentions.push_back({text, kind});
  };
  std::string_view match;
  for (size_t at = 0; AnyForm().Match(line, at, line.size(), RE2::UNANCHORED, &match, 1);) {
    at = match.data() + match.size() - line.data();
    static const absl::NoDestructor<EachForm> forms;
    auto [form, text] = forms->Find(line, match);
    if (!form->is_layer) {
      add(text, form->kind);
      continue;
    }
    for (std::string_view node; RE2::FindAndConsume(&text, *kNodeOfLayer, &node);)
      add(node, Kind::kNode);
  }
  return mentions;
}

std::vector<DebugHandle> ParseHandles(std::string_view text) {
  std::vector<DebugHandle> handles;
  for (const std::string_view part : absl::StrSplit(text, ',')) {
    if (!absl::SimpleAtoi(part, &handles.emplace_back())) return {};
  }
  return handles;
}

}  // namespace irtrace
