// Reads ONNX's types, tensors and attributes as the IR's.

#ifndef IRTRACE_IR_ONNX_READ_VALUE_READER_H_
#define IRTRACE_IR_ONNX_READ_VALUE_READER_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/graph/type.h"
#include "irtrace/ir/onnx/read/external_data.h"
#include "irtrace/ir/onnx/read/size_sources.h"
#include "irtrace/ir/onnx/read/tensor_view.h"
#include "irtrace/ir/onnx/read/views.h"

namespace irtrace::onnx {

struct NamedTensor {
  std::string_view name;
  const ir::Type* type = nullptr;
  // How many elements it holds, if that is not what its shape says.
  std::optional<size_t> wrong_count;
};

// A weight's elements are never read, and so are in no message or dump. A tensor counts as one
// unless it is a single number, a short int64 or bool tensor, or among the model's SizeSources.
class ValueReader {
 public:
  // Of other types than those of indices, only a vector this short can decide a size.
  static constexpr size_t kMaxFloats = 16;

  // `model` was read from `path`, and outlives this object.
  ValueReader(ir::TypePool& types, const ModelView& model, const std::string& path, Damage& damage)
      : types_(types), damage_(damage), size_sources_(model), external_(model, path) {}

  const ir::Type* ReadType(const Parts& bytes);
  NamedTensor ReadTensor(std::string_view bytes);
  NamedTensor ReadSparseTensor(const Parts& bytes);

  // Attributes that hold graphs are left out. For those of a Constant, `value` names its result.
  std::vector<ir::Attribute> ReadAttributes(std::span<const std::string_view> attributes,
                                            std::string_view value = {});

  // Grows whenever a result depends on how a value is used, and not on its bytes alone.
  size_t questions_of_use() const { return questions_of_use_; }

  ExternalData& external() { return external_; }

 private:
  const ir::Type* ReadNestedType(const Parts& bytes, size_t depth);
  const ir::Type* ReadTensorType(const Parts& bytes);
  ir::Dim DimNamed(std::string_view name);
  bool WantsElements(const TensorView& tensor, std::string_view value);
  const ir::Type* TypeOf(TensorView tensor, std::string_view value);
  std::optional<ir::Attribute> ReadAttribute(std::string_view bytes, std::string_view value);

  ir::TypePool& types_;
  Damage& damage_;
  SizeSources size_sources_;
  ExternalData external_;
  size_t questions_of_use_ = 0;
  absl::flat_hash_map<std::string_view, const ir::Type*> known_types_;
  absl::flat_hash_map<std::string_view, ir::Dim> known_dims_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_VALUE_READER_H_
