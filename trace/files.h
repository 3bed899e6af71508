// Reads whole files, and writes files that are never seen half-written.

#ifndef IRTRACE_TRACE_FILES_H_
#define IRTRACE_TRACE_FILES_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace irtrace {

// A file's bytes, mapped if it is a regular file: pages that nobody touches are never read.
class FileBytes {
 public:
  // Errors name the path and the cause. A pipe or device may give at most `max_streamed` bytes.
  static absl::StatusOr<FileBytes> Open(const std::string& path,
                                        size_t max_streamed = size_t{1} << 31);

  FileBytes(FileBytes&& other) noexcept;
  FileBytes& operator=(FileBytes&&) = delete;
  ~FileBytes();

  std::string_view view() const { return mapped_.empty() ? std::string_view(streamed_) : mapped_; }

  // Takes the pages read so far out of the process's resident memory. Views stay valid.
  void ReleasePages() const;

 private:
  FileBytes() = default;

  std::string_view mapped_;
  std::string streamed_;
};

enum class FileAccess { kByUmask, kOwnerOnly };

// Appears under its name only when Commit succeeds, and leaves nothing behind otherwise. A path
// that names a pipe or device, such as /dev/stdout, is written directly. With kByUmask, a file that
// is replaced keeps its mode, and its owner and group as far as the process may give them.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path, FileAccess access = FileAccess::kByUmask);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  // The first error so far. After one, Append does nothing.
  const absl::Status& status() const { return status_; }

  // Where the bytes lie until Commit, for a signal handler to remove. Empty for a pipe or device.
  const std::string& temporary_path() const { return temporary_; }

  void Append(std::string_view bytes);
  absl::Status Commit();

 private:
  void Fail();

  std::string path_;
  std::string target_;
  std::string temporary_;
  int file_ = -1;
  absl::Status status_;
};

absl::Status WriteFile(std::string path, std::string_view bytes,
                       FileAccess access = FileAccess::kByUmask);

// Whether writing to `path` would take the place of a file.
bool WouldReplace(const std::string& path);

// Adds to the end of a file that exists, and is not a link.
absl::Status AppendToFile(const std::string& path, std::string_view bytes);

// "cannot <verb> <path>: <what errno says>"
absl::Status FileError(std::string_view verb, std::string_view path);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_FILES_H_
