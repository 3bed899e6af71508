#include "irtrace/trace/table/file_header.h"

#include <limits>

#include "absl/status/statusor.h"
#include "irtrace/proto/provenance.pb.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/table/checksum.h"

namespace irtrace::encoding {
namespace {

constexpr std::string_view kMagic = "irtrace";
// The magic with the tags and lengths before it.
constexpr std::string_view kFirstBytes = "\x0a\x21\x0a\x07irtrace";

std::string_view NameOf(FileKind kind) {
  if (kind == FileKind::kTable) return "debug table";
  return kind == FileKind::kReport ? "report" : "file of an unknown kind";
}

uint32_t Checksum(uint32_t kind, uint32_t version, std::string_view body) {
  return Crc32c(body, Crc32c(Cat(kind, ".", version, ".")));
}

absl::Status Truncated(FileKind kind, std::string_view how) {
  return absl::DataLossError(Cat("the ", NameOf(kind), " is truncated: ", how));
}

bool Parse(std::string_view bytes, google::protobuf::MessageLite& message) {
  return bytes.size() <= std::numeric_limits<int>::max() &&
         message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

absl::StatusOr<std::string_view> CheckedBody(FileKind kind, uint32_t newest_version,
                                             std::string_view file) {
  if (file.empty()) return Truncated(kind, "it is empty");
  if (!kFirstBytes.starts_with(file.substr(0, kFirstBytes.size()))) {
    return absl::InvalidArgumentError(
        Cat("not a ", NameOf(kind), ": it does not start with an irtrace header"));
  }
  if (file.size() < kFileHeaderSize) return Truncated(kind, "it ends within its header");
  proto::FileStart start;
  const bool parsed = Parse(file.substr(0, kFileHeaderSize), start);
  const proto::Header& header = start.header();
  if (!parsed || !header.has_size()) return Corrupted(kind, "its header is malformed");

  const std::string_view body = file.substr(kFileHeaderSize);
  if (body.size() != header.size()) {
    const std::string sizes =
        Cat("its header announces ", header.size(), " bytes, but ", body.size(), " follow");
    return body.size() < header.size() ? Truncated(kind, sizes) : Corrupted(kind, sizes);
  }
  if (header.checksum() != Checksum(header.kind(), header.version(), body)) {
    return Corrupted(kind, "its checksum does not match");
  }
  if (const auto found = static_cast<FileKind>(header.kind()); found != kind) {
    return absl::InvalidArgumentError(
        Cat("not a ", NameOf(kind), ": it is an irtrace ", NameOf(found)));
  }
  if (header.version() == 0) return Corrupted(kind, "it has no format version");
  if (header.version() > newest_version) {
    return absl::UnimplementedError(
        Cat("the ", NameOf(kind), " has format version ", header.version(),
            ", but this release reads only up to version ", newest_version));
  }
  return body;
}

}  // namespace

std::string WithHeader(FileKind kind, uint32_t version, std::string_view body) {
  proto::FileStart start;
  proto::Header& header = *start.mutable_header();
  header.set_magic(std::string(kMagic));
  header.set_kind(static_cast<uint32_t>(kind));
  header.set_version(version);
  header.set_size(body.size());
  header.set_checksum(Checksum(header.kind(), version, body));
  return Cat(start.SerializeAsString(), body);
}

absl::Status ParseBody(FileKind kind, uint32_t newest_version, std::string_view file,
                       google::protobuf::MessageLite& body) {
  const absl::StatusOr<std::string_view> bytes = CheckedBody(kind, newest_version, file);
  if (!bytes.ok()) return bytes.status();
  return Parse(*bytes, body) ? absl::OkStatus() : Corrupted(kind, "it is not a protobuf");
}

absl::Status Corrupted(FileKind kind, std::string_view what) {
  return absl::DataLossError(Cat("the ", NameOf(kind), " is corrupted: ", what));
}

}  // namespace irtrace::encoding
