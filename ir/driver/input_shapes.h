// Gives the inputs of a module other shapes than it declares.

#ifndef IRTRACE_IR_DRIVER_INPUT_SHAPES_H_
#define IRTRACE_IR_DRIVER_INPUT_SHAPES_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "irtrace/ir/graph/graph.h"

namespace irtrace::ir {

struct InputShape {
  std::string name;
  // The ways to read what was typed, likeliest first: "Nxseq" is two dims or one. The first with
  // the input's own rank is taken. Each dim is a size, a symbol or "?".
  std::vector<std::vector<std::string>> readings;
};

// "x=1,3,N,?", "x=" for a scalar, and what other tools take: "x=1x3xN", "x:1x3,y:1x5", "x[1,3]".
// The error says what is wrong with it.
absl::StatusOr<std::vector<InputShape>> ParseInputShapes(std::string_view text);

struct ReshapedInput {
  const Node* parameter;
  const Type* declared;
  // The new shape is not just the declared one with its symbols filled in.
  bool contradicts;
};

// If any input changes, the shapes that the module records are dropped, since they were for the old
// ones. Fails if there is no such input.
absl::StatusOr<std::vector<ReshapedInput>> SetInputShapes(Module& module,
                                                          std::span<const InputShape> shapes);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_DRIVER_INPUT_SHAPES_H_
