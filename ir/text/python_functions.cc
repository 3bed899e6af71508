#include "irtrace/ir/text/python_functions.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "re2/re2.h"

namespace irtrace::ir {
namespace {

constexpr LazyRE2 kDefinition = {R"(^(?:async\s+)?(?:def|class)\s+([^\s(:\[]+))", RE2::Latin1};

size_t EndOfString(std::string_view text, size_t at) {
  const bool triple = text.substr(at, 3) == R"(""")" || text.substr(at, 3) == "'''";
  const std::string_view quote = text.substr(at, triple ? 3 : 1);
  for (at += quote.size(); at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text.substr(at).starts_with(quote)) return at + quote.size();
    if (!triple && text[at] == '\n') return at;
  }
  return text.size();
}

// A line, with those that brackets, strings and backslashes join to it.
struct Statement {
  // Up to the final line end.
  size_t size = 0;
  // The last character that is code, or 0 if there is none.
  char last = 0;
};

Statement FirstStatement(std::string_view text) {
  Statement statement;
  size_t at = 0;
  for (size_t depth = 0; at < text.size() && (text[at] != '\n' || depth > 0);) {
    const char c = text[at];
    if (c == '#') {
      at = text.find('\n', at);
      continue;
    }
    if (!absl::ascii_isspace(c)) statement.last = c;
    if (c == '(' || c == '[' || c == '{') ++depth;
    if ((c == ')' || c == ']' || c == '}') && depth > 0) --depth;
    if (c == '"' || c == '\'') {
      at = EndOfString(text, at);
    } else if (c == '\\') {
      at += text.substr(at + 1).starts_with("\r\n") ? 3 : 2;
    } else {
      ++at;
    }
  }
  statement.size = std::min(at, text.size());
  return statement;
}

}  // namespace

std::vector<std::string_view> FunctionOfEachLine(std::string_view text) {
  struct Scope {
    size_t indent;
    std::string_view name;
  };
  std::vector<Scope> open;
  std::vector<std::string_view> functions;
  while (!text.empty()) {
    const Statement statement = FirstStatement(text);
    std::string_view code = text.substr(0, statement.size);
    const size_t lines = std::ranges::count(code, '\n') + 1;
    text.remove_prefix(std::min(statement.size + 1, text.size()));
    if (statement.last == 0) {
      functions.resize(functions.size() + lines);
      continue;
    }
    const size_t indent = code.find_first_not_of(" \t");
    code.remove_prefix(indent);
    while (!open.empty() && open.back().indent >= indent) open.pop_back();
    std::string_view function = open.empty() ? "<module>" : open.back().name;
    if (re2::StringPiece found; RE2::PartialMatch(code, *kDefinition, &found)) {
      const std::string_view name(found.data(), found.size());
      open.push_back({indent, name});
      // The body may follow on the same line.
      if (statement.last != ':') function = name;
    }
    functions.insert(functions.end(), lines, function);
  }
  return functions;
}

}  // namespace irtrace::ir
