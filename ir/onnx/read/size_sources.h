// Finds the values of a model whose elements may decide a size, an index or a branch. A constant's
// type does not tell: an int32 vector may be a list of indices or a quantised layer's bias.

#ifndef IRTRACE_IR_ONNX_READ_SIZE_SOURCES_H_
#define IRTRACE_IR_ONNX_READ_SIZE_SOURCES_H_

#include <optional>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "irtrace/ir/onnx/read/views.h"

namespace irtrace::onnx {

class SizeSources {
 public:
  // `model` outlives this object.
  explicit SizeSources(const ModelView& model) : model_(model) {}

  // The first call walks the model. Values of different graphs that share a name count as one.
  bool Contains(std::string_view value);

 private:
  const ModelView& model_;
  std::optional<absl::flat_hash_set<std::string_view>> sources_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_SIZE_SOURCES_H_
