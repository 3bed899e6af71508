#include "irtrace/tools/symbolize/symbolize.h"

#include <algorithm>
#include <filesystem>
#include <istream>
#include <optional>
#include <ostream>
#include <system_error>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/graph/stamp_frame.h"
#include "irtrace/tools/symbolize/answer_json.h"
#include "irtrace/tools/symbolize/mentions.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/symbolizer.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMaxSourceBytes = uintmax_t{64} << 20;
// Handles described after a log line for one name. The rest are counted.
constexpr size_t kMaxAnnotations = 4;

// Each is a list of handles, innermost first.
using Matches = std::vector<std::vector<DebugHandle>>;

Matches OneEach(const std::vector<DebugHandle>& handles) {
  Matches matches;
  matches.reserve(handles.size());
  for (const DebugHandle handle : handles) matches.push_back({handle});
  return matches;
}

// The table may name any path. Only a regular file is read, and it is shown only if the table
// already has its hash.
std::optional<std::string> ReadSource(const SymbolizeOptions& options, std::string_view named) {
  const fs::path path = ReplacePrefix(named, options.path_map);
  for (const fs::path& candidate : {path, fs::path(options.table).parent_path() / path}) {
    std::error_code error;
    const uintmax_t size = fs::file_size(candidate, error);
    if (error || size == 0 || size > kMaxSourceBytes) continue;
    const absl::StatusOr<FileBytes> bytes = FileBytes::Open(candidate, kMaxSourceBytes);
    if (bytes.ok()) return std::string(bytes->view());
  }
  return std::nullopt;
}

struct Place {
  std::string_view file;
  uint32_t line = 0;
};

// A colon may also belong to the path, as in C:\model.py.
std::optional<Place> ParsePlace(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::string_view line = colon == std::string_view::npos ? text : text.substr(colon + 1);
  if (text.empty()) return std::nullopt;
  if (line.size() == text.size() || line.find_first_of("/\\") != std::string_view::npos) {
    return Place{text};
  }
  Place place{text.substr(0, colon)};
  if (colon == 0 || !absl::SimpleAtoi(line, &place.line) || place.line == 0) return std::nullopt;
  return place;
}

class Command {
 public:
  Command(const SymbolizeOptions& options, const DebugTable& table, const Producers& producers,
          std::ostream& out, std::ostream& err)
      : json_(options.json),
        table_(table),
        producers_(producers),
        symbolizer_(
            table,
            {.top_type = options.top_type,
             .title = options.title,
             .read_source = [&options](std::string_view path) { return ReadSource(options, path); },
             .plain_hierarchy = options.title.empty()}),
        out_(out),
        err_(err) {}

  bool found_all() const { return found_all_; }

  void LookUp(std::string_view query) {
    const std::vector<DebugHandle> handles = ParseHandles(query);
    if (handles.empty() || (!AnyKnown(handles) && !table_.HandlesNamed(query).empty())) {
      LookUpName(query);
      return;
    }
    found_all_ &= std::ranges::all_of(handles, [&](DebugHandle each) { return Known(each); });
    Answer(query, {handles});
  }

  void LookUpName(std::string_view name) {
    NamedHandles found = HandlesOfNode(table_, producers_, name);
    if (const auto value = producers_.find(name);
        found.handles.empty() && value != producers_.end())
      found = {value->second};
    AnswerAll(name, found.handles, "no node is named ", found.inferred);
  }

  void AnswerAll(std::string_view query, const std::vector<DebugHandle>& handles,
                 std::string_view if_none, bool inferred = false) {
    if (handles.empty()) {
      found_all_ = false;
      err_ << "error: " << if_none << WithoutRunnerCommands(Printable(query)) << "\n";
    }
    Answer(query, OneEach(handles), inferred);
  }

  // Flushes after each line, so that it can follow a running program.
  void Filter(std::istream& in) {
    for (std::string line; out_ && std::getline(in, line); out_.flush()) {
      bool ended = !in.eof();
      if (!json_) out_ << line << (ended ? "\n" : "");
      absl::flat_hash_set<Matches> answered;
      for (const Mention& mention : FindMentions(line)) {
        const auto [matches, inferred] = MatchesOf(mention);
        // One message may name a node in several ways.
        if (matches.empty() || !answered.insert(matches).second) continue;
        if (json_) {
          Answer(mention.text, matches, inferred);
          continue;
        }
        if (!std::exchange(ended, true)) out_ << "\n";
        Annotate(matches, inferred ? mention.text : "");
      }
    }
  }

