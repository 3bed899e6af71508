// Reads and analyses arbitrary .ir files.

#include <cstddef>
#include <cstdint>

#include "irtrace/tools/fuzz/compile.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  irtrace::fuzz::Compile("input.ir", {reinterpret_cast<const char*>(data), size});
  return 0;
}
