// Keeps a large model's pages from piling up in the process as it is read from front to back.

#ifndef IRTRACE_IR_ONNX_READ_PAGE_WINDOW_H_
#define IRTRACE_IR_ONNX_READ_PAGE_WINDOW_H_

#include <cstddef>
#include <string_view>

#include "irtrace/trace/files.h"

namespace irtrace::onnx {

class PageWindow {
 public:
  // `file` may be null, and otherwise outlives this object.
  explicit PageWindow(const FileBytes* file) : file_(file) {}

  // Tells it that these bytes have been dealt with. They stay readable.
  void Passed(std::string_view bytes) {
    passed_ += bytes.size();
    if (passed_ < kBytes || file_ == nullptr) return;
    file_->ReleasePages();
    passed_ = 0;
  }

 private:
  static constexpr size_t kBytes = size_t{16} << 20;

  const FileBytes* file_;
  size_t passed_ = 0;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_PAGE_WINDOW_H_
