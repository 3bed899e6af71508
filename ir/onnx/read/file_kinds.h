// Says what a file is that turned out not to be an ONNX model.

#ifndef IRTRACE_IR_ONNX_READ_FILE_KINDS_H_
#define IRTRACE_IR_ONNX_READ_FILE_KINDS_H_

#include <string>
#include <string_view>

#include "irtrace/ir/onnx/read/wire.h"

namespace irtrace::onnx {

// By the first bytes.
bool IsText(std::string_view bytes);

// "it is a Git LFS pointer; ..." `damage` is what reading it as a model ran into.
std::string WhyNotAModel(std::string_view bytes, Damage damage);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_FILE_KINDS_H_
