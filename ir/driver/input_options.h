// What the command line can say of a model's inputs.

#ifndef IRTRACE_IR_DRIVER_INPUT_OPTIONS_H_
#define IRTRACE_IR_DRIVER_INPUT_OPTIONS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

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

struct InputType {
  std::string name;
  // In the IR's syntax.
  std::string type;
};

// "flag=bool[1]{0}"
absl::StatusOr<InputType> ParseInputType(std::string_view text);

// The sizes first, first + step and so on, up to last, which is one of them.
struct DimRange {
  std::string name;
  int64_t first = 0;
  int64_t last = 0;
  int64_t step = 1;
};

// "seq=128", "height=32..1024" or "height=32..1024:32"
absl::StatusOr<DimRange> ParseDimRange(std::string_view text);

struct InputOptions {
  std::vector<InputShape> shapes;
  std::vector<InputType> types;
  std::vector<DimRange> dims;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_DRIVER_INPUT_OPTIONS_H_
