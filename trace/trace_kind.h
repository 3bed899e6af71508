// The ways in which one node derives from another. A host adds its own by declaring a constant:
//
//   inline constexpr irtrace::TraceKind kVectorize{.name = "vectorize", .symbol = "V"};
//
// Records point at their kind, so it must outlive the manager. TraceManager::DeclareKind keeps a
// kind that is known only at run time. Two kinds are the same when their names are.

#ifndef IRTRACE_TRACE_TRACE_KIND_H_
#define IRTRACE_TRACE_TRACE_KIND_H_

#include <string_view>

namespace irtrace {

struct TraceKind {
  std::string_view name{};
  // Stands for the kind in short labels. A kind without one is left out of all labels.
  std::string_view symbol{};
  // The derived node is still the same node, as after a copy.
  bool keeps_identity = false;
  // The parent is the forward node of a gradient.
  bool gradient = false;
  // The node needs no source location: the audit does not count it as a loss.
  bool is_origin = false;

  friend constexpr bool operator==(const TraceKind& a, const TraceKind& b) {
    return a.name == b.name;
  }
  friend constexpr bool operator!=(const TraceKind& a, const TraceKind& b) { return !(a == b); }
};

namespace internal {
constexpr TraceKind With(bool TraceKind::* flag, TraceKind kind) {
  kind.*flag = true;
  return kind;
}
}  // namespace internal

inline constexpr TraceKind kCopy = internal::With(&TraceKind::keeps_identity, {"copy"});
inline constexpr TraceKind kResolve{"resolve", "⇒"};
inline constexpr TraceKind kPhi{"phi", "φ"};
inline constexpr TraceKind kIfTrue{"if_true", "⊤"};
inline constexpr TraceKind kIfFalse{"if_false", "⊥"};
inline constexpr TraceKind kIfAfter{"if_after", "⋎"};
inline constexpr TraceKind kLoopHeader{"loop_header", "⟳"};
inline constexpr TraceKind kLoopBody{"loop_body", "∘"};
inline constexpr TraceKind kLoopAfter{"loop_after", "⇥"};
inline constexpr TraceKind kSpecialize{"specialize", "σ"};
inline constexpr TraceKind kInline{"inline", "ι"};
inline constexpr TraceKind kOptimize{"optimize", "ω"};
inline constexpr TraceKind kForwardGradient = internal::With(&TraceKind::gradient, {"fprop", "∂"});
inline constexpr TraceKind kBackwardGradient = internal::With(&TraceKind::gradient, {"bprop", "∇"});
inline constexpr TraceKind kGenerated = internal::With(&TraceKind::is_origin, {"generated", "γ"});

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TRACE_KIND_H_
