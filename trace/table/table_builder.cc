#include "irtrace/trace/table/table_builder.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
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

bool ShowsTheSame(const CallFrame& a, const CallFrame& b) {
  return a.location == b.location && a.function == b.function && a.modules == b.modules &&
         a.meanings == b.meanings && a.transformed == b.transformed;
}

// Rows are numbered as they are first reached. DebugInfo and SourceId values depend on scheduling,
// so they serve only as the keys of caches.
class TableWriter {
 public:
  TableWriter(const TraceManager& traces, const TableOptions& options, size_t operations)
      : traces_(traces), options_(options) {
    // Callers have frames too.
    out_.provenance.ReserveFrames(operations + operations / 4);
    out_.nodes.Reserve(operations);
    out_.operations.Reserve(operations);
  }

  // A column packs well when its values lie close together. So all operators are numbered first,
  // then all callers, and only then the innermost frames, which mostly just count upwards.
  uint32_t NumberOperator(std::string_view op) { return out_.provenance.AddString(op); }
  encoding::StoredFrame NumberCallers(DebugInfo info) { return Placed(InnermostOf(info)); }

  // `op` and `innermost` are what those two gave for the node.
  void Write(DebugHandle handle, DebugInfo info, std::string_view name, uint32_t op,
             const encoding::StoredFrame& innermost) {
    const uint32_t node = AddNode(info, out_.provenance.AddFrame(innermost), name);
    size_t omitted = 0;
    if (IsFused(traces_, info)) {
      Origins origins = FusedOrigins(traces_, info, options_.max_origins);
      for (Origin& origin : origins.shown) {
        const uint32_t stack = AddFrame(AddCallers(std::move(origin.stack)));
        out_.origins.Append({AddNode(origin.info, stack, {})});
      }
      omitted = origins.total - origins.shown.size();
    }
    out_.operations.Append({handle, op, node, out_.origins.size() - 1, omitted});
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

  static OpenFrame Opened(const encoding::StoredFrame& row, const CallFrame& frame) {
    return {row, frame.location, frame.function, frame.meanings, frame.transformed};
  }

  // Adds all but the innermost frame, and returns that without its place. Neighbours in a program
  // share their outer frames, so those of the last stack are not looked up again.
  OpenFrame AddCallers(CallStack stack) {
    std::vector<CallFrame>& frames = stack.frames;
    if (frames.empty()) return {};
    std::ranges::reverse(frames);
    if (stack.truncated != last_stack_.truncated) last_stack_.frames.clear();
    last_rows_.resize(std::ranges::mismatch(frames, last_stack_.frames, ShowsTheSame).in1 -
                      frames.begin());
    for (size_t i = last_rows_.size(); i < frames.size(); ++i) {
      const uint32_t caller = i == 0 ? 0 : AddFrame(Opened(last_rows_[i - 1], frames[i - 1]));
      encoding::StoredFrame row = {caller, 0, 0, caller == 0 && stack.truncated};
      for (const ModuleScope& each : frames[i].modules) {
        row.module = out_.provenance.AddModule({row.module, each.instance, each.type});
      }
      last_rows_.push_back(row);
    }
    last_stack_ = std::move(stack);
    return Opened(last_rows_.back(), last_stack_.frames.back());
  }

  encoding::StoredFrame Placed(const OpenFrame& frame) {
    encoding::StoredFrame row = frame.row;
    row.place = AddPlace(frame);
    return row;
  }

  uint32_t AddFrame(const OpenFrame& frame) { return out_.provenance.AddFrame(Placed(frame)); }

  // Nodes that were stamped from one file under equal scopes differ only in their own place.
  OpenFrame InnermostOfSource(DebugInfo info, uint32_t scope_handle, const Location& at) {
    const internal::Record scope = traces_.records().Read(scope_handle);
    const auto [found, added] =
        by_scope_.try_emplace({scope.head, scope.value, scope.wide, at.file()});
    if (added) found->second = AddCallers(InlinedStack(traces_, info));
    OpenFrame frame = found->second;
    frame.location = at;
    return frame;
  }

  // Goes back from `info` to a node whose stack is known or must be resolved. `chain` gets the
  // rest.
  OpenFrame InnermostOfOldest(DebugInfo info, std::vector<DebugInfo>& chain) {
    while (true) {
      const internal::Record record = traces_.records().Node(info);
      if (const Location at = internal::OwnLocation(record);
          internal::IsSource(record) && at.known()) {
        return InnermostOfSource(info, record.link(), at);
      }
      if (const auto found = innermost_.find(info); found != innermost_.end()) return found->second;
      const DebugInfo parent = ParentWithSameCalls(traces_, info);
      if (!parent.known()) return innermost_[info] = AddCallers(InlinedStack(traces_, info));
      chain.push_back(std::exchange(info, parent));
    }
  }

  // Resolving a stack walks the whole history, so a chain of rewrites resolves it once.
  OpenFrame InnermostOf(DebugInfo info) {
    std::vector<DebugInfo> chain;
    OpenFrame frame = InnermostOfOldest(info, chain);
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
    absl::InlinedVector<Derivation, 4> history = {LatestDerivation(info)};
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
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, uint64_t, SourceId>, OpenFrame> by_scope_;
  // The stack that was added last, and the row of each frame without its place. Outermost first.
  CallStack last_stack_;
  std::vector<encoding::StoredFrame> last_rows_;
  absl::flat_hash_map<DebugInfo, uint32_t> ancestors_ = {{DebugInfo(), 0}};
};

}  // namespace

TableBuilder::TableBuilder(const TraceManager& traces, TableOptions options)
    : traces_(traces), options_(std::move(options)) {}

DebugHandle TableBuilder::Add(absl::Span<const TableEntry> entries) {
  const std::lock_guard lock(mutex_);
  while (taken_.contains(next_)) ++next_;
  Keep(next_, entries);
  return next_++;
}

absl::Status TableBuilder::AddAs(DebugHandle handle, absl::Span<const TableEntry> entries) {
  const std::lock_guard lock(mutex_);
  if ((handle != 0 && handle < next_) || !taken_.insert(handle).second) {
    return absl::AlreadyExistsError(absl::StrCat("debug handle ", handle, " was added twice"));
  }
  Keep(handle, entries);
  return absl::OkStatus();
}

void TableBuilder::Keep(DebugHandle handle, absl::Span<const TableEntry> entries) {
  for (const TableEntry& entry : entries) {
    const std::string_view op = entry.op.substr(0, UINT32_MAX);
    operations_.push_back({handle, text_.size(), entry.info, static_cast<uint32_t>(op.size())});
    text_.append(op).append(entry.name);
  }
}

TableEntry TableBuilder::EntryAt(size_t index) const {
  const Operation& operation = operations_[index];
  const size_t end =
      index + 1 < operations_.size() ? operations_[index + 1].text_begin : text_.size();
  const std::string_view text(text_.data() + operation.text_begin, end - operation.text_begin);
  return {operation.info, text.substr(0, operation.op_size), text.substr(operation.op_size)};
}

std::string TableBuilder::Serialize() const {
  const std::lock_guard lock(mutex_);
  struct Pending {
    uint32_t index = 0;
    uint32_t op = 0;
    encoding::StoredFrame innermost;
  };
  std::vector<Pending> order(operations_.size());
  for (uint32_t i = 0; i < order.size(); ++i) order[i].index = i;
  if (!std::ranges::is_sorted(operations_, {}, &Operation::handle)) {
    std::ranges::stable_sort(order, {},
                             [&](const Pending& each) { return operations_[each.index].handle; });
  }

  TableWriter writer(traces_, options_, order.size());
  for (Pending& each : order) each.op = writer.NumberOperator(EntryAt(each.index).op);
  for (Pending& each : order) each.innermost = writer.NumberCallers(operations_[each.index].info);
  for (const Pending& each : order) {
    const TableEntry entry = EntryAt(each.index);
    writer.Write(operations_[each.index].handle, entry.info, entry.name, each.op, each.innermost);
  }
  return writer.Serialize();
}

}  // namespace irtrace
