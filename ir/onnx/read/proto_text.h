// Reads a model that was saved in protobuf's text format or as JSON, as onnx.save can.

#ifndef IRTRACE_IR_ONNX_READ_PROTO_TEXT_H_
#define IRTRACE_IR_ONNX_READ_PROTO_TEXT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace irtrace::onnx {

// Both give the model in binary form.
absl::StatusOr<std::string> FromTextProto(std::string_view text);
absl::StatusOr<std::string> FromJson(std::string_view text);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_PROTO_TEXT_H_
