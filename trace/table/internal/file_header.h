// The header that tells a stored file's kind and version, and whether it is whole.

#ifndef IRTRACE_TRACE_TABLE_INTERNAL_FILE_HEADER_H_
#define IRTRACE_TRACE_TABLE_INTERNAL_FILE_HEADER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace irtrace::internal {

enum class FileKind : uint32_t { kTable = 1, kReport = 2 };

inline constexpr size_t kFileHeaderSize = 35;

std::string WithHeader(FileKind kind, uint32_t version, std::string_view body);

// What follows the header, if `file` is whole, of this kind, and no newer than `newest_version`.
absl::StatusOr<std::string_view> CheckedBody(FileKind kind, uint32_t newest_version,
                                             std::string_view file);

// "the debug table is corrupted: <what>"
absl::Status Corrupted(FileKind kind, std::string_view what);

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_TABLE_INTERNAL_FILE_HEADER_H_
