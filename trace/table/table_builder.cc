#include "irtrace/trace/table/table_builder.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "irtrace/trace/internal/ancestry.h"
#include "irtrace/trace/internal/innermost_frame.h"
#include "irtrace/trace/internal/origin_walk.h"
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
  if (record.tag() == internal::Tag::kCalled || !internal::MeaningOf(record).empty()) return {};
  const DebugInfo parent = internal::MainParent(store, record);
  if (const uint32_t scope = internal::ScopeOf(record); scope != 0) {
    // A further rewrite within the same call guard adds nothing.
    const bool same_call =
        scope == internal::ScopeOf(store.Node(parent)) && internal::CallOfScope(store, scope) != 0;
    return same_call ? parent : DebugInfo();
  }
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
      auto [extends_last, origins] = origin_walk_.Next(info);
      if (!extends_last) last_origins_.clear();
      for (Origin& origin : origins.shown) {
        const uint32_t stack = AddFrame(AddCallers(std::move(origin.stack)));
        last_origins_.push_back(AddNode(origin.info, stack, {}));
      }
      for (const uint32_t origin : last_origins_) out_.origins.Append({origin});
      omitted = origins.total - last_origins_.size();
    }
    out_.operations.Append({handle, op, node, out_.origins.size() - 1, omitted});
  }

  std::string Serialize() const { return out_.Serialize(); }

 private:
  struct AddedFile {
    uint32_t row = 0;
    bool has_text = false;
  };

  // A scope's record, and a file.
  using ScopeKey = std::tuple<uint32_t, uint32_t, uint64_t, SourceId>;

  struct AddedStack {
    uint32_t row = 0;
    uint32_t depth = 0;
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
    const auto [found, added] = files_.try_emplace(id);
    const SourceFile* file = added ? traces_.source(id) : nullptr;
    if (file == nullptr) return found->second;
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
    const SourceFile* from =
        frame.meanings.empty() ? nullptr : traces_.source(frame.transformed.file());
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

  uint32_t AddModules(const CallFrame& frame) {
    uint32_t row = 0;
    for (const ModuleScope& each : frame.modules) {
      row = out_.provenance.AddModule({row, each.instance, each.type});
    }
    return row;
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
      last_rows_.push_back({caller, 0, AddModules(frames[i]), caller == 0 && stack.truncated});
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

  // The stack that lies outside `own`, if that is simply its caller's. `inner` frames, `own` among
  // them, lie within it. Recurses at most kMaxNewCallers deep.
  std::optional<AddedStack> AddOuterStack(const internal::FrameAndCall& own, size_t inner) {
    constexpr size_t kMaxNewCallers = 64;
    if (!own.frame.location.known() || own.calls > 1) return std::nullopt;
    if (own.calls == 0) return AddedStack();
    if (const auto found = callers_.find(own.caller); found != callers_.end()) {
      if (found->second.depth + inner > kDefaultFrameLimit) return std::nullopt;
      return found->second;
    }
    if (inner > kMaxNewCallers) return std::nullopt;
    const internal::FrameAndCall call = internal::InnermostFrameOf(traces_, own.caller);
    const auto outer = call.frame.is_jump ? std::nullopt : AddOuterStack(call, inner + 1);
    if (!outer) return std::nullopt;
    const uint32_t row = AddFrame(Opened({outer->row, 0, AddModules(call.frame)}, call.frame));
    return callers_[own.caller] = {row, outer->depth + 1};
  }

  // Gives what AddCallers does for the node's whole stack.
  OpenFrame Resolve(DebugInfo info) {
    const internal::FrameAndCall own = internal::InnermostFrameOf(traces_, info);
    const std::optional<AddedStack> outer = AddOuterStack(own, 1);
    return outer ? Opened({outer->row, 0, AddModules(own.frame)}, own.frame)
                 : AddCallers(InlinedStack(traces_, info));
  }

  // Nodes that were stamped from one file under equal scopes differ only in their own place.
  OpenFrame InnermostOfSource(DebugInfo info, uint32_t scope_handle, const Location& at) {
    const internal::Record scope = traces_.records().Read(scope_handle);
    const ScopeKey key = {scope.head, scope.value, scope.wide, at.file()};
    if (key != last_scope_) {
      const auto [found, added] = by_scope_.try_emplace(key);
      if (added) found->second = Resolve(info);
      last_scope_ = key;
      frame_of_last_scope_ = &found->second;
    }
    OpenFrame frame = *frame_of_last_scope_;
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
      if (!parent.known()) return innermost_[info] = Resolve(info);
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
  Derivation LatestDerivation(DebugInfo info) {
    const internal::RecordStore& store = traces_.records();
    Derivation found = {nullptr, info};
    size_t steps = 0;
    for (; found.kind == nullptr && found.parent.known(); ++steps) {
      if (const auto far = far_derivations_.find(found.parent); far != far_derivations_.end()) {
        return far_derivations_[info] = Derivation(far->second);
      }
      const internal::Record record = store.Node(found.parent);
      found = {internal::KindOf(record), internal::MainParent(store, record)};
    }
    constexpr size_t kFewSteps = 8;
    if (steps > kFewSteps) far_derivations_[info] = found;
    return found;
  }

  uint32_t Intern(uint32_t stack, std::string_view name, const Derivation& from) {
    return out_.nodes.Intern({stack, name.empty() ? 0 : out_.provenance.AddString(name),
                              from.kind == nullptr ? 0 : out_.provenance.AddString(from.kind->name),
                              from.parent.known() ? ancestors_.at(from.parent) : 0});
  }

  uint32_t AddNode(DebugInfo info, uint32_t stack, std::string_view name) {
    absl::InlinedVector<Derivation, 4> history = {LatestDerivation(info)};
    while (history.back().parent.known() && !ancestors_.contains(history.back().parent)) {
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
  internal::OriginWalk origin_walk_{traces_, options_.max_origins};
  // The rows of the last fused node's origins.
  std::vector<uint32_t> last_origins_;
  absl::flat_hash_map<SourceId, AddedFile> files_;
  // Those that lie behind a long run of fusions, calls or moves.
  absl::flat_hash_map<DebugInfo, Derivation> far_derivations_;
  absl::flat_hash_map<DebugInfo, AddedStack> callers_;
  absl::flat_hash_map<DebugInfo, OpenFrame> innermost_;
  absl::flat_hash_map<ScopeKey, OpenFrame> by_scope_;
  // No key has the unknown file.
  ScopeKey last_scope_;
  const OpenFrame* frame_of_last_scope_ = nullptr;
  // The stack that was added last, and the row of each frame without its place. Outermost first.
  CallStack last_stack_;
  std::vector<encoding::StoredFrame> last_rows_;
  absl::flat_hash_map<DebugInfo, uint32_t> ancestors_;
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
    const auto [op, added] = op_numbers_.try_emplace(AbslView(entry.op), op_numbers_.size());
    if (!entry.name.empty()) names_ += entry.name;
    operations_.push_back({handle, entry.info, op->second, names_.size()});
  }
}

std::string TableBuilder::Serialize() const {
  const std::lock_guard lock(mutex_);
  // Each operation goes with the place where its name begins.
  std::vector<std::pair<const Operation*, size_t>> sorted;
  const auto as_added = [&](auto visit) {
    size_t name_begin = 0;
    for (const Operation& each : operations_) visit(each, std::exchange(name_begin, each.name_end));
  };
  if (!std::ranges::is_sorted(operations_, {}, &Operation::handle)) {
    sorted.reserve(operations_.size());
    as_added([&](const Operation& each, size_t begin) { sorted.emplace_back(&each, begin); });
    std::ranges::stable_sort(sorted, {}, [](const auto& each) { return each.first->handle; });
  }
  const auto by_handle = [&](auto visit) {
    if (sorted.empty()) as_added(visit);
    for (const auto& [each, name_begin] : sorted) visit(*each, name_begin);
  };

  TableWriter writer(traces_, options_, operations_.size());
  std::vector<std::string_view> ops(op_numbers_.size());
  for (const auto& [op, number] : op_numbers_) ops[number] = op;
  std::vector<uint32_t> op_rows(ops.size());
  by_handle([&](const Operation& each, size_t) {
    if (op_rows[each.op] == 0) op_rows[each.op] = writer.NumberOperator(ops[each.op]);
  });
  std::vector<encoding::StoredFrame> frames;
  frames.reserve(operations_.size());
  by_handle(
      [&](const Operation& each, size_t) { frames.push_back(writer.NumberCallers(each.info)); });
  const encoding::StoredFrame* frame = frames.data();
  by_handle([&](const Operation& each, size_t name_begin) {
    const std::string_view name(names_.data() + name_begin, each.name_end - name_begin);
    writer.Write(each.handle, each.info, name, op_rows[each.op], *frame++);
  });
  return writer.Serialize();
}

}  // namespace irtrace
