// The header that tells a stored file's kind and version, and whether it is whole.
//
//   std::string file = WithHeader(FileKind::kReport, 1, message.SerializeAsString());
//   absl::Status read = ParseBody(FileKind::kReport, 1, file, message);

#ifndef IRTRACE_TRACE_TABLE_FILE_HEADER_H_
#define IRTRACE_TRACE_TABLE_FILE_HEADER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace irtrace::encoding {

enum class FileKind : uint32_t { kTable = 1, kReport = 2 };

inline constexpr size_t kFileHeaderSize = 35;

std::string WithHeader(FileKind kind, uint32_t version, std::string_view body);

// Parses what follows the header, if `file` is whole, of this kind, and no newer than
// `newest_version`.
absl::Status ParseBody(FileKind kind, uint32_t newest_version, std::string_view file,
                       google::protobuf::MessageLite& body);

// "the debug table is corrupted: <what>"
absl::Status Corrupted(FileKind kind, std::string_view what);

}  // namespace irtrace::encoding

#endif  // IRTRACE_TRACE_TABLE_FILE_HEADER_H_
