// Generates a transformer as PyTorch's dynamo exporter would write it: every node has a Python
// stack, a module path and its FX source, and every value has a recorded type.

#ifndef IRTRACE_TOOLS_BENCH_TRANSFORMER_MODEL_H_
#define IRTRACE_TOOLS_BENCH_TRANSFORMER_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace irtrace::bench {

struct TransformerOptions {
  static constexpr size_t kNodesPerLayer = 25;
  static constexpr size_t kNodesPerDynamicLayer = 33;

  size_t layers = 1;
  // A multiple of 4.
  int64_t width = 256;
  // Each layer has a class and a width of its own, so that no stack, module or shape comes twice.
  bool distinct_layers = false;
  // The batch and the tokens are the symbols batch and seq, and each Reshape computes its target.
  bool dynamic_axes = false;
  // Otherwise the weights lie in a sparse file beside the model.
  bool inline_weights = false;
};

absl::Status WriteTransformer(const TransformerOptions& options, const std::string& path);

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_TRANSFORMER_MODEL_H_
