#include "irtrace/trace/trace_guard.h"

#include <new>
#include <utility>

namespace irtrace {
namespace {

using internal::GuardState;
using internal::Head;
using internal::Record;
using internal::Tag;
using internal::ThreadState;
using internal::Wide;
using internal::Writer;

// Makes `scope` the scope of all that is stamped from here on.
inline void SetScope(ThreadState& state, uint32_t scope) {
  GuardState& guards = state.guards();
  guards.scope = scope;
  uint32_t link = scope;
  if (guards.next.tag() == Tag::kPlaced) {
    Record base = state.writer->Node(DebugInfo::FromBits(guards.next.link()));
    base.head = Head(base.tag(), scope);
    link = base.is_node() ? state.writer->Append(base) : 0;
  }
  guards.next.head = Head(guards.next.tag(), link);
}

void EnterScope(ThreadState& state, std::string_view function, const ModuleScope& module) {
  if (function.empty() && module.empty()) return;
  const uint32_t scope =
      state.writer->AppendScope(Head(Tag::kScope, state.guards().scope), 0, function, module);
  if (scope != 0) SetScope(state, scope);
}

inline void EnterCallee(ThreadState& state, DebugInfo caller, uint32_t flags,
                        std::string_view function, const ModuleScope& module) {
  Writer& writer = *state.writer;
  const uint32_t value = writer.table().FindNode(caller) != nullptr ? flags | caller.bits() : 0;
  SetScope(state, writer.AppendScope(Head(Tag::kCall, 0), value, function, module));
  state.guards().in_call = 1;
}

// Appends `record` on top of the node `base`, whose flags it takes.
template <typename MakeRecord>
DebugInfo Amend(DebugInfo base, MakeRecord make_record) {
  Writer& writer = *internal::State().writer;
  if (!writer.HasRoom()) return base;
  const Record old = writer.Node(base);
  Record record = make_record(writer);
  record.head |= old.is_node() ? base.bits() : 0;
  record.value |= old.flags();
  return DebugInfo::FromBits(writer.Append(record));
}

}  // namespace

TraceGuard::TraceGuard(TraceManager& manager) : TraceGuard() {
  ThreadState& state = *link_.state;
  link_.outer_writer = state.writer;
  if (state.writer->manager() == &manager) return;
  state.Use(manager.records().AcquireWriter());
  state.guards() = {};
}

// Within a transform, a location lies on a base record that says what the transform does.
Record TraceGuard::OnBase(ThreadState& state) {
  const Record next = state.guards().next;
  if (next.tag() == Tag::kPlaced) return next;
  return {Head(Tag::kPlaced, state.writer->Append(next)), next.flags()};
}

void TraceGuard::EnterFunction(ThreadState& state, std::string_view function) {
  EnterScope(state, function, {});
}

void TraceGuard::EnterModule(ThreadState& state, const ModuleScope& module) {
  EnterScope(state, {}, module);
}

void TraceGuard::EnterCall(ThreadState& state, const CallSite& call) {
  EnterCallee(state, call.caller, 0, call.function, call.module);
}

void TraceGuard::EnterFrame(ThreadState& state, const TracedFrame& frame) {
  static constexpr ModuleScope kNoModule;
  const ModuleScope& first = frame.modules.empty() ? kNoModule : frame.modules[0];
  if (frame.caller.known()) {
    EnterCallee(state, frame.caller, internal::kOneCallForCaller, frame.function, first);
  } else {
    EnterScope(state, frame.function, first);
  }
  for (size_t i = 1; i < frame.modules.size(); ++i) EnterScope(state, {}, frame.modules[i]);
}

DebugInfo Stamp(std::string_view name) {
  if (name.empty()) return Stamp();
  const ThreadState& state = internal::State();
  const Record& next = state.guards().next;
  const bool fits_one_record = next.tag() == Tag::kSource &&
                               (next.value & internal::kUnpacked) != internal::kUnpacked &&
                               name.size() <= internal::NamedPlace::kMaxNameSize;
  return fits_one_record ? DebugInfo::FromBits(state.writer->AppendNamed(next, name))
                         : Rename(Stamp(), name);
}

DebugInfo StampGraph(const GraphNames& names) {
  return Amend(Stamp(), [&](Writer& writer) {
    const auto* kept = new (writer.Allocate(sizeof(GraphNames)))
        GraphNames{writer.Intern(names.name)->view(), writer.Intern(names.full_name)->view(),
                   writer.Intern(names.python_function)->view(), names.decorators};
    return Record{Head(Tag::kGraph, 0), 0, Wide(kept)};
  });
}

DebugInfo Rename(DebugInfo info, std::string_view name) {
  return Amend(info, [&](Writer& writer) {
    const std::string_view kept = writer.Copy(name);
    return Record{Head(Tag::kNamed, 0), static_cast<uint32_t>(kept.size()), Wide(kept.data())};
  });
}

DebugInfo Relocate(DebugInfo info, const Location& at) {
  if (!at.known()) return info;
  // The old place would be a wrong one.
  if (Writer& writer = *internal::State().writer;
      !writer.HasRoom() && writer.manager() != nullptr) {
    return {};
  }
  return Amend(info,
               [&](Writer& writer) { return writer.Located(Head(Tag::kRelocated, 0), 0, at); });
}

SourcePhase::SourcePhase()
    : open_(Attachment::kSourcePhase, nullptr),
      manager_id_(open_.state_->manager_id),
      outer_last_entered_(std::exchange(open_.state_->last_entered, {})) {}

SourcePhase::~SourcePhase() {
  ThreadState& state = *open_.state_;
  if (state.attachments[Attachment::kSourcePhase] != &open_) return;
  state.last_entered = state.manager_id == manager_id_ ? outer_last_entered_ : Record();
}

bool SourcePhase::Open() {
  const ThreadState& state = internal::State();
  return state.inherited_source_phase || state.attachments[Attachment::kSourcePhase] != nullptr;
}

}  // namespace irtrace
