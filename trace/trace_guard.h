// Scopes that stamp new IR nodes with where they came from.
//
//   TraceGuard at(Location(file, {14, 16}, {14, 45}));
//   node->debug_info = Stamp();
//
// Guards nest, and an inner one inherits what it does not set. A guard belongs to the thread that
// made it, and guards may end in any order. Apart from making a manager current, entering one takes
// no lock. With no manager, or a full one, every stamp is unknown.

#ifndef IRTRACE_TRACE_TRACE_GUARD_H_
#define IRTRACE_TRACE_TRACE_GUARD_H_

#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/base/optimization.h"
#include "absl/types/span.h"
#include "irtrace/trace/attachment.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/internal/relations.h"
#include "irtrace/trace/internal/thread_state.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/names.h"
#include "irtrace/trace/trace_kind.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {

// A call whose callee is being inlined.
struct CallSite {
  // The call node. It replaces the caller of an enclosing guard, so a nested call must have been
  // stamped within that guard.
  DebugInfo caller{};
  // The callee, for nodes that do not name their own function.
  std::string_view function{};
  // The module that the callee was called on.
  ModuleScope module{};
};

// One frame of a call stack that a frontend has read from a file or a tracer. Any part may be
// unknown.
struct TracedFrame {
  Location location{};
  std::string_view function{};
  // The modules entered since the caller, outermost first.
  absl::Span<const ModuleScope> modules{};
  // A stamp made under the next outer frame. It replaces the caller of an enclosing guard.
  DebugInfo caller{};
};

// Nodes that are being merged into one: Fusion{nodes} or Fusion{{a, b}}.
struct Fusion {
  // Refers to a container, and copies a list in braces.
  class Parents {
   public:
    Parents() = default;
    Parents(std::initializer_list<DebugInfo> list) : owned_(list) {}
    Parents(const DebugInfo* first, size_t count) : viewed_(first, count) {}
    template <typename Container, typename = std::enable_if_t<std::is_convertible_v<
                                      const Container&, absl::Span<const DebugInfo>>>>
    Parents(const Container& all) : viewed_(all) {}  // NOLINT(google-explicit-constructor)

    absl::Span<const DebugInfo> span() const { return owned_.empty() ? viewed_ : owned_; }

   private:
    absl::Span<const DebugInfo> viewed_;
    std::vector<DebugInfo> owned_;
  };

  Parents parents{};
};

class TraceGuard {
 public:
  // Makes `manager` current, with no guards open, unless it is current already.
  [[nodiscard]] explicit TraceGuard(TraceManager& manager);

  // Sets the source location. An unknown one changes nothing.
  [[nodiscard]] explicit TraceGuard(const Location& at) : TraceGuard(internal::State(), at) {}

  // Sets the enclosing function and the source location.
  [[nodiscard]] TraceGuard(std::string_view function, const Location& at) : TraceGuard() {
    EnterFunction(*link_.state, function);
    Locate(at);
  }

  // New nodes derive from `parent`, and so have its location, function and module. With an unknown
  // parent they derive from what the enclosing guards would stamp.
  [[nodiscard]] explicit TraceGuard(const TraceKind& kind, DebugInfo parent = {}) : TraceGuard() {
    Transform(internal::DerivedRecord(*link_.state, kind, parent));
  }
  TraceGuard(const TraceKind&& kind, DebugInfo parent = {}) = delete;

  // New nodes were called from `call.caller`.
  [[nodiscard]] explicit TraceGuard(const CallSite& call) : TraceGuard() {
    EnterCall(*link_.state, call);
  }

  // New nodes lie in `frame`. Frames with one caller are one call and share what they record, so a
  // frontend may open this guard anew for each node.
  [[nodiscard]] explicit TraceGuard(const TracedFrame& frame) : TraceGuard() {
    EnterFrame(*link_.state, frame);
    Locate(frame.location);
  }

  // New nodes stand for all of `fusion.parents`, and take the location of the first that has one.
  [[nodiscard]] explicit TraceGuard(const Fusion& fusion) : TraceGuard() {
    Transform(internal::FusedRecord(*link_.state, fusion.parents.span()));
  }

  // New nodes lie in `module`, within the modules that are open.
  [[nodiscard]] explicit TraceGuard(const ModuleScope& module) : TraceGuard() {
    EnterModule(*link_.state, module);
  }

  ~TraceGuard() {
    internal::ThreadState& state = *link_.state;
    if (ABSL_PREDICT_TRUE(state.top_guard == &link_ && link_.outer_writer == nullptr)) {
      state.top_guard = link_.outer;
    } else {
      link_.End();
    }
  }

