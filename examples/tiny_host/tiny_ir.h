// A compiler's own IR, for a language in which a value's type is the length of a vector.
//
//   def twice v         a function and its parameters
//     w = concat v v    a node: vec N, add, concat, or a call of an earlier function
//
// A function returns its last node. All that irtrace asks of this IR is the `debug_info` fields.

#ifndef IRTRACE_EXAMPLES_TINY_HOST_TINY_IR_H_
#define IRTRACE_EXAMPLES_TINY_HOST_TINY_IR_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "irtrace/trace/debug_info.h"

namespace tiny {

struct Node {
  std::string name;
  std::string op;
  std::vector<std::string> operands;
  uint32_t line = 0;
  irtrace::DebugInfo debug_info;
};

struct Function {
  std::string name;
  std::vector<std::string> parameters;
  std::vector<Node> nodes;
  uint32_t line = 0;
  irtrace::DebugInfo debug_info;
};

// The last function is the entry, and has no parameters.
using Program = std::vector<Function>;

// What one call of a function has inferred so far.
using Lengths = std::map<std::string, uint64_t>;

// In the result, every name is defined and every operator has the right number of operands.
absl::StatusOr<Program> Parse(std::string_view text);

// Null if there is none.
const Function* Find(const Program& program, std::string_view name);

// "vec3", or nothing for a value that has not been inferred.
std::string TypeOf(const std::string& name, const Lengths& lengths);

// "def twice v", and "  w: vec6 = concat v v".
std::string Print(const Function& function);
std::string Print(const Node& node, const Lengths& lengths);

}  // namespace tiny

#endif  // IRTRACE_EXAMPLES_TINY_HOST_TINY_IR_H_
