// Models that are hard on an analyzer, at any size, in ONNX's text syntax. The tests check
// what they give, and the benchmark how their cost grows.

#ifndef IRTRACE_IR_TESTING_HARD_MODELS_H_
#define IRTRACE_IR_TESTING_HARD_MODELS_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace irtrace::ir {

struct HardModel {
  std::string_view name;
  std::string (*text)(size_t size);
  // The size that the name gives, at which the benchmark runs it.
  size_t large_size;
  // Part of the first message, or empty if the model is sound.
  std::string_view message;
  bool only_warns = false;
};

std::span<const HardModel> HardModels();

// A body with `count` nodes that each fail for a cause of their own.
std::string BadAxes(size_t count, std::string_view operand);

// Functions f0 to f<levels>, of which each but the last has `body` with "NEXT" for the one after
// it. All take x and give y, and the main graph gives f0 an f32[2,3].
std::string CallChain(size_t levels, std::string_view body, std::string_view last_body);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TESTING_HARD_MODELS_H_
