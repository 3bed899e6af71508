// A tensor of the model, and its elements as the file stores them.

#ifndef IRTRACE_IR_ONNX_READ_TENSOR_VIEW_H_
#define IRTRACE_IR_ONNX_READ_TENSOR_VIEW_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "irtrace/ir/graph/type.h"
#include "irtrace/ir/onnx/read/wire.h"

namespace irtrace::onnx {

// Where a tensor lies that is not in the model's own file.
struct ExternalPlace {
  std::string_view location;
  // UINT64_MAX if the model's number is malformed.
  uint64_t offset = 0;
  uint64_t length = 0;
};

struct TensorView {
  // The whole message.
  Parts bytes;
  std::string_view name;
  ir::DType dtype = ir::DType::kUnknown;
  std::vector<ir::Dim> dims;
  // INT64_MAX if the dims give none.
  size_t count = 0;
  std::string_view raw;
  std::optional<ExternalPlace> external;
};

// Touches none of the elements.
TensorView ReadTensorView(const Parts& bytes, Damage& damage);

// How many elements the file holds, where that can be told without reading a long list.
std::optional<size_t> StoredCount(const TensorView& tensor, Damage& damage);

// The bytes of one element, for the types whose elements the analyzer keeps. 0 for others.
size_t ElementWidth(ir::DType dtype);

// The tensor's type with its elements, or with their extremes if they are many integers. It has
// neither unless the file holds as many as the dims say. The element type has a width.
const ir::Type* TypeWithElements(ir::TypePool& types, const TensorView& tensor, Damage& damage);

// Adds the dims of a repeated field.
void AppendDims(const Wire& wire, std::vector<ir::Dim>& dims);

// The IR numbers element types as ONNX does.
ir::DType DTypeOf(int64_t number);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_TENSOR_VIEW_H_