  TraceGuard(const TraceGuard&) = delete;
  TraceGuard& operator=(const TraceGuard&) = delete;

 private:
  TraceGuard() : TraceGuard(internal::State(), Location()) {}

  [[gnu::always_inline]] TraceGuard(internal::ThreadState& state, const Location& at)
      : link_{{NextAt(state, at), state.guards().scope, state.guards().in_call},
              state.top_guard,
              &state} {
    IRTRACE_LEND_ADDRESS(state.top_guard = &link_);
  }

  // The record that the open guards would stamp at a location.
  [[gnu::always_inline]] static internal::Record NextAt(internal::ThreadState& state,
                                                        const Location& at) {
    internal::Record next = state.guards().next;
    if (ABSL_PREDICT_FALSE(!at.known())) return next;
    if (ABSL_PREDICT_FALSE(next.tag() != internal::Tag::kSource)) {
      next = OnBase(state);
    }
    next = state.writer->Located(next.head, next.flags(), at);
    state.last_entered = next;
    return next;
  }

  void Locate(const Location& at) { link_.guards.next = NextAt(*link_.state, at); }

  void Transform(const internal::Record& next) {
    link_.guards.next = next;
    link_.guards.scope = next.link();
    link_.state->last_entered = next;
  }

  static internal::Record OnBase(internal::ThreadState& state);
  static void EnterFunction(internal::ThreadState& state, std::string_view function);
  static void EnterModule(internal::ThreadState& state, const ModuleScope& module);
  static void EnterCall(internal::ThreadState& state, const CallSite& call);
  static void EnterFrame(internal::ThreadState& state, const TracedFrame& frame);

  // Other guards change it when they end early.
  mutable internal::GuardLink link_;
};

// Provenance for one new node, from the open guards. Each stamp has its own identity.
inline DebugInfo Stamp() {
  internal::ThreadState& state = internal::State();
  return DebugInfo::FromBits(state.writer->Append(state.guards().next));
}
DebugInfo Stamp(std::string_view name);
DebugInfo StampGraph(const GraphNames& names);

// The same node under another name, or at another place.
DebugInfo Rename(DebugInfo info, std::string_view name);
DebugInfo Relocate(DebugInfo info, const Location& at);

// One stamp under a transform or fusion guard, without the guard.
inline DebugInfo Derive(const TraceKind& kind, DebugInfo parent) {
  internal::ThreadState& state = internal::State();
  return DebugInfo::FromBits(state.writer->Append(internal::DerivedRecord(state, kind, parent)));
}
DebugInfo Derive(const TraceKind&& kind, DebugInfo parent) = delete;

inline DebugInfo Fuse(absl::Span<const DebugInfo> parents) {
  internal::ThreadState& state = internal::State();
  return DebugInfo::FromBits(state.writer->Append(internal::FusedRecord(state, parents)));
}

inline DebugInfo Fuse(DebugInfo first, DebugInfo second) {
  internal::ThreadState& state = internal::State();
  return DebugInfo::FromBits(state.writer->Append(internal::FusedRecord(state, first, second)));
}

// `callee` as inlined at `caller`. The open guards play no part.
inline DebugInfo CalledFrom(DebugInfo callee, DebugInfo caller) {
  internal::Writer& writer = *internal::State().writer;
  const internal::ChunkTable table = writer.table();
  const internal::Record* inner = table.FindNode(callee);
  const uint32_t flags = inner == nullptr ? 0 : inner->flags();
  if (ABSL_PREDICT_FALSE(inner == nullptr)) {
    callee = {};
  }
  if (ABSL_PREDICT_FALSE(table.FindNode(caller) == nullptr)) {
    return callee;
  }
  return DebugInfo::FromBits(writer.Append(
      {internal::Head(internal::Tag::kCalled, callee.bits()), flags | caller.bits()}));
}

// Marks a phase that works through source text, such as parsing or resolving. Within it, a failure
// outside any eval frame points at the last location that a guard entered, even if that guard has
// closed. The location is forgotten when the phase ends.
class SourcePhase {
 public:
  [[nodiscard]] SourcePhase();
  ~SourcePhase();
  SourcePhase(const SourcePhase&) = delete;
  SourcePhase& operator=(const SourcePhase&) = delete;

  // Whether this thread is within one.
  static bool Open();

 private:
  const Attachment open_;
  const uint32_t manager_id_;
  const internal::Record outer_last_entered_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TRACE_GUARD_H_
