#include "irtrace/trace/table/table_builder.h"

#include <algorithm>
#include <deque>
#include <numeric>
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

// Unknown unless the node was stamped from source.
inline Location PlaceOfSource(const internal::Record& record) {
  return internal::IsSource(record) ? internal::OwnLocation(record) : Location();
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
  }

  // A column packs well when its values lie close together. So all operators are numbered first,
  // then all callers, and only then the innermost frames, which mostly just count upwards.
  uint32_t NumberOperator(std::string_view op) { return out_.provenance.AddString(op); }
  encoding::StoredFrame NumberCallers(DebugInfo info) {
    const internal::Record record = traces_.records().Node(info);
    if (const Location at = PlaceOfSource(record); at.known()) {
      return Placed(ContextOfSource(info, record, at), at);
    }
    const OpenFrame frame = InnermostOf(info);
    return Placed(frame.context, frame.location);
  }

  // `op` and `innermost` are what those two gave for the node.
  void Write(DebugHandle handle, DebugInfo info, std::string_view name, uint32_t op,
             const encoding::StoredFrame& innermost) {
    const uint32_t node = AddNode(info, out_.provenance.AddFrame(innermost), name);
    const size_t omitted = IsFused(traces_, info) ? AddOrigins(info) : 0;
    out_.operations.Append({handle, op, node, out_.origins.size() - 1, omitted});
  }

  std::string Serialize() && { return std::move(out_).Serialize(); }

 private:
  struct AddedFile {
    uint32_t row = 0;
    bool has_text = false;
  };

  // A scope's record, and a file.
  using ScopeKey = std::tuple<uint64_t, uint64_t, SourceId>;

  struct AddedStack {
    uint32_t row = 0;
    uint32_t depth = 0;
  };

  // All that a frame says but for its location.
  struct Context {
    // Lacks its place.
    encoding::StoredFrame row;
    std::string_view function;
    // Null if the frame has no meanings.
    const CallFrame* transform = nullptr;
    // The frames of the stack, if that is simply this one and its caller's stack. Else 0.
    uint32_t depth = 0;
  };

  // A frame that has no row yet, so that only the places which a stack ends in are stored.
  struct OpenFrame {
    Context context;
    Location location;
  };

  AddedFile AddFile(SourceId id) {
    if (id != last_source_) last_file_ = FindOrAddFile(last_source_ = id);
    return last_file_;
  }

  AddedFile FindOrAddFile(SourceId id) {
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

  uint32_t AddPlace(const Context& context, const Location& at) {
    const AddedFile file = AddFile(at.file());
    if (file.row == 0) return out_.provenance.AddPlace({.function = context.function});
    encoding::StoredPlace place = {file.row,      at.begin().line, at.begin().column,
                                   at.end().line, at.end().column, context.function};
    if (options_.embed_source && !file.has_text) {
      recorded_line_ = traces_.source(at.file())->RecordedLine(at.begin().line).value_or("");
      place.recorded_line = recorded_line_;
    }
    if (context.transform != nullptr) place.made_by = SpellMaker(*context.transform, at);
    return out_.provenance.AddPlace(place);
  }

  // The view lasts until the next call.
  std::string_view SpellMaker(const CallFrame& transform, const Location& at) {
    const SourceFile* from = traces_.source(transform.transformed.file());
    if (from == nullptr) return {};
    return maker_ = MadeBy({at, {}, {}, transform.meanings, transform.transformed},
                           ReplacePrefix(from->display_path(), options_.path_map));
  }

  OpenFrame Opened(const encoding::StoredFrame& row, const CallFrame& frame, uint32_t depth = 0) {
    const CallFrame* transform =
        frame.meanings.empty() ? nullptr
                               : &transforms_.emplace_back(CallFrame{
                                     .meanings = frame.meanings, .transformed = frame.transformed});
    return {{row, frame.function, transform, depth}, frame.location};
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

  encoding::StoredFrame Placed(const Context& context, const Location& at) {
    const encoding::StoredFrame& row = context.row;
    return {row.caller, AddPlace(context, at), row.module, row.callers_omitted};
  }

  uint32_t AddFrame(const OpenFrame& frame) {
    return out_.provenance.AddFrame(Placed(frame.context, frame.location));
  }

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
    const std::optional<OpenFrame> call = OpenCaller(own.caller, inner);
    if (!call) return std::nullopt;
    const uint32_t row = AddFrame(*call);
    return callers_[own.caller] = {row, call->context.depth};
  }

  // The innermost frame of a caller, if the stack outside that is simply its own caller's.
  std::optional<OpenFrame> OpenCaller(DebugInfo caller, size_t inner) {
    const internal::Record record = traces_.records().Node(caller);
    if (const Location at = PlaceOfSource(record); at.known()) {
      const Context* known = KnownContext(KeyOf(record, at));
      // Which scopes have equal keys depends on scheduling, so this must give what the rest would.
      if (known != nullptr && known->depth != 0 && known->depth + inner <= kDefaultFrameLimit) {
        return OpenFrame{*known, at};
      }
    }
    const internal::FrameAndCall call = internal::InnermostFrameOf(traces_, caller);
    return call.frame.is_jump ? std::nullopt : OpenWithin(call, inner + 1);
  }

  std::optional<OpenFrame> OpenWithin(const internal::FrameAndCall& own, size_t inner) {
    const std::optional<AddedStack> outer = AddOuterStack(own, inner);
    if (!outer) return std::nullopt;
    return Opened({outer->row, 0, AddModules(own.frame)}, own.frame, outer->depth + 1);
  }

  // Gives what AddCallers does for the node's whole stack.
  OpenFrame Resolve(DebugInfo info) {
    const std::optional<OpenFrame> own = OpenWithin(internal::InnermostFrameOf(traces_, info), 1);
    return own ? *own : AddCallers(InlinedStack(traces_, info));
  }

  ScopeKey KeyOf(const internal::Record& source, const Location& at) const {
    const internal::Record scope = traces_.records().Read(source.link());
    return {uint64_t{scope.head} << 32 | scope.value, scope.wide, at.file()};
  }

  // Null if no node with that key has been resolved.
  const Context* KnownContext(const ScopeKey& key) {
    if (key == last_scope_) return last_context_;
    const auto found = by_scope_.find(key);
    return found == by_scope_.end() ? nullptr : found->second;
  }

  // Nodes that were stamped from one file under equal scopes differ only in their own place.
  const Context& ContextOfSource(DebugInfo info, const internal::Record& source,
                                 const Location& at) {
    if (const ScopeKey key = KeyOf(source, at); key != last_scope_) {
      const Context* context = KnownContext(key);
      if (context == nullptr) {
        context = &contexts_.emplace_back(Resolve(info).context);
        by_scope_.emplace(key, context);
      }
      last_scope_ = key;
      last_context_ = context;
    }
    return *last_context_;
  }

  // Goes back from `info` to a node whose stack is known or must be resolved. `chain` gets the
  // rest.
  OpenFrame InnermostOfOldest(DebugInfo info, std::vector<DebugInfo>& chain) {
    while (true) {
      const internal::Record record = traces_.records().Node(info);
      if (const Location at = PlaceOfSource(record); at.known()) {
        return {ContextOfSource(info, record, at), at};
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

  // Gives a row to `parent` and to all that it derives from, the oldest first.
  void AddAncestors(DebugInfo parent) {
    absl::InlinedVector<std::pair<DebugInfo, Derivation>, 4> unwritten;
    for (; parent.known() && !ancestors_.contains(parent);
         parent = unwritten.back().second.parent) {
      unwritten.emplace_back(parent, LatestDerivation(parent));
    }
    for (; !unwritten.empty(); unwritten.pop_back()) {
      const auto& [ancestor, from] = unwritten.back();
      const uint32_t row = Intern(StackOf(ancestor), {}, from);
      ancestors_[ancestor] = row;
    }
  }

  uint32_t AddNode(DebugInfo info, uint32_t stack, std::string_view name) {
    const Derivation from = LatestDerivation(info);
    if (from.parent.known()) AddAncestors(from.parent);
    if (!options_.names) return Intern(stack, {}, from);
    return Intern(stack, name.empty() ? Name(traces_, info) : name, from);
  }

  // Returns how many were left out.
  size_t AddOrigins(DebugInfo fused) {
    const size_t total = origin_walk_.Next(fused, [&](Origin origin) {
      return AddNode(origin.info, AddFrame(AddCallers(std::move(origin.stack))), {});
    });
    for (const auto& origin : origin_walk_.shown()) out_.origins.Append({origin.number});
    return total - origin_walk_.shown().size();
  }

  const TraceManager& traces_;
  const TableOptions& options_;
  internal::TableEncoder out_;
  internal::OriginWalk origin_walk_{traces_, options_.max_origins};
  absl::flat_hash_map<SourceId, AddedFile> files_;
  SourceId last_source_ = SourceId::kUnknown;
  AddedFile last_file_;
  // The text of the place that is being added.
  std::string recorded_line_;
  std::string maker_;
  std::deque<CallFrame> transforms_;
  // Those that lie behind a long run of fusions, calls or moves.
  absl::flat_hash_map<DebugInfo, Derivation> far_derivations_;
  absl::flat_hash_map<DebugInfo, AddedStack> callers_;
  absl::flat_hash_map<DebugInfo, OpenFrame> innermost_;
  std::deque<Context> contexts_;
  absl::flat_hash_map<ScopeKey, const Context*> by_scope_;
  // No key has the unknown file.
  ScopeKey last_scope_;
  const Context* last_context_ = nullptr;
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
    operations_.push_back({handle, entry.info, op->second});
    if (entry.name.empty()) continue;
    name_bounds_.resize(operations_.size(), names_.size());
    name_bounds_.push_back(names_.append(entry.name).size());
  }
}

std::string_view TableBuilder::NameOf(size_t operation) const {
  if (operation + 1 >= name_bounds_.size()) return {};
  const size_t begin = name_bounds_[operation];
  return {names_.data() + begin, name_bounds_[operation + 1] - begin};
}

std::string TableBuilder::Serialize() const {
  const std::lock_guard lock(mutex_);
  // Empty if the operations were added in order.
  std::vector<size_t> sorted;
  if (!std::ranges::is_sorted(operations_, {}, &Operation::handle)) {
    sorted.resize(operations_.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::stable_sort(sorted, {}, [&](size_t index) { return operations_[index].handle; });
  }
  const auto by_handle = [&](auto visit) {
    for (const size_t index : sorted) visit(operations_[index], index);
    if (!sorted.empty()) return;
    for (size_t index = 0; const Operation& each : operations_) visit(each, index++);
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
  by_handle([&](const Operation& each, size_t index) {
    writer.Write(each.handle, each.info, NameOf(index), op_rows[each.op], *frame++);
  });
  return std::move(writer).Serialize();
}

}  // namespace irtrace
