#include "irtrace/tools/cli/output_files.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "irtrace/trace/files.h"
#include "re2/re2.h"
#include "zlib.h"

namespace irtrace::cli {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kHeadBytes = 4096;

constexpr LazyRE2 kSarifStart = {
    R"((?s)^(\xEF\xBB\xBF)?\s*\{(.*"\$schema"\s*:\s*"[^"]*sarif|\s*"version"\s*:\s*"2\.1\.0"\s*,\s*"runs"|)"
    R"(\s*"runs"\s*:\s*\[\s*\{.*"driver"))",
    RE2::Latin1};
// What MLIR's printer begins with: the aliases, or the module.
constexpr LazyRE2 kMlirStart = {
    R"(^(\s|//.*\n)*([#!][\w.$]+ = |module (@|attributes |\{)|"builtin\.module"\())", RE2::Latin1};

// Unpacked, if the file is compressed.
std::string HeadOf(const std::string& path) {
  gzFile file = gzopen(path.c_str(), "rb");
  if (file == nullptr) return "";
  std::string head(kHeadBytes, '\0');
  head.resize(std::max(gzread(file, head.data(), kHeadBytes), 0));
  gzclose(file);
  return head;
}

bool IsOfKind(const std::string& path, OutputKind kind) {
  if (kind == OutputKind::kDebugTable) {
    const absl::StatusOr<FileBytes> bytes = FileBytes::Open(path);
    return bytes.ok() && AsDebugTable(bytes->view()).has_value();
  }
  const std::string head = HeadOf(path);
  if (kind == OutputKind::kSarif) return RE2::PartialMatch(head, *kSarifStart);
  return path.ends_with(".mlir") || RE2::PartialMatch(head, *kMlirStart);
}

std::string_view NameOf(OutputKind kind) {
  if (kind == OutputKind::kSarif) return "a SARIF log";
  return kind == OutputKind::kDebugTable ? "a debug table" : "MLIR";
}

}  // namespace

absl::Status MayWrite(const std::string& path, OutputKind kind,
                      std::span<const std::string> inputs) {
  std::error_code error;
  if (path == "-" || !fs::is_regular_file(path, error)) return absl::OkStatus();
  const auto refuse = [&](std::string_view why) {
    return absl::FailedPreconditionError(
        absl::StrCat("will not write ", NameOf(kind), " over ", path, ", which ", why));
  };
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input == "-" ? "/dev/stdin" : input, error))
      return refuse("is an input");
  }
  if (!WouldReplace(path) || fs::file_size(path, error) == 0 || IsOfKind(path, kind))
    return absl::OkStatus();
  return refuse("holds something else; name another file, or remove it first");
}

void RemoveEarlierOutput(const std::string& path) {
  std::error_code error;
  if (WouldReplace(path)) fs::remove(fs::canonical(path, error), error);
}

std::optional<absl::StatusOr<DebugTable>> AsDebugTable(std::string_view bytes) {
  absl::StatusOr<DebugTable> table = DebugTable::FromBytes(bytes);
  if (bytes.empty() || absl::IsInvalidArgument(table.status())) return std::nullopt;
  return table;
}

}  // namespace irtrace::cli
