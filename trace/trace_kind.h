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
  // For a host that makes graphs of the parts of a function.
  enum class Block : unsigned char {
    kNone,
    // A branch, or a part of a loop.
    kWithin,
    // The code after a branch or loop. Going on to it is a jump, and no call.
    kAfter,
  };

  std::string_view name{};
  // Stands for the kind in short labels. A kind without one is left out of all labels.
  std::string_view symbol{};
  // The derived node is still the same node, as after a copy.
  bool keeps_identity = false;
  // The parent is the forward node of a gradient.
  bool gradient = false;
  // The node needs no source location: the audit does not count it as a loss.
  bool is_origin = false;
  // For a kind whose nodes do something else than their line says. Messages put it between "in" and
  // "this line", as in "the backward gradient of". A gradient without one is "the gradient of".
  std::string_view meaning{};
  Block block = Block::kNone;

  friend constexpr bool operator==(const TraceKind& a, const TraceKind& b) {
    return a.name == b.name;
  }
  friend constexpr bool operator!=(const TraceKind& a, const TraceKind& b) { return !(a == b); }
};

namespace internal {

constexpr TraceKind With(bool TraceKind::* flag, TraceKind kind, std::string_view meaning = {}) {
  kind.*flag = true;
  kind.meaning = meaning;
  return kind;
}

constexpr TraceKind With(TraceKind::Block block, TraceKind kind) {
  kind.block = block;
  return kind;
}

}  // namespace internal

inline constexpr TraceKind kCopy = internal::With(&TraceKind::keeps_identity, {"copy"});
inline constexpr TraceKind kResolve{"resolve", "⇒"};
inline constexpr TraceKind kPhi{"phi", "φ"};
inline constexpr TraceKind kIfTrue = internal::With(TraceKind::Block::kWithin, {"if_true", "⊤"});
inline constexpr TraceKind kIfFalse = internal::With(TraceKind::Block::kWithin, {"if_false", "⊥"});
inline constexpr TraceKind kIfAfter = internal::With(TraceKind::Block::kAfter, {"if_after", "⋎"});
inline constexpr TraceKind kLoopHeader =
    internal::With(TraceKind::Block::kWithin, {"loop_header", "⟳"});
inline constexpr TraceKind kLoopBody =
    internal::With(TraceKind::Block::kWithin, {"loop_body", "∘"});
inline constexpr TraceKind kLoopAfter =
    internal::With(TraceKind::Block::kAfter, {"loop_after", "⇥"});
inline constexpr TraceKind kSpecialize{"specialize", "σ"};
inline constexpr TraceKind kInline{"inline", "ι"};
inline constexpr TraceKind kOptimize{"optimize", "ω"};
inline constexpr TraceKind kForwardGradient =
    internal::With(&TraceKind::gradient, {"fprop", "∂"}, "the forward pass for the gradient of");
inline constexpr TraceKind kBackwardGradient =
    internal::With(&TraceKind::gradient, {"bprop", "∇"}, "the backward gradient of");
inline constexpr TraceKind kGenerated =
    internal::With(&TraceKind::is_origin, {"generated", "γ"}, "code generated for");

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TRACE_KIND_H_
