#include "irtrace/diag/internal/dump_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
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
constexpr std::string_view kStem = "/analyze_fail";
constexpr const char* kBudgetVariable = "IRTRACE_DUMP_MAX_BYTES";

constinit std::atomic<uint64_t> g_bytes_on_disk = 0;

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

absl::StatusOr<uint64_t> Budget(const DumpOptions& options) {
  const std::string text = Environment(kBudgetVariable);
  if (text.empty()) return options.max_bytes_per_process;
  const size_t unit = std::string_view("KMGT").find(absl::ascii_toupper(text.back()));
  const size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  uint64_t number = 0;
  if (!absl::SimpleAtoi(text.substr(0, text.size() - (shift == 0 ? 0 : 1)), &number)) {
    return absl::InvalidArgumentError(
        Cat(kBudgetVariable, " is '", text, "', and not a size such as 500000, 200M or 16G"));
  }
  return number > UINT64_MAX >> shift ? UINT64_MAX : number << shift;
}

// An attempt that fails leaves nothing behind, and so does not count.
absl::StatusOr<std::string> MakeFolderWithinBudget(const DumpOptions& options,
                                                   const std::string& name) {
  static constinit std::atomic<size_t> made = 0;
  const uint64_t budget = Budget(options).value_or(options.max_bytes_per_process);
  if (g_bytes_on_disk.load() >= budget) {
    return absl::ResourceExhaustedError(Cat("this process has used up its ", budget,
                                            " bytes for dumps, which ", kBudgetVariable, " sets"));
  }
  absl::StatusOr<std::string> folder =
      made++ < options.max_per_process
          ? MakeDumpFolder(options, name)
          : absl::ResourceExhaustedError(Cat("this process has reached its limit of ",
                                             Counted(options.max_per_process, "dump")));
  if (!folder.ok()) --made;
  return folder;
}

void Account(DumpFolder& folder) {
  uint64_t bytes = 0;
  for (const char* extension : {".ir", ".pb", ".html", ".sarif"}) {
    struct stat info{};
    if (stat(Cat(folder.path, kStem, extension).c_str(), &info) == 0) bytes += info.st_size;
  }
  g_bytes_on_disk += bytes - std::exchange(folder.bytes_on_disk, bytes);
  folder.bytes_written += bytes;
}

std::string Incomplete(const absl::Status& status) {
  return Cat("the dump is incomplete: ", status.message());
}

}  // namespace

bool DumpsAreBuiltIn() { return true; }

std::string WriteDumpFiles(const Run& run, const DumpOptions& options, const std::string& name,
                           DumpFolder& folder) {
  if (folder.path.empty()) {
    const absl::StatusOr<std::string> made = MakeFolderWithinBudget(options, name);
    if (!made.ok()) return Cat("no dump was written: ", made.status().message());
    folder.path = *made;
  }
  folder.comment = CommentOf(run);
  const std::string stem = Cat(folder.path, kStem);
  absl::Status status = WriteFile(stem + ".ir", RenderListing(run), FileAccess::kOwnerOnly);
  if (status.ok()) folder.listing = stem + ".ir";
  status.Update(WriteFile(stem + ".pb", SerializeRun(run), FileAccess::kOwnerOnly));
  status.Update(WriteFile(stem + ".html", RenderHtml(run), FileAccess::kOwnerOnly));
  status.Update(WriteWholeSarif(stem + ".sarif", run, FileAccess::kOwnerOnly));
  Account(folder);
  if (!status.ok()) return Incomplete(status);
  const absl::Status budget = Budget(options).status();
  return Cat("full report: ", stem, ".ir", budget.ok() ? "" : Cat(" (", budget.message(), ")"));
}

std::string AppendToListing(const Run& run, DumpFolder& folder) {
  const std::string text = RenderAsComments(run, folder.comment);
  const absl::Status status = AppendToFile(folder.listing, text);
  if (!status.ok()) return Incomplete(status);
  g_bytes_on_disk += text.size();
  folder.bytes_on_disk += text.size();
  return "";
}

}  // namespace irtrace::internal
