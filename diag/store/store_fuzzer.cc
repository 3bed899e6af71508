// Reads arbitrary reports, and checks that what is accepted can be stored again unchanged.
// docs/debug-table.md says how to run it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "irtrace/diag/store/store.h"
#include "irtrace/trace/table/internal/file_header.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  irtrace::ParseRun(file).IgnoreError();
  // No mutation survives the checksum, so the body also gets a header that fits it.
  const auto run = irtrace::ParseRun(irtrace::internal::WithHeader(
      irtrace::internal::FileKind::kReport, 1,
      file.substr(std::min(size, irtrace::internal::kFileHeaderSize))));
  if (!run.ok()) return 0;
  const auto again = irtrace::ParseRun(irtrace::SerializeRun(*run));
  const auto same = [](const auto& a, const auto& b) { return *a == *b; };
  if (!again.ok() || !std::ranges::equal(run->reports, again->reports, same)) std::abort();
  return 0;
}
