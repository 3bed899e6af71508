// Undoes the renaming of onnxruntime's optimiser and quantisers, which name each node that they
// make after a node or a value of the model that they were given.

#ifndef IRTRACE_IR_ONNX_PYTORCH_DERIVED_NAMES_H_
#define IRTRACE_IR_ONNX_PYTORCH_DERIVED_NAMES_H_

#include <string>
#include <string_view>
#include <vector>

namespace irtrace::onnx {

struct GraphName {
  std::string text;
  // Otherwise it names a node.
  bool is_value = false;

  friend bool operator==(const GraphName&, const GraphName&) = default;
};

// What `name` may have been made from, the least changed first: for "fused fc_quant", the
// nodes "fc_quant" and "fc". Each is a guess, until the earlier model turns out to have it.
std::vector<GraphName> EarlierNames(std::string_view name);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_PYTORCH_DERIVED_NAMES_H_
