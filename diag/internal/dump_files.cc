#include "irtrace/diag/internal/dump_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "irtrace/diag/html/render_html.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/diag/sarif/sarif_sink.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace::internal {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxNameBytes = 48;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

absl::StatusOr<std::string> MakeUniqueFolder(std::string stem) {
  std::string folder = std::move(stem) + "-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    return FileError("make a folder in", fs::path(folder).parent_path().string());
  }
  return folder;
}

// Anyone can plant a link or folder under a name that is known in advance, so that one is used only
// if it is ours alone.
absl::StatusOr<std::string> PrivateTemporaryFolder() {
  const std::string parent = Environment("TMPDIR");
  const std::string folder =
      fs::path(parent.empty() ? "/tmp" : parent) / Cat("irtrace-", geteuid());
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) return FileError("make", folder);
  struct stat info{};
  const bool ours = lstat(folder.c_str(), &info) == 0 && S_ISDIR(info.st_mode) &&
                    info.st_uid == geteuid() && (info.st_mode & 0077) == 0;
  return ours ? folder : MakeUniqueFolder(folder);
}

absl::StatusOr<std::string> BaseFolder(const DumpOptions& options) {
  for (std::string folder : {options.directory, Environment("IRTRACE_DUMP_DIR"),
                             Environment("TEST_UNDECLARED_OUTPUTS_DIR")}) {
    if (!folder.empty()) return folder;
  }
  return PrivateTemporaryFolder();
}

absl::StatusOr<std::string> MakeDumpFolder(const DumpOptions& options, const std::string& name) {
  const absl::StatusOr<std::string> base = BaseFolder(options);
  if (!base.ok()) return base.status();
  const fs::path rank = fs::path(*base) / Cat("rank_", ProcessRank());
  std::error_code error;
  fs::create_directories(rank, error);
  if (error) {
    errno = error.value();
    return FileError("make", rank.native());
  }

  std::string stem = name.empty() ? "dump" : name.substr(0, kMaxNameBytes);
  for (char& c : stem) {
    if (!absl::ascii_isalnum(c) && c != '-') c = '_';
  }
  return MakeUniqueFolder(rank / stem);
}

// An attempt that fails leaves nothing behind, and so does not count.
absl::StatusOr<std::string> MakeFolderWithinCap(const DumpOptions& options,
                                                const std::string& name) {
  static constinit std::mutex mutex;
  static constinit size_t made = 0;
  const std::lock_guard lock(mutex);
  if (made >= options.max_per_process) {
    return absl::ResourceExhaustedError(
        Cat("this process has reached its limit of ", Counted(options.max_per_process, "dump")));
  }
  absl::StatusOr<std::string> folder = MakeDumpFolder(options, name);
  if (folder.ok()) ++made;
  return folder;
}

}  // namespace

bool DumpsAreBuiltIn() { return true; }

std::string WriteDumpFiles(const Run& run, const DumpOptions& options, const std::string& name,
                           std::string& folder) {
  if (folder.empty()) {
    const absl::StatusOr<std::string> made = MakeFolderWithinCap(options, name);
    if (!made.ok()) return Cat("no dump was written: ", made.status().message());
    folder = *made;
  }
  const std::string stem = folder + "/analyze_fail";
  absl::Status status = WriteFile(stem + ".ir", RenderListing(run), FileAccess::kOwnerOnly);
  status.Update(WriteFile(stem + ".pb", SerializeRun(run), FileAccess::kOwnerOnly));
  status.Update(WriteFile(stem + ".html", RenderHtml(run), FileAccess::kOwnerOnly));
  SarifSink sarif(stem + ".sarif", FileAccess::kOwnerOnly);
  sarif.Write(run, "");
  status.Update(sarif.Close());
  return status.ok() ? Cat("full report: ", stem, ".ir")
                     : Cat("the dump is incomplete: ", status.message());
}

}  // namespace irtrace::internal
