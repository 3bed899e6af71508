#include "irtrace/ir/text/source_search.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_replace.h"
#include "irtrace/ir/text/python_functions.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxPathBytes = 4096;

bool IsUnder(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

// A model that was exported on Windows has its paths.
std::string WithSlashes(std::string_view path) {
  return absl::StrReplaceAll(AbslView(path), {{"\\", "/"}});
}

// The hub keeps REPO/snapshots/REVISION/FILE as a link to REPO/blobs/HASH.
bool IsStoreOf(const fs::path& store, fs::path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == "snapshots" && folder.parent_path() / "blobs" == store) return true;
  }
  return false;
}

struct Places {
  std::vector<std::string> model_folders;
  std::vector<PathPrefix> mappings;
};

struct Candidate {
  fs::path path;
  // It is the whole recorded path, or what the user mapped that to.
  bool by_path = false;
};

std::vector<Candidate> Candidates(const SourceFile& file, const Places& places) {
  const std::string path = WithSlashes(file.path());
  std::vector<Candidate> candidates;
  if (const std::string mapped = ReplacePrefix(file.path(), places.mappings);
      mapped != file.path()) {
    candidates.push_back({WithSlashes(mapped), true});
  }
  candidates.push_back({path, true});
  for (const fs::path folder : places.model_folders) {
    if (!path.starts_with('/')) candidates.push_back({folder / path, true});
  }
  for (size_t slash = path.find('/'); !file.is_library() && slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    const std::string tail = path.substr(slash + 1);
    for (const fs::path folder : places.model_folders) candidates.push_back({folder / tail});
    candidates.push_back({tail});
  }
  return candidates;
}

// What a file's text says of its being the one that the model recorded.
enum class Evidence : uint8_t { kNone, kAgainst, kEdited, kSame };

Evidence FromLines(const std::map<uint32_t, std::string>& recorded, const SourceFile& candidate) {
  const auto in_place = [&](const auto& line) {
    return !LineDiffers(candidate.Lines(line.first, line.first).value_or(""), line.second);
  };
  if (std::ranges::all_of(recorded, in_place)) return Evidence::kSame;
  absl::flat_hash_set<std::string_view> lines;
  for (const std::string_view line : SplitLines(candidate.text().value_or("")))
    lines.insert(Trim(line));
  const size_t kept = std::ranges::count_if(
      recorded, [&](const auto& line) { return lines.contains(Trim(line.second)); });
  return 2 * kept >= recorded.size() ? Evidence::kEdited : Evidence::kAgainst;
}

Evidence FromFrames(std::span<const RecordedFrame> frames, const SourceFile& candidate) {
  if (frames.empty()) return Evidence::kNone;
  const std::vector<std::string_view> functions = FunctionOfEachLine(candidate.text().value_or(""));
  Evidence evidence = Evidence::kNone;
  for (const RecordedFrame& frame : frames) {
    // A lambda or a comprehension may stand anywhere.
    if (frame.line == 0 || frame.function.starts_with('<')) continue;
    if (frame.line > functions.size() || functions[frame.line - 1] != frame.function)
      return Evidence::kAgainst;
    evidence = Evidence::kSame;
  }
  return evidence;
}

// Relative to the working directory if it lies there, as a user would type it.
std::string ShortPath(const fs::path& real) {
  std::error_code error;
  const fs::path here = fs::canonical(".", error);
  return !error && IsUnder(real, here) ? real.lexically_relative(here) : real;
}

std::optional<LoadedSource> Search(const SourceFile& file, const Places& places,
                                   std::span<const RecordedFrame> frames) {
  if (!file.path().ends_with(".py") || file.path().size() > kMaxPathBytes) return std::nullopt;
  std::vector<std::string> folders = places.model_folders;
  folders.emplace_back(".");
  for (const PathPrefix& mapping : places.mappings) folders.push_back(mapping.to);
  const std::map<uint32_t, std::string> recorded = file.recorded_lines();

  std::optional<LoadedSource> changed;
  for (const Candidate& candidate : Candidates(file, places)) {
    const std::optional<std::string> real = RegularFileUnder(candidate.path, folders);
    if (!real || !real->ends_with(".py")) continue;
    const absl::StatusOr<FileBytes> bytes = FileBytes::Open(*real, 0);
    if (!bytes.ok() || bytes->view().size() > kMaxSourceBytes) continue;
    LoadedSource source{ShortPath(*real), std::string(bytes->view())};
    const SourceFile text("", source.text, nullptr);
    const Evidence evidence =
        recorded.empty() ? FromFrames(frames, text) : FromLines(recorded, text);
    if (evidence == Evidence::kSame || (evidence == Evidence::kNone && candidate.by_path))
      return source;
    if (changed || (evidence != Evidence::kEdited && !candidate.by_path)) continue;
    // With no recorded lines to hold them against, the file's own would be shown as if right.
    if (recorded.empty()) source.text.clear();
    changed = std::move(source);
  }
  return changed;
}

}  // namespace

std::optional<std::string> RegularFileUnder(const fs::path& file,
                                            std::span<const std::string> folders) {
  std::error_code error;
  fs::path real = fs::canonical(file, error);
  if (error || !fs::is_regular_file(real, error)) return std::nullopt;
  if (const fs::path beside = fs::canonical(FolderOf(file.string()), error);
      IsStoreOf(real.parent_path(), beside)) {
    real = beside / file.filename();
  }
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

SourceLoader SearchForSources(std::vector<std::string> model_folders,
                              std::vector<PathPrefix> mappings, const RecordedFrames* frames) {
  return [places = Places{std::move(model_folders), std::move(mappings)},
          frames](const SourceFile& file) {
    const bool has_frames = frames != nullptr && frames->contains(&file);
    return Search(file, places,
                  has_frames ? std::span(frames->at(&file)) : std::span<const RecordedFrame>());
  };
}

}  // namespace irtrace::ir
