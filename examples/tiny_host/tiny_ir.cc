#include "tiny_ir.h"

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace tiny {
namespace {

// Whether `node` can be the next of the program's last function.
bool Fits(const Node& node, const Program& program) {
  if (uint32_t length = 0; node.op == "vec") {
    return node.operands.size() == 1 && absl::SimpleAtoi(node.operands[0], &length);
  }
  const Function& function = program.back();
  const auto defined = [&](const std::string& name) {
    return absl::c_linear_search(function.parameters, name) ||
           absl::c_any_of(function.nodes, [&](const Node& each) { return each.name == name; });
  };
  if (!absl::c_all_of(node.operands, defined)) return false;
  if (node.op == "add" || node.op == "concat") return node.operands.size() == 2;
  const Function* callee = Find(program, node.op);
  return callee != nullptr && callee != &function && !callee->nodes.empty() &&
         callee->parameters.size() == node.operands.size();
}

}  // namespace

absl::StatusOr<Program> Parse(std::string_view text) {
  Program program;
  uint32_t number = 0;
  for (const absl::string_view line : absl::StrSplit(std::string(text), '\n')) {
    ++number;
    const std::vector<std::string> words = absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (words.empty()) continue;
    if (words.size() >= 2 && words[0] == "def") {
      program.push_back({words[1], {words.begin() + 2, words.end()}, {}, number});
      continue;
    }
    if (words.size() >= 3 && words[1] == "=" && !program.empty()) {
      const Node node{words[0], words[2], {words.begin() + 3, words.end()}, number};
      if (Fits(node, program)) {
        program.back().nodes.push_back(node);
        continue;
      }
    }
    return absl::InvalidArgumentError(absl::StrCat("line ", number, " is not a valid def or node"));
  }
  if (program.empty() || program.back().nodes.empty() || !program.back().parameters.empty()) {
    return absl::InvalidArgumentError("the last function needs a node and no parameters");
  }
  return program;
}

const Function* Find(const Program& program, std::string_view name) {
  const auto found =
      absl::c_find_if(program, [&](const Function& each) { return each.name == name; });
  return found == program.end() ? nullptr : &*found;
}

std::string TypeOf(const std::string& name, const Lengths& lengths) {
  return lengths.count(name) > 0 ? absl::StrCat("vec", lengths.at(name)) : "";
}

std::string Print(const Function& function) {
  return absl::StrCat("def ", function.name, function.parameters.empty() ? "" : " ",
                      absl::StrJoin(function.parameters, " "));
}

std::string Print(const Node& node, const Lengths& lengths) {
  const std::string type = TypeOf(node.name, lengths);
  return absl::StrCat("  ", node.name, type.empty() ? "" : ": ", type, " = ", node.op, " ",
                      absl::StrJoin(node.operands, " "));
}

}  // namespace tiny
