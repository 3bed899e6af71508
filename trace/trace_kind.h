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
  std::string_view name;
  // Stands for the kind in short labels. A kind without one is left out of all labels.
  std::string_view symbol;
  // The derived node is still the same node, as after a copy.
  bool keeps_identity = false;
  // The parent is the forward node of a gradient.
  bool gradient = false;
  // The node needs no source location: the audit does not count it as a loss.
  bool is_origin = false;

  friend constexpr bool operator==(const TraceKind& a, const TraceKind& b) {
    return a.name == b.name;
  }
};

inline constexpr TraceKind kCopy{.name = "copy", .keeps_identity = true};
inline constexpr TraceKind kResolve{.name = "resolve", .symbol = "⇒"};
inline constexpr TraceKind kPhi{.name = "phi", .symbol = "φ"};
inline constexpr TraceKind kIfTrue{.name = "if_true", .symbol = "⊤"};
inline constexpr TraceKind kIfFalse{.name = "if_false", .symbol = "⊥"};
inline constexpr TraceKind kIfAfter{.name = "if_after", .symbol = "⋎"};
inline constexpr TraceKind kLoopHeader{.name = "loop_header", .symbol = "⟳"};
inline constexpr TraceKind kLoopBody{.name = "loop_body", .symbol = "∘"};
inline constexpr TraceKind kLoopAfter{.name = "loop_after", .symbol = "⇥"};
inline constexpr TraceKind kSpecialize{.name = "specialize", .symbol = "σ"};
inline constexpr TraceKind kInline{.name = "inline", .symbol = "ι"};
inline constexpr TraceKind kOptimize{.name = "optimize", .symbol = "ω"};
inline constexpr TraceKind kForwardGradient{.name = "fprop", .symbol = "∂", .gradient = true};
inline constexpr TraceKind kBackwardGradient{.name = "bprop", .symbol = "∇", .gradient = true};
inline constexpr TraceKind kGenerated{.name = "generated", .symbol = "γ", .is_origin = true};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TRACE_KIND_H_
