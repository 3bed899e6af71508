#include "irtrace/trace/provenance.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "irtrace/trace/internal/ancestry.h"
#include "irtrace/trace/internal/innermost_frame.h"
#include "irtrace/trace/internal/origin_walk.h"
#include "irtrace/trace/internal/thread_state.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace {
namespace {

using internal::Record;
using internal::RecordStore;
using internal::Tag;

constexpr size_t kMaxMeanings = 3;

// The innermost function and all the modules of a chain of scopes.
struct Scope {
  std::string_view function;
  absl::InlinedVector<ModuleScope, 4> modules;
};

Scope ReadScope(const RecordStore& store, uint32_t scope) {
  Scope found;
  for (Record record = store.Read(scope); record.head != 0; record = store.Read(record.link())) {
    const internal::ScopeNames& names = *record.pointer<internal::ScopeNames>();
    if (const ModuleScope module = names.module(); !module.empty()) found.modules.push_back(module);
    if (found.function.empty()) found.function = names.function->view();
  }
  std::ranges::reverse(found.modules);
  return found;
}

struct Call {
  DebugInfo caller;
  // Names the callee and its module.
  uint32_t scope;
  // Equal for the records of one call guard, or 0 for a call that CalledFrom made.
  uint32_t guard;

  bool operator==(const Call&) const = default;
};
using Calls = absl::InlinedVector<Call, 4>;

// Adds the call that `record` itself was inlined at, and says whether there is one.
bool AddCall(const RecordStore& store, const Record& record, Calls& calls) {
  const uint32_t scope = internal::ScopeOf(record);
  uint32_t guard = internal::CallOfScope(store, scope);
  if (guard == 0 && record.tag() != Tag::kCalled) return false;
  if (const uint32_t value = store.Read(guard).value; (value & internal::kOneCallForCaller) != 0) {
    guard = value;
  }
  // A node that was rewritten twice within one call guard was still inlined once.
  if (guard == 0 || calls.empty() || calls.back().guard != guard) {
    calls.push_back({internal::CallerOf(store, record), scope, guard});
  }
  return true;
}

// Whether `record` has the same stacks within `calls` as it has alone.
bool AddsNothingTo(const RecordStore& store, const Record& record, Calls calls) {
  Calls own;
  AddCall(store, record, own);
  AddCall(store, record, calls);
  return calls == own;
}

// Follows a node to its source, and adds the calls on the way to `calls`, outermost first.
CallFrame WalkToSource(const RecordStore& store, Record record, Calls& calls) {
  CallFrame frame;
  bool has_whole_path = false;
  for (bool placed = false; record.is_node();
       record = store.Node(internal::MainParent(store, record))) {
    const Location own_location = internal::OwnLocation(record);
    if (!frame.location.known()) frame.location = own_location;
    if (!frame.meanings.empty() && !frame.transformed.known()) frame.transformed = own_location;
    if (const TraceKind* kind = internal::KindOf(record)) {
      frame.is_jump |= kind->block == TraceKind::Block::kAfter && !frame.location.known();
      const std::string_view meaning = internal::MeaningOf(record);
      // A gradient's nodes often lie both under its guard and in a graph of its kind.
      if (!meaning.empty() && !frame.transformed.known() && frame.meanings.size() < kMaxMeanings &&
          (frame.meanings.empty() || frame.meanings.back() != meaning)) {
        frame.meanings.push_back(meaning);
      }
    }
    const bool called = AddCall(store, record, calls);
    if (const uint32_t scope = internal::ScopeOf(record); scope != 0) {
      const Scope own = ReadScope(store, scope);
      const bool names_location = !called || placed || internal::IsSource(record);
      if (names_location && frame.function.empty()) frame.function = own.function;
      if (!called && !has_whole_path && !own.modules.empty()) {
        frame.modules.insert(frame.modules.end(), own.modules.rbegin(), own.modules.rend());
        // Over a parent with no location the scope holds all open modules, the parent's among them.
        has_whole_path = (record.flags() & internal::kHasLocation) == 0;
      }
    }
    placed = record.tag() == Tag::kPlaced;
  }
  std::ranges::reverse(frame.modules);
  return frame;
}

// The same, with what the innermost call says of its callee.
CallFrame FrameOf(const RecordStore& store, const Record& record, Calls& calls) {
  CallFrame frame = WalkToSource(store, record, calls);
  if (calls.empty()) return frame;
  const Scope callee = ReadScope(store, calls.back().scope);
  if (frame.function.empty()) frame.function = callee.function;
  frame.modules.insert(frame.modules.begin(), callee.modules.begin(), callee.modules.end());
  return frame;
}

bool GoesOnIn(const CallFrame& outer, const CallFrame& inner) {
  return outer.function == inner.function && outer.location.file() == inner.location.file();
}

CallStack StackOf(const RecordStore& store, Record record, Calls calls, size_t limit) {
  CallStack stack;
  // Frames that say nothing are left out, but they still count, which bounds the time.
  for (size_t visited = 0; visited < limit; ++visited) {
    CallFrame frame = FrameOf(store, record, calls);
    const bool outermost = calls.empty();
    if (!outermost) {
      record = store.Node(calls.back().caller);
      calls.pop_back();
    }
    if (frame.is_jump && !stack.frames.empty() && GoesOnIn(frame, stack.frames.back())) {
      std::vector<ModuleScope>& modules = stack.frames.back().modules;
      if (modules != frame.modules) {
        modules.insert(modules.begin(), frame.modules.begin(), frame.modules.end());
      }
    } else if (frame.location.known() || !frame.function.empty() || !frame.modules.empty()) {
      stack.frames.push_back(std::move(frame));
    }
    if (outermost) return stack;
  }
  stack.truncated = true;
  return stack;
}

// The record that `record` is the same node as, or unknown if it has its own identity.
DebugInfo SameNodeAs(const RecordStore& store, Record record) {
  if (record.tag() == Tag::kPlaced) record = store.Node(internal::MainParent(store, record));
  const TraceKind* kind = internal::KindOf(record);
  const bool alias = record.tag() >= Tag::kRelocated && record.tag() <= Tag::kGraph;
  return alias || (kind != nullptr && kind->keeps_identity) ? internal::MainParent(store, record)
                                                            : DebugInfo();
}

}  // namespace

