// Renders stored reports again, with the equal failures of a distributed job as one.

#include <algorithm>
#include <filesystem>
#include <optional>
#include <ostream>
#include <set>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "irtrace/diag/html/render_html.h"
#include "irtrace/diag/markdown.h"
#include "irtrace/diag/sarif/sarif_sink.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/diag/text_sink.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/text.h"

namespace irtrace::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStoredName = "analyze_fail.pb";

struct Stored {
  std::optional<size_t> rank;
  std::string path;

  friend auto operator<=>(const Stored&, const Stored&) = default;
};

// Dumps that hold the same failures.
struct Group {
  Run run;
  std::string example;
  size_t dumps = 0;
  std::set<size_t> ranks;
};

Stored AtPath(const fs::path& file) {
  const std::string folder = file.parent_path().parent_path().filename();
  std::string_view digits = folder;
  size_t rank = 0;
  const bool ranked = absl::ConsumePrefix(&digits, "rank_") && absl::SimpleAtoi(digits, &rank);
  return {ranked ? std::optional(rank) : std::nullopt, file};
}

// Any file of a dump stands for its stored report.
std::vector<Stored> Find(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    return {AtPath(path.stem() == "analyze_fail" ? path.parent_path() / kStoredName : path)};
  }
  std::vector<Stored> found;
  for (fs::recursive_directory_iterator each(path, fs::directory_options::skip_permission_denied,
                                             error);
       !error && each != fs::recursive_directory_iterator(); each.increment(error)) {
    if (each->path().filename() == kStoredName) found.push_back(AtPath(each->path()));
  }
  return found;
}

// What makes two failures equal. Folders are left out, since each rank may have its own.
std::string Identity(const Run& run) {
  std::string identity;
  for (const auto& report : run.reports) {
    absl::StrAppend(&identity, report->rule->id, "\n", report->message, "\n", RenderModule(*report),
                    "\n", report->snapshot.node ? RenderNode(*report->snapshot.node) : "", "\n");
    for (const StackFrame& frame : report->snapshot.frames) {
      absl::StrAppend(&identity, fs::path(frame.source.file).filename().string(), ":",
                      frame.source.begin.line, "\n");
    }
  }
  return identity;
}

// "ranks 0-510, 512"
std::string Heading(const Group& group) {
  if (group.ranks.empty()) return Counted(group.dumps, "dump");
  std::string text = group.ranks.size() == 1 ? "rank " : "ranks ";
  for (auto first = group.ranks.begin(); first != group.ranks.end();) {
    auto last =
        std::adjacent_find(first, group.ranks.end(), [](size_t a, size_t b) { return a + 1 != b; });
    if (last == group.ranks.end()) --last;
    absl::StrAppend(&text, first == group.ranks.begin() ? "" : ", ", *first,
                    last != first ? absl::StrCat("-", *last) : "");
    first = ++last;
  }
  return group.dumps > group.ranks.size() ? absl::StrCat(text, " (", group.dumps, " dumps)") : text;
}

// One run with all the groups' reports, each of which says where it was seen.
Run Merged(const std::vector<Group>& groups, bool label) {
  Run merged = groups[0].run;
  merged.reports.clear();
  for (const Group& group : groups) {
    for (const auto& report : group.run.reports) {
      auto copy = std::make_shared<Report>(*report);
      if (label) copy->notes.push_back({"seen on " + Heading(group)});
      merged.reports.push_back(std::move(copy));
    }
  }
  return merged;
}

void Render(const std::vector<Group>& groups, Format format, bool all_frames,
            const Console& console) {
  const bool label = groups.size() > 1 || groups[0].dumps > 1;
  const auto output = [&](std::string_view text) { console.out << text; };
  if (format == Format::kHtml) return output(RenderHtml(Merged(groups, label)));
  if (format == Format::kSarif) return SarifSink(output).Write(Merged(groups, label), "");
  for (const Group& group : groups) {
    if (&group != groups.data()) output("\n");
    if (label)
      output(absl::StrCat(format == Format::kMarkdown ? "## " : "", Heading(group),
                          format == Format::kMarkdown ? "\n\n" : ":\n"));
    if (format == Format::kText) {
      TextSink({.color = console.color_out, .all_frames = all_frames, .fold_hint = kFoldHint},
               output)
          .Write(
              group.run,
              label ? "one of its dumps: " + fs::path(group.example).parent_path().string() : "");
      continue;
    }
    for (const auto& report : group.run.reports)
      output((report == group.run.reports[0] ? "" : "\n") +
             WithoutRunnerCommands(RenderMarkdown(*report)));
  }
}

}  // namespace

int Explain(const std::vector<std::string>& paths, Format format, bool all_frames,
            const Console& console) {
  int exit_code = kExitOk;
  std::set<Stored> stored;
  for (const std::string& path : paths) {
    const std::vector<Stored> found = Find(path);
    if (found.empty())
      exit_code = console.Refuse(absl::StrCat("there is no ", kStoredName, " under ", path));
    stored.insert(found.begin(), found.end());
  }

  std::vector<Group> groups;
  absl::flat_hash_map<std::string, size_t> by_identity;
  for (const Stored& each : stored) {
    // One rank's damaged dump must not hide those of the others.
    const absl::StatusOr<FileBytes> bytes = FileBytes::Open(each.path);
    absl::StatusOr<Run> run = bytes.ok() ? ParseRun(bytes->view()) : bytes.status();
    if (!run.ok()) {
      exit_code = console.Refuse(absl::StrCat(bytes.ok() ? "cannot read " + each.path + ": " : "",
                                              run.status().message()));
      continue;
    }
    const auto [entry, is_new] = by_identity.try_emplace(Identity(*run), groups.size());
    Group& group =
        is_new ? groups.emplace_back(Group{*std::move(run), each.path}) : groups[entry->second];
    ++group.dumps;
    if (each.rank) group.ranks.insert(*each.rank);
  }
  if (!groups.empty()) Render(groups, format, all_frames, console);
  return exit_code;
}

}  // namespace irtrace::cli
