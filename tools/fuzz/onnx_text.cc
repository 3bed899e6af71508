// Reads and analyses arbitrary models in ONNX's text syntax.

#include <cstddef>
#include <cstdint>

#include "irtrace/tools/fuzz/compile.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  irtrace::fuzz::Compile("input.onnxtxt", {reinterpret_cast<const char*>(data), size});
  return 0;
}