internal::FrameAndCall internal::InnermostFrameOf(const TraceManager& traces, DebugInfo info) {
  Calls calls;
  CallFrame frame = FrameOf(traces.records(), traces.records().Node(info), calls);
  return {std::move(frame), calls.size(), calls.empty() ? DebugInfo() : calls.back().caller};
}

Location NearestLocation(const TraceManager& traces, DebugInfo info) {
  const RecordStore& store = traces.records();
  const auto located = [&](DebugInfo node) {
    return (store.Node(node).flags() & internal::kHasLocation) != 0;
  };
  // There is no room for a list of callers, so the innermost one with a location is preferred.
  DebugInfo best_caller;
  for (Record record = store.Node(info); record.is_node();) {
    if (const Location own = internal::OwnLocation(record); own.known()) return own;
    if ((record.flags() & internal::kHasLocation) == 0) {
      const DebugInfo caller = internal::CallerOf(store, record);
      if (caller.known() && (located(caller) || !located(best_caller))) best_caller = caller;
    }
    const DebugInfo parent = internal::MainParent(store, record);
    record = store.Node(parent.known() ? parent : std::exchange(best_caller, {}));
  }
  return {};
}

bool HasOrigin(const TraceManager& traces, DebugInfo info) {
  return (traces.records().Node(info).flags() & internal::kHasOrigin) != 0;
}

bool IsFused(const TraceManager& traces, DebugInfo info) {
  return (traces.records().Node(info).flags() & internal::kHasFusion) != 0;
}

std::string_view Name(const TraceManager& traces, DebugInfo info) {
  const RecordStore& store = traces.records();
  for (Record record = store.Node(info); record.is_node();
       record = store.Node(SameNodeAs(store, record))) {
    if (internal::SetsName(record)) return internal::OwnName(record);
  }
  return {};
}

const GraphNames* GraphNamesOf(const TraceManager& traces, DebugInfo info) {
  const RecordStore& store = traces.records();
  for (Record record = store.Node(info); record.is_node();
       record = store.Node(internal::MainParent(store, record))) {
    if (record.tag() == Tag::kGraph) return record.pointer<GraphNames>();
  }
  return nullptr;
}

DebugInfo Identity(const TraceManager& traces, DebugInfo info) {
  const RecordStore& store = traces.records();
  if (!store.Node(info).is_node()) return {};
  while (true) {
    const DebugInfo older = SameNodeAs(store, store.Node(info));
    if (!older.known()) return info;
    info = older;
  }
}

DebugInfo ForwardNode(const TraceManager& traces, DebugInfo info) {
  const RecordStore& store = traces.records();
  for (Record record = store.Node(info); record.is_node(); record = store.Node(info)) {
    info = internal::MainParent(store, record);
    const TraceKind* kind = internal::KindOf(record);
    if (kind != nullptr && kind->gradient) return info;
  }
  return {};
}

std::vector<Derivation> History(const TraceManager& traces, DebugInfo info) {
  const RecordStore& store = traces.records();
  std::vector<Derivation> history;
  for (Record record = store.Node(info); record.is_node(); record = store.Node(info)) {
    info = internal::MainParent(store, record);
    if (const TraceKind* kind = internal::KindOf(record)) history.push_back({kind, info});
  }
  return history;
}

TraceKind::Block BlockOf(const TraceManager& traces, DebugInfo graph) {
  const RecordStore& store = traces.records();
  DebugInfo info = graph;
  for (Record record = store.Node(info); record.is_node(); record = store.Node(info)) {
    info = internal::MainParent(store, record);
    const TraceKind* kind = internal::KindOf(record);
    if (kind == nullptr || kind->block == TraceKind::Block::kNone) continue;
    // A function that is defined within a block is not itself one.
    const std::string_view function = EnclosingFunction(traces, info);
    const bool same = function.empty() || function == EnclosingFunction(traces, graph);
    return same ? kind->block : TraceKind::Block::kNone;
  }
  return TraceKind::Block::kNone;
}

