// The four bytes that an IR node keeps to know where it came from.
//
// A DebugInfo is a handle to an immutable record in a TraceManager, and means something only
// together with that manager. Its value depends on scheduling: never print it, store it or order
// by it.

#ifndef IRTRACE_TRACE_DEBUG_INFO_H_
#define IRTRACE_TRACE_DEBUG_INFO_H_

#include <cstdint>
#include <utility>

namespace irtrace {

class DebugInfo {
 public:
  // Unknown provenance.
  constexpr DebugInfo() = default;
  static constexpr DebugInfo Unknown() { return {}; }

  // For hosts that keep the handle in an integer field. Any value is safe to query.
  static constexpr DebugInfo FromBits(uint32_t bits) { return DebugInfo(bits); }
  constexpr uint32_t bits() const { return bits_; }

  constexpr bool known() const { return bits_ != 0; }

  friend constexpr bool operator==(DebugInfo a, DebugInfo b) { return a.bits_ == b.bits_; }
  friend constexpr bool operator!=(DebugInfo a, DebugInfo b) { return a.bits_ != b.bits_; }

  template <typename H>
  friend H AbslHashValue(H state, DebugInfo info) {
    return H::combine(std::move(state), info.bits_);
  }

 private:
  constexpr explicit DebugInfo(uint32_t bits) : bits_(bits) {}

  uint32_t bits_ = 0;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_DEBUG_INFO_H_
