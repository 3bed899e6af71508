// Feeds libFuzzer's inputs to the readers of all three formats, and on to the analyzer, the passes
// and the printers. Good seeds are testdata/models and ir/testdata.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "irtrace/ir/driver/test_program.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const char* path = bytes.starts_with('\x08')                         ? "input.onnx"
                     : bytes.find("graph @") != std::string_view::npos ? "input.ir"
                                                                       : "input.onnxtxt";
  irtrace::ir::TestOptions options{.print = true};
  if (size % 2 == 1) options.passes = {"inline", "fold", "fuse", "clone"};
  irtrace::ir::CompileForTest(path, bytes, options);
  return 0;
}
