#include "irtrace/trace/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace irtrace {
namespace {

// As absl::ErrnoToStatusCode has it for what a file can give. Abseil lacks that before 2022.
absl::StatusCode CodeOf(int error) {
  using enum absl::StatusCode;
  const auto among = [error](auto... errors) { return ((error == errors) || ...); };
  if (among(ENOENT, ENODEV, ENXIO)) return kNotFound;
  if (among(EACCES, EPERM, EROFS)) return kPermissionDenied;
  if (among(EEXIST)) return kAlreadyExists;
  if (among(EINVAL, ENAMETOOLONG)) return kInvalidArgument;
  if (among(EBADF, EBUSY, EISDIR, ENOTDIR, ENOTEMPTY, EPIPE, ETXTBSY)) return kFailedPrecondition;
  if (among(EDQUOT, EMFILE, EMLINK, ENFILE, ENOMEM, ENOSPC)) return kResourceExhausted;
  if (among(EFBIG, EOVERFLOW)) return kOutOfRange;
  if (among(ENOSYS, ENOTSUP, EXDEV)) return kUnimplemented;
  return among(EAGAIN, EINTR) ? kUnavailable : kUnknown;
}

// Such a name may lead to a regular file, but to one that the shell has open and must stay.
bool NamesAnOpenFile(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

// Writing past RLIMIT_FSIZE raises SIGXFSZ, which ends a process that has not asked otherwise.
bool FitsSizeLimit(int file, size_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return true;
  struct stat info{};
  return fstat(file, &info) != 0 || !S_ISREG(info.st_mode) ||
         static_cast<rlim_t>(info.st_size) + bytes <= limit.rlim_cur;
}

// Where this fails, as on a file system without modes, the file stays its owner's alone.
void TakeOverAccess(int file, const struct stat& old) {
  const bool same_group = fchown(file, old.st_uid, old.st_gid) == 0 ||
                          fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
  // What the old group might do must not pass to another.
  fchmod(file, same_group ? old.st_mode & 0777 : (old.st_mode & 0707) | (old.st_mode & 0007) << 3);
}

// Sets errno if it fails.
bool WriteWhole(int file, std::string_view bytes) {
  if (!FitsSizeLimit(file, bytes.size())) {
    errno = EFBIG;
    return false;
  }
  while (!bytes.empty()) {
    const ssize_t count = write(file, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace

bool WouldReplace(const std::string& path) {
  struct stat info{};
  return !NamesAnOpenFile(path) && stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode);
}

absl::Status FileError(std::string_view verb, std::string_view path) {
  const int error = errno;
  return {CodeOf(error), absl::StrCat("cannot ", std::string(verb), " ", std::string(path), ": ",
                                      std::generic_category().message(error))};
}

absl::StatusOr<FileBytes> FileBytes::Open(const std::string& path, size_t max_streamed) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return FileError("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat info{};
  if (fstat(file, &info) != 0) return FileError("read", path);

  FileBytes bytes;
  if (S_ISREG(info.st_mode) && info.st_size > 0) {
    const auto size = static_cast<size_t>(info.st_size);
    void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (mapping == MAP_FAILED) return FileError("read", path);
    bytes.mapped_ = {static_cast<const char*>(mapping), size};
    return bytes;
  }
  std::array<char, 16384> block{};
  while (bytes.streamed_.size() <= max_streamed) {
    const ssize_t count = read(file, block.data(), block.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) return FileError("read", path);
    if (count > 0) bytes.streamed_.append(block.data(), count);
  }
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot read ", path, ": it is a stream of more than ", max_streamed, " bytes"));
}

FileBytes::FileBytes(FileBytes&& other) noexcept
    : mapped_(std::exchange(other.mapped_, {})), streamed_(std::move(other.streamed_)) {}

FileBytes::~FileBytes() {
  if (!mapped_.empty()) munmap(const_cast<char*>(mapped_.data()), mapped_.size());
}

void FileBytes::ReleasePages() const {
  if (!mapped_.empty()) madvise(const_cast<char*>(mapped_.data()), mapped_.size(), MADV_DONTNEED);
}

AtomicFile::AtomicFile(std::string path, FileAccess access) : path_(std::move(path)) {
  struct stat info{};
  const bool exists = stat(path_.c_str(), &info) == 0;
  if (NamesAnOpenFile(path_) || (exists && !S_ISREG(info.st_mode))) {
    file_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    // Replace what a symbolic link names, not the link.
    std::error_code error;
    target_ = std::filesystem::canonical(path_, error).string();
    if (error) target_ = path_;
    static constinit std::atomic<unsigned> serial = 0;
    do {
      temporary_ = std::filesystem::path(target_).replace_filename(
          absl::StrCat(".irtrace-", getpid(), "-", serial++, ".tmp"));
      file_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                   access == FileAccess::kOwnerOnly || exists ? 0600 : 0666);
    } while (file_ < 0 && errno == EEXIST);
    if (file_ >= 0 && exists && access == FileAccess::kByUmask) TakeOverAccess(file_, info);
  }
  if (file_ < 0) {
    Fail();
    temporary_.clear();
  }
}

AtomicFile::~AtomicFile() {
  if (file_ >= 0) close(file_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::Fail() { status_.Update(FileError("write", path_)); }

void AtomicFile::Append(std::string_view bytes) {
  if (status_.ok() && !WriteWhole(file_, bytes)) Fail();
}

absl::Status AtomicFile::Commit() {
  if (file_ >= 0 && close(std::exchange(file_, -1)) != 0) Fail();
  if (status_.ok() && !temporary_.empty()) {
    rename(temporary_.c_str(), target_.c_str()) == 0 ? temporary_.clear() : Fail();
  }
  return status_;
}

absl::Status AppendToFile(const std::string& path, std::string_view bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0) return FileError("write", path);
  const absl::Cleanup closer = [file] { close(file); };
  return WriteWhole(file, bytes) ? absl::OkStatus() : FileError("write", path);
}

absl::Status WriteFile(std::string path, std::string_view bytes, FileAccess access) {
  AtomicFile file(std::move(path), access);
  file.Append(bytes);
  return file.Commit();
}

}  // namespace irtrace
