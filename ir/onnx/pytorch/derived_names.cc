#include "irtrace/ir/onnx/pytorch/derived_names.h"

#include <cstddef>

#include "re2/re2.h"

namespace irtrace::onnx {
namespace {

// Each tool adds an affix or two, so more are no tool's work.
constexpr size_t kMaxAffixes = 8;

// Added to a name that is taken. What is left is not the name of the node that this one came from.
constexpr LazyRE2 kToken = {R"((.+)_token_\d+)", RE2::Latin1};
constexpr LazyRE2 kPrefixOfNode = {R"(fused (.+))", RE2::Latin1};
constexpr LazyRE2 kSuffixOfNode = {
    R"((.+?)(?:/\w+(?:Fusion|Transformer)/?|/duplicated|_transformed|)"
    R"(_quant(?:_scales_mul|_output_scale_mul)?|_Q[248]|_Bnb4|_MatMul|_Add|_(?:in|out)put_cast_?\d+))",
    RE2::Latin1};
constexpr LazyRE2 kSuffixOfValue = {
    R"((.+?)(?:(?:_bn|_mul)?_nchwc|_nhwc|_(?:Deq|Q)uantizeLinear(?:_Output|_Input)?|)"
    R"(_output_quantized(?:_cast(?:_output)?)?|_quantized|_bias_add|_?quant_scaled_output))",
    RE2::Latin1};

}  // namespace

std::vector<GraphName> EarlierNames(std::string_view name) {
  std::vector<GraphName> names;
  for (size_t i = 0; i < kMaxAffixes; ++i) {
    std::string_view rest;
    if (RE2::FullMatch(name, *kToken, &rest)) {
      name = rest;
      continue;
    }
    const bool is_value = RE2::FullMatch(name, *kSuffixOfValue, &rest);
    if (!is_value && !RE2::FullMatch(name, *kPrefixOfNode, &rest) &&
        !RE2::FullMatch(name, *kSuffixOfNode, &rest))
      break;
    // A value that was split off another is named after it as a node is.
    names.push_back({std::string(rest), is_value || (!names.empty() && names.back().is_value)});
    name = rest;
  }
  return names;
}

}  // namespace irtrace::onnx