std::string MadeBy(const CallFrame& frame, std::string_view path) {
  const Location& from = frame.transformed;
  if (frame.meanings.empty() || from.begin().line == 0) return "";
  std::string text = "in ";
  for (const std::string_view meaning : frame.meanings) Append(text, meaning, " ");
  const bool here =
      from.file() == frame.location.file() && from.begin().line == frame.location.begin().line;
  return here ? text + "this line" : Cat(text, path, ":", from.begin().line);
}

CallStack InlinedStack(const TraceManager& traces, DebugInfo info, size_t limit) {
  return StackOf(traces.records(), traces.records().Node(info), {}, limit);
}

CallStack CurrentInlinedStack() {
  const internal::ThreadState& state = internal::State();
  const TraceManager* traces = state.writer->manager();
  if (traces == nullptr) return {};
  const bool use_last =
      SourcePhase::Open() && (state.last_entered.flags() & internal::kHasLocation) != 0;
  return StackOf(traces->records(), use_last ? state.last_entered : state.guards().next, {},
                 kDefaultFrameLimit);
}

std::string_view EnclosingFunction(const TraceManager& traces, DebugInfo info) {
  const CallStack stack = InlinedStack(traces, info, 1);
  return stack.frames.empty() ? std::string_view() : stack.frames[0].function;
}

std::string ModulePath(const TraceManager& traces, DebugInfo info) {
  const CallStack stack = InlinedStack(traces, info);
  std::string path;
  for (size_t i = stack.frames.size(); i-- > 0;) {
    for (const ModuleScope& module : stack.frames[i].modules) AppendInstance(path, module.instance);
  }
  return path;
}

Origins FusedOrigins(const TraceManager& traces, DebugInfo info, size_t limit) {
  Origins origins;
  origins.total = internal::OriginWalk(traces, limit).Next(info, [&](Origin origin) {
    origins.shown.push_back(std::move(origin));
    return 0;
  });
  return origins;
}

void internal::OriginWalk::TakeOver(Walk last) {
  for (const Shown& each : last.shown) {
    if (walk_.shown.size() < limit_ && !walk_.seen.contains(each.info)) walk_.shown.push_back(each);
  }
  walk_.total = last.total;
  for (const DebugInfo info : walk_.seen) {
    if (last.seen.insert(info).second && !IsFused(traces_, info)) ++walk_.total;
  }
  walk_.seen = std::move(last.seen);
}

size_t internal::OriginWalk::Next(DebugInfo info, absl::FunctionRef<uint32_t(Origin)> number) {
  const RecordStore& store = traces_.records();
  Walk last = std::exchange(walk_, {info});
  walk_.shown.reserve(last.shown.size());
  struct Pending {
    DebugInfo info;
    // How many of `calls` lie above this node.
    size_t call_count;
  };
  std::vector<Pending> pending = {{info, 0}};
  Calls calls;
  while (!pending.empty()) {
    const Pending next = pending.back();
    pending.pop_back();
    const Record record = store.Node(next.info);
    if (!record.is_node() || !walk_.seen.insert(next.info).second) continue;
    calls.resize(next.call_count);
    if ((record.flags() & internal::kHasFusion) == 0) {
      if (walk_.total++ >= limit_) continue;
      CallStack stack = StackOf(store, record, calls, kDefaultFrameLimit);
      walk_.shown.push_back({next.info, number({next.info, std::move(stack)})});
    } else if (next.info == last.info && AddsNothingTo(store, record, calls)) {
      TakeOver(std::exchange(last, {}));
    } else {
      AddCall(store, record, calls);
      for (size_t i = internal::ParentCount(record); i-- > 0;) {
        pending.push_back({internal::ParentAt(record, i), calls.size()});
      }
    }
  }
  return walk_.total;
}

ProvenanceStep Inspect(const TraceManager& traces, DebugInfo info) {
  const RecordStore& store = traces.records();
  const Record record = store.Node(info);
  const uint32_t scope = internal::ScopeOf(record);
  const Scope own = ReadScope(store, scope);
  ProvenanceStep step{
      .location = internal::OwnLocation(record),
      .name = internal::OwnName(record),
      .function = own.function,
      .modules = {own.modules.begin(), own.modules.end()},
      .kind = internal::KindOf(record),
      .fused = internal::IsFusion(record),
      .called = record.tag() == Tag::kCalled || internal::CallOfScope(store, scope) != 0,
      .caller = internal::CallerOf(store, record),
  };
  for (size_t i = 0; i < internal::ParentCount(record); ++i) {
    step.parents.push_back(internal::ParentAt(record, i));
  }
  return step;
}

}  // namespace irtrace