 private:
  bool Known(DebugHandle handle) const { return !table_.Find(handle).empty(); }

  bool AnyKnown(const std::vector<DebugHandle>& handles) const {
    return std::ranges::any_of(handles, [&](DebugHandle each) { return Known(each); });
  }

  // With whether they are inferred.
  std::pair<Matches, bool> MatchesOf(const Mention& mention) const {
    if (mention.kind == Mention::Kind::kHandles) {
      const std::vector<DebugHandle> handles = ParseHandles(mention.text);
      return {AnyKnown(handles) ? Matches{handles} : Matches(), false};
    }
    const NamedHandles found = mention.kind == Mention::Kind::kNode
                                   ? HandlesOfNode(table_, producers_, mention.text)
                                   : HandlesOfValue(table_, producers_, mention.text);
    return {OneEach(found.handles), found.inferred};
  }

  // `inferred_from` is the name that the handles were guessed from, or empty.
  std::string Described(const std::vector<DebugHandle>& handles,
                        std::string_view inferred_from) const {
    std::string text = symbolizer_.Describe(handles).value_or("");
    if (!AnyKnown(handles)) return text;
    const std::vector<TableOperation> operations = table_.Find(handles[0]);
    const std::string_view name = operations.empty() ? "" : operations[0].node.name();
    const bool lent = !operations.empty() && operations[0].node.derived_by() == ir::kInferred.name;
    const std::string guess = inferred_from.empty()
                                  ? ""
                                  : absl::StrCat(" (inferred from the name ",
                                                 Printable(Abbreviated(inferred_from, 512)), ")");
    return WithoutRunnerCommands(
        absl::StrCat(handles.size() == 1 ? "Handle " : "Handles ", absl::StrJoin(handles, ", "),
                     name.empty() ? "" : ", node ", Printable(Abbreviated(name, 512)), guess,
                     lent ? ", whose line is inferred" : "", ":\n", text));
  }

  void Answer(std::string_view query, const Matches& matches, bool inferred = false) {
    if (json_) {
      WriteAnswerJson(table_, symbolizer_, query, matches, inferred, out_);
      return;
    }
    for (size_t i = 0; i < matches.size() && out_; ++i) {
      out_ << (std::exchange(answered_, true) ? "\n" : "")
           << Described(matches[i], inferred ? query : "");
    }
  }

  void Annotate(const Matches& matches, std::string_view inferred_from) {
    for (size_t i = 0; i < std::min(matches.size(), kMaxAnnotations); ++i) {
      const std::string text = Described(matches[i], inferred_from);
      for (const std::string_view line : absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
        out_ << "    " << line << "\n";
      }
    }
    if (matches.size() > kMaxAnnotations) {
      out_ << "    And " << Counted(matches.size() - kMaxAnnotations, "more handle") << ".\n";
    }
  }

  const bool json_;
  const DebugTable& table_;
  const Producers& producers_;
  const Symbolizer symbolizer_;
  std::ostream& out_;
  std::ostream& err_;
  bool answered_ = false;
  bool found_all_ = true;
};

int Refuse(std::string_view why, std::ostream& err) {
  err << "error: " << Printable(why) << "\n";
  return 2;
}

}  // namespace

int RunSymbolize(const SymbolizeOptions& options, const DebugTable& table,
                 const Producers& producers, std::istream& in, std::ostream& out,
                 std::ostream& err) {
  for (const std::string& at : options.at) {
    if (!ParsePlace(at)) return Refuse(absl::StrCat("expected FILE:LINE, but got '", at, "'"), err);
  }
  Command command(options, table, producers, out, err);
  for (const std::string& query : options.queries) command.LookUp(query);
  for (const std::string& name : options.names) command.LookUpName(name);
  for (const std::string& at : options.at) {
    const Place place = *ParsePlace(at);
    command.AnswerAll(at, table.HandlesAt(place.file, place.line), "no handle comes from ");
  }
  for (const std::string& module : options.modules) {
    command.AnswerAll(module, table.HandlesIn(module), "no handle lies in module ");
  }
  if (options.queries.empty() && options.names.empty() && options.at.empty() &&
      options.modules.empty()) {
    command.Filter(in);
  }
  if (!out.flush()) return Refuse("cannot write the output", err);
  return command.found_all() ? 0 : 1;
}

}  // namespace irtrace
