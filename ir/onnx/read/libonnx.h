// libonnx, which only the text forms of a model need. It is loaded when the first is read, since
// that takes longer than checking most models.

#ifndef IRTRACE_IR_ONNX_READ_LIBONNX_H_
#define IRTRACE_IR_ONNX_READ_LIBONNX_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace irtrace::onnx {

// An empty ModelProto. Thread-safe.
absl::StatusOr<std::unique_ptr<google::protobuf::Message>> NewModelProto();

// Parses ONNX's text syntax into one of those. The error is the parser's own text.
absl::Status ParseWithLibonnx(const std::string& text, google::protobuf::Message& model);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_LIBONNX_H_
