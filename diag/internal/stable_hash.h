// A hash of text that is the same in every run and every release.

#ifndef IRTRACE_DIAG_INTERNAL_STABLE_HASH_H_
#define IRTRACE_DIAG_INTERNAL_STABLE_HASH_H_

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "irtrace/trace/table/checksum.h"

namespace irtrace::internal {

// Hexadecimal digits: a checksum and the length.
inline std::string StableHash(std::string_view text) {
  return absl::StrCat(absl::Hex(encoding::Crc32c(text), absl::kZeroPad8),
                      absl::Hex(text.size(), absl::kZeroPad4));
}

}  // namespace irtrace::internal

#endif  // IRTRACE_DIAG_INTERNAL_STABLE_HASH_H_
