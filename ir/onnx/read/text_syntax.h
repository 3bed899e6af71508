// Reads ONNX's text syntax (.onnxtxt). libonnx parses it, and a scan of our own adds the positions
// that its parser does not keep.

#ifndef IRTRACE_IR_ONNX_READ_TEXT_SYNTAX_H_
#define IRTRACE_IR_ONNX_READ_TEXT_SYNTAX_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "irtrace/trace/location.h"

namespace irtrace::onnx {

struct TextModel {
  // The model in binary form. Each node's kPositionKey is an index into `positions`.
  std::string bytes;
  std::vector<Location> positions;
};

// A model without an opset_import has the standard operators at `default_opset`.
absl::StatusOr<TextModel> ParseTextModel(std::string_view text, SourceId file,
                                         int64_t default_opset);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_TEXT_SYNTAX_H_
