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
void SetScope(ThreadState& state, uint32_t scope) {
  GuardState& guards = state.guards;
  guards.scope = scope;
  if (guards.next.tag() == Tag::kSource) {
    guards.next.head = guards.located_head = Head(Tag::kSource, scope);
  } else if (guards.next.tag() == Tag::kPlaced) {
    Record base = state.writer->Node(DebugInfo::FromBits(guards.next.link()));
    base.head = Head(base.tag(), scope);
    const uint32_t handle = base.is_node() ? state.writer->Append(base) : 0;
    guards.next.head = guards.located_head = Head(Tag::kPlaced, handle);
  } else {
    guards.next.head = Head(guards.next.tag(), scope);
    guards.located_head = 0;
  }
}

// Appends `record` on top of the node `base`, whose flags it takes.
template <typename MakeRecord>
DebugInfo Amend(DebugInfo base, MakeRecord make_record) {
  Writer& writer = *internal::State().writer;
  if (!writer.has_store()) return base;
  const Record old = writer.Node(base);
  Record record = make_record(writer);
  record.head |= old.is_node() ? base.bits() : 0;
  record.value |= old.flags();
  const uint32_t handle = writer.Append(record);
  return handle == 0 ? base : DebugInfo::FromBits(handle);
}

}  // namespace

TraceGuard::TraceGuard(TraceManager& manager) : TraceGuard() {
  if (state_.manager == &manager) return;
  outer_manager_ = std::exchange(state_.manager, &manager);
  outer_writer_ = std::exchange(state_.writer, manager.records().AcquireWriter());
  state_.guards = {};
  state_.last_entered = {};
}

void TraceGuard::Deactivate(ThreadState& state, TraceManager* manager, Writer* writer) {
  state.manager->records().ReleaseWriter(std::exchange(state.writer, writer));
  state.manager = manager;
  state.last_entered = {};
}

void TraceGuard::StampBase(ThreadState& state) {
  GuardState& guards = state.guards;
  guards.located_head = Head(Tag::kPlaced, state.writer->Append(guards.next));
  guards.located_flags = guards.next.flags();
}

void TraceGuard::EnterFunction(ThreadState& state, std::string_view function) {
  if (!state.writer->has_store() || function.empty()) return;
  const std::string_view name = state.writer->Intern(function);
  SetScope(state, state.writer->Append({Head(Tag::kFunction, state.guards.scope),
                                        static_cast<uint32_t>(name.size()), Wide(name.data())}));
}

void TraceGuard::EnterModule(ThreadState& state, const ModuleScope& module) {
  if (!state.writer->has_store() || module.empty()) return;
  SetScope(state, state.writer->Append({Head(Tag::kModule, state.guards.scope), 0,
                                        Wide(state.writer->Intern(module))}));
}

void TraceGuard::EnterCall(ThreadState& state, const CallSite& call) {
  const uint32_t caller = state.writer->Node(call.caller).is_node() ? call.caller.bits() : 0;
  SetScope(state, state.writer->Append({Head(Tag::kCall, 0), caller}));
  state.guards.in_call = 1;
  EnterFunction(state, call.function);
  EnterModule(state, call.module);
}

DebugInfo Stamp(std::string_view name) { return name.empty() ? Stamp() : Rename(Stamp(), name); }

DebugInfo StampGraph(const GraphNames& names) {
  return Amend(Stamp(), [&](Writer& writer) {
    const auto* kept = new (writer.Allocate(sizeof(GraphNames)))
        GraphNames{writer.Intern(names.name), writer.Intern(names.full_name),
                   writer.Intern(names.python_function), names.decorators};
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
  return Amend(info,
               [&](Writer& writer) { return writer.Located(Head(Tag::kRelocated, 0), 0, at); });
}

SourcePhase::SourcePhase()
    : state_(internal::State()),
      was_in_phase_(std::exchange(state_.in_source_phase, true)),
      outer_last_entered_(std::exchange(state_.last_entered, {})) {}

SourcePhase::~SourcePhase() {
  state_.in_source_phase = was_in_phase_;
  state_.last_entered = outer_last_entered_;
}

}  // namespace irtrace
