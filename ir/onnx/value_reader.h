// Reads ONNX's types, tensors and attributes as the IR's.

#ifndef IRTRACE_IR_ONNX_VALUE_READER_H_
#define IRTRACE_IR_ONNX_VALUE_READER_H_

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/ir/onnx/wire.h"
#include "irtrace/ir/operator.h"
#include "irtrace/ir/type.h"

namespace irtrace::onnx {

struct NamedTensor {
  std::string_view name;
  const ir::Type* type = nullptr;
};

class ValueReader {
 public:
  // Only sizes, indices and scales can decide a shape. A float tensor that is longer than this, is
  // no vector or is named like a parameter is a weight: it is never read, and so is in no dump.
  static constexpr size_t kMaxFloats = 16;

  // External data is read only from under `folder`, and only for tensors that small.
  ValueReader(ir::TypePool& types, std::string folder, Damage& damage)
      : types_(types), folder_(std::move(folder)), damage_(damage) {}

  const ir::Type* ReadType(std::string_view bytes);
  NamedTensor ReadTensor(std::string_view bytes);
  NamedTensor ReadSparseTensor(std::string_view bytes);

  // Attributes that hold graphs are left out.
  std::vector<ir::Attribute> ReadAttributes(std::span<const std::string_view> attributes);

  // The files that tensors were said to be in, and how many tensors each holds.
  const std::map<std::string_view, size_t>& external_files() const { return external_files_; }

 private:
  const ir::Type* ReadNestedType(std::string_view bytes, size_t depth);
  const ir::Type* ReadTensorType(std::string_view bytes);
  std::string ReadExternal(std::span<const std::string_view> entries, size_t size);
  std::optional<ir::Attribute> ReadAttribute(std::string_view bytes);

  ir::TypePool& types_;
  const std::string folder_;
  Damage& damage_;
  absl::flat_hash_map<std::string_view, const ir::Type*> known_types_;
  std::map<std::string_view, size_t> external_files_;
};

// The IR numbers element types as ONNX does.
ir::DType DTypeOf(int64_t number);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_VALUE_READER_H_
