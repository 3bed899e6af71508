#include "irtrace/tools/cli/output_files.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "irtrace/trace/files.h"
#include "irtrace/trace/strings.h"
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
  return RE2::PartialMatch(HeadOf(path), *kSarifStart);
}

std::string_view NameOf(OutputKind kind) {
  return kind == OutputKind::kSarif ? "a SARIF log" : "a debug table";
}

}  // namespace

absl::Status MayWrite(const std::string& path, OutputKind kind,
                      std::span<const std::string> inputs) {
  std::error_code error;
  if (path == "-" || !fs::is_regular_file(path, error)) return absl::OkStatus();
  const auto refuse = [&](std::string_view why) {
    return absl::FailedPreconditionError(
        Cat("will not write ", NameOf(kind), " over ", path, ", which ", why));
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
