#include "irtrace/ir/source_search.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "irtrace/trace/files.h"

namespace irtrace::ir {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxPathBytes = 4096;

bool IsUnder(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

// A model that was exported on Windows has its paths.
std::string WithSlashes(std::string_view path) { return absl::StrReplaceAll(path, {{"\\", "/"}}); }

struct Candidate {
  fs::path path;
  // Only the file's name matches, which another project's file may share.
  bool by_name_only = false;
};

std::vector<Candidate> Candidates(const SourceFile& file, const std::string& model_folder,
                                  const std::vector<PathPrefix>& mappings) {
  const std::string path = WithSlashes(file.path());
  std::vector<Candidate> candidates;
  if (const std::string mapped = ReplacePrefix(file.path(), mappings); mapped != file.path()) {
    candidates.push_back({WithSlashes(mapped)});
  }
  candidates.push_back({path});
  if (!path.starts_with('/')) candidates.push_back({fs::path(model_folder) / path});
  for (size_t slash = path.find('/'); !file.is_library() && slash != std::string::npos;) {
    const std::string tail = path.substr(slash + 1);
    slash = path.find('/', slash + 1);
    candidates.push_back({fs::path(model_folder) / tail});
    candidates.push_back({tail, slash == std::string::npos});
  }
  return candidates;
}

// How many of the lines that the model recorded stand in `text`.
size_t MatchingLines(const std::map<uint32_t, std::string>& recorded, std::string text) {
  const SourceFile candidate("", std::move(text), nullptr);
  return std::ranges::count_if(recorded, [&](const auto& line) {
    return absl::StripAsciiWhitespace(candidate.Lines(line.first, line.first).value_or("")) ==
           absl::StripAsciiWhitespace(line.second);
  });
}

// Relative to the working directory if it lies there, as a user would type it.
std::string ShortPath(const fs::path& real) {
  std::error_code error;
  const fs::path here = fs::canonical(".", error);
  return !error && IsUnder(real, here) ? real.lexically_relative(here) : real;
}

std::optional<LoadedSource> Search(const SourceFile& file, const std::string& model_folder,
                                   const std::vector<PathPrefix>& mappings) {
  if (!file.path().ends_with(".py") || file.path().size() > kMaxPathBytes) return std::nullopt;
  std::vector<std::string> folders = {model_folder, "."};
  for (const PathPrefix& mapping : mappings) folders.push_back(mapping.to);
  const std::map<uint32_t, std::string> recorded = file.recorded_lines();

  std::optional<LoadedSource> changed;
  for (const Candidate& candidate : Candidates(file, model_folder, mappings)) {
    const std::optional<std::string> real = RegularFileUnder(candidate.path, folders);
    if (!real || !real->ends_with(".py")) continue;
    const absl::StatusOr<FileBytes> bytes = FileBytes::Open(*real, 0);
    if (!bytes.ok() || bytes->view().size() > kMaxSourceBytes) continue;
    LoadedSource source{ShortPath(*real), std::string(bytes->view())};
    const size_t matching = MatchingLines(recorded, source.text);
    if (candidate.by_name_only && matching == 0) continue;
    if (matching == recorded.size()) return source;
    if (!changed) changed = std::move(source);
  }
  return changed;
}

}  // namespace

std::optional<std::string> RegularFileUnder(const fs::path& file,
                                            std::span<const std::string> folders) {
  std::error_code error;
  const fs::path real = fs::canonical(file, error);
  if (error || !fs::is_regular_file(real, error)) return std::nullopt;
  for (const std::string& folder : folders) {
    const fs::path real_folder = fs::canonical(folder, error);
    if (!error && IsUnder(real, real_folder)) return real.string();
  }
  return std::nullopt;
}

std::string FolderOf(std::string_view path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

SourceLoader SearchForSources(std::string model_folder, std::vector<PathPrefix> mappings) {
  return [folder = std::move(model_folder), mappings = std::move(mappings)](
             const SourceFile& file) { return Search(file, folder, mappings); };
}

}  // namespace irtrace::ir
