#include "irtrace/trace/table/table_builder.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "irtrace/trace/internal/ancestry.h"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/table/internal/stored_table.h"

namespace irtrace {
namespace {

// Whether the file no longer says what it said when the program was traced.
bool HasChanged(const SourceFile& file) {
  return std::ranges::any_of(file.recorded_lines(), [&](const auto& recorded) {
    return file.LineHasChanged(recorded.first);
  });
}

// The parent that has the same stack, but for the place that `info` itself may have. Else unknown.
DebugInfo ParentWithSameCalls(const TraceManager& traces, DebugInfo info) {
  const internal::RecordStore& store = traces.records();
  const internal::Record record = store.Node(info);
  if (record.tag() == internal::Tag::kCalled || internal::ScopeOf(record) != 0) return {};
  if (!internal::MeaningOf(record).empty()) return {};
  const DebugInfo parent = internal::MainParent(store, record);
  if (!internal::OwnLocation(record).known()) return parent;
  // A place of its own can make a frame of a call's scope, or of one that had nothing to show.
  const internal::Record base = store.Node(parent);
  return (base.flags() & internal::kHasLocation) != 0 && internal::ScopeOf(base) == 0 ? parent
                                                                                      : DebugInfo();
}

// Rows are numbered as they are first reached. DebugInfo and SourceId values depend on scheduling,
// so they serve only as the keys of caches.
class TableWriter {
 public:
  TableWriter(const TraceManager& traces, const TableOptions& options)
      : traces_(traces), options_(options) {}

  // A column packs well when its values lie close together. So all operators are numbered first,
  // then all callers, and only then the innermost frames, which mostly just count upwards.
  void NumberOperator(std::string_view op) { out_.provenance.AddString(op); }
  void NumberCallers(DebugInfo info) { AddPlace(InnermostOf(info)); }

  void Write(DebugHandle handle, const TableEntry& entry) {
    const uint32_t node = AddNode(entry.info, StackOf(entry.info), entry.name);
    size_t omitted = 0;
    if (IsFused(traces_, entry.info)) {
      const Origins origins = FusedOrigins(traces_, entry.info, options_.max_origins);
      for (const Origin& origin : origins.shown) {
        const uint32_t stack = AddFrame(AddCallers(origin.stack));
        out_.origins.Append({AddNode(origin.info, stack, {})});
      }
      omitted = origins.total - origins.shown.size();
    }
    out_.operations.Append(
        {handle, out_.provenance.AddString(entry.op), node, out_.origins.size() - 1, omitted});
  }

  std::string Serialize() const { return out_.Serialize(); }

 private:
  struct AddedFile {
    uint32_t row = 0;
    bool has_text = false;
  };

  // A frame that has no row yet, so that only the places which a stack ends in are stored.
  struct OpenFrame {
    encoding::StoredFrame row;
    Location location;
    std::string_view function;
    std::vector<std::string_view> meanings;
    Location transformed;
  };

  AddedFile AddFile(SourceId id) {
    const SourceFile* file = traces_.source(id);
    if (file == nullptr) return {};
    const auto [found, added] = files_.try_emplace(id);
    if (!added) return found->second;
    const std::string path = ReplacePrefix(file->display_path(), options_.path_map);
    encoding::StoredFile stored{path, file->is_library()};
    if (file->text() && !HasChanged(*file)) {
      stored.hash = encoding::SourceHash(*file->text());
      if (options_.embed_source) stored.text = file->text();
    }
    return found->second = {out_.provenance.AddFile(stored), stored.hash.has_value()};
  }

  uint32_t AddPlace(const OpenFrame& frame) {
    const Location& at = frame.location;
    const AddedFile file = AddFile(at.file());
    if (file.row == 0) return out_.provenance.AddPlace({.function = frame.function});
    std::string recorded;
    if (options_.embed_source && !file.has_text) {
      recorded = traces_.source(at.file())->RecordedLine(at.begin().line).value_or("");
    }
    const SourceFile* from = traces_.source(frame.transformed.file());
    const std::string made_by =
        from == nullptr ? ""
                        : MadeBy({at, {}, {}, frame.meanings, frame.transformed},
                                 ReplacePrefix(from->display_path(), options_.path_map));
    return out_.provenance.AddPlace({file.row, at.begin().line, at.begin().column, at.end().line,
                                     at.end().column, frame.function, recorded, made_by});
  }

  // Adds all but the innermost frame, and returns that without its place.
  OpenFrame AddCallers(const CallStack& stack) {
    OpenFrame frame;
    for (size_t i = stack.frames.size(); i-- > 0;) {
      const uint32_t caller = AddFrame(frame);
      frame = {{caller, 0, 0, caller == 0 && stack.truncated},
               stack.frames[i].location,
               stack.frames[i].function,
               stack.frames[i].meanings,
               stack.frames[i].transformed};
      for (const ModuleScope& each : stack.frames[i].modules) {
        frame.row.module = out_.provenance.AddModule({frame.row.module, each.instance, each.type});
      }
    }
    return frame;
  }

  uint32_t AddFrame(OpenFrame frame) {
    frame.row.place = AddPlace(frame);
    return out_.provenance.AddFrame(frame.row);
  }

  // Resolving a stack walks the whole history, so a chain of rewrites resolves it once.
  OpenFrame InnermostOf(DebugInfo info) {
    std::vector<DebugInfo> chain;
    while (!innermost_.contains(info)) {
      if (const DebugInfo parent = ParentWithSameCalls(traces_, info); parent.known()) {
        chain.push_back(std::exchange(info, parent));
      } else {
        innermost_.emplace(info, AddCallers(InlinedStack(traces_, info)));
      }
    }
    OpenFrame frame = innermost_[info];
    std::ranges::reverse(chain);
    for (const DebugInfo each : chain) {
      const Location own = internal::OwnLocation(traces_.records().Node(each));
      if (own.known()) frame.location = own;
      innermost_.emplace(each, frame);
    }
    return frame;
  }

  uint32_t StackOf(DebugInfo info) { return AddFrame(InnermostOf(info)); }

  // The first step of History(info), or one without a kind.
  Derivation LatestDerivation(DebugInfo info) const {
    const internal::RecordStore& store = traces_.records();
    while (true) {
      const internal::Record record = store.Node(info);
      info = internal::MainParent(store, record);
      const TraceKind* kind = internal::KindOf(record);
      if (kind != nullptr || !info.known()) return {kind, info};
    }
  }

  uint32_t Intern(uint32_t stack, std::string_view name, const Derivation& from) {
    return out_.nodes.Intern({stack, out_.provenance.AddString(name),
                              from.kind == nullptr ? 0 : out_.provenance.AddString(from.kind->name),
                              ancestors_.at(from.parent)});
  }

  uint32_t AddNode(DebugInfo info, uint32_t stack, std::string_view name) {
    std::vector<Derivation> history = {LatestDerivation(info)};
    while (!ancestors_.contains(history.back().parent)) {
      history.push_back(LatestDerivation(history.back().parent));
    }
    for (size_t i = history.size() - 1; i > 0; --i) {
      const DebugInfo ancestor = history[i - 1].parent;
      const uint32_t row = Intern(StackOf(ancestor), {}, history[i]);
      ancestors_[ancestor] = row;
    }
    if (!options_.names) return Intern(stack, {}, history[0]);
    return Intern(stack, name.empty() ? Name(traces_, info) : name, history[0]);
  }

  const TraceManager& traces_;
  const TableOptions& options_;
  internal::TableEncoder out_;
  absl::flat_hash_map<SourceId, AddedFile> files_;
  absl::flat_hash_map<DebugInfo, OpenFrame> innermost_;
  absl::flat_hash_map<DebugInfo, uint32_t> ancestors_ = {{DebugInfo(), 0}};
};

}  // namespace

TableBuilder::TableBuilder(const TraceManager& traces, TableOptions options)
    : traces_(traces), options_(std::move(options)) {}

DebugHandle TableBuilder::Add(absl::Span<const TableEntry> entries) {
  const std::lock_guard lock(mutex_);
  while (!taken_.insert(next_).second) ++next_;
  Keep(next_, entries);
  return next_++;
}

absl::Status TableBuilder::AddAs(DebugHandle handle, absl::Span<const TableEntry> entries) {
  const std::lock_guard lock(mutex_);
  if (!taken_.insert(handle).second) {
    return absl::AlreadyExistsError(absl::StrCat("debug handle ", handle, " was added twice"));
  }
  Keep(handle, entries);
  return absl::OkStatus();
}

void TableBuilder::Keep(DebugHandle handle, absl::Span<const TableEntry> entries) {
  for (const TableEntry& entry : entries) {
    operations_.push_back({handle, entry.info, std::string(entry.op), std::string(entry.name)});
  }
}

std::string TableBuilder::Serialize() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<DebugHandle, size_t>> order;
  order.reserve(operations_.size());
  for (const Operation& each : operations_) order.emplace_back(each.handle, order.size());
  std::ranges::sort(order);

  TableWriter writer(traces_, options_);
  for (const auto& [handle, index] : order) writer.NumberOperator(operations_[index].op);
  for (const auto& [handle, index] : order) writer.NumberCallers(operations_[index].info);
  for (const auto& [handle, index] : order) {
    const Operation& operation = operations_[index];
    writer.Write(handle, {operation.info, operation.op, operation.name});
  }
  return writer.Serialize();
}

}  // namespace irtrace
