// The 16-byte record behind every DebugInfo and every scope.

#ifndef IRTRACE_TRACE_INTERNAL_RECORD_H_
#define IRTRACE_TRACE_INTERNAL_RECORD_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/base/casts.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/names.h"

namespace irtrace::internal {

inline constexpr int kHandleBits = 28;
inline constexpr uint32_t kHandleMask = (1U << kHandleBits) - 1;

// What a record's three fields hold. A "base" supplies everything that the record does not.
enum class Tag : uint32_t {
  kUnwritten,    //  link    value            wide
  kSource,       //  scope   a packed location
  kNamedSource,  //  scope   a packed location and a NamedPlace
  kPlaced,       //  base    a packed location             a new node at a place within a transform
  kRelocated,    //  base    a packed location             the same node at another place
  kNamed,        //  base    name's size      name         the same node under another name
  kGraph,        //  base                     GraphNames
  kCalled,       //  base    caller
  kDerived,      //  scope   parent           TraceKind
  kFusedPair,    //  scope   first parent     second parent
  kFused,        //  scope   parent count     parents
  kScope,        //  scope                    ScopeNames
  kCall,         //          caller           ScopeNames   ends a chain of scopes
};

// Facts about a node's whole ancestry, in the top bits of `value`, so that no query needs a walk to
// learn them.
inline constexpr uint32_t kHasLocation = 1U << 31;
inline constexpr uint32_t kHasOrigin = 1U << 30;
inline constexpr uint32_t kHasFusion = 1U << 29;
inline constexpr uint32_t kLocated = kHasLocation | kHasOrigin;

// In the `value` of a kCall record: all such records with one caller are one call.
inline constexpr uint32_t kOneCallForCaller = 1U << 31;

constexpr uint32_t Head(Tag tag, uint32_t link) {
  return static_cast<uint32_t>(tag) << kHandleBits | link;
}

struct Record {
  uint32_t head = 0;
  uint32_t value = 0;
  uint64_t wide = 0;

  constexpr Tag tag() const { return static_cast<Tag>(head >> kHandleBits); }
  constexpr uint32_t link() const { return head & kHandleMask; }
  constexpr uint32_t flags() const { return value & ~kHandleMask; }
  constexpr uint32_t payload() const { return value & kHandleMask; }
  constexpr bool is_node() const { return tag() != Tag::kUnwritten && tag() < Tag::kScope; }

  template <typename T>
  const T* pointer() const {
    return absl::bit_cast<const T*>(static_cast<uintptr_t>(wide));
  }
};
static_assert(sizeof(Record) == 16);

inline uint64_t Wide(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// A packed location has the file and the number of further lines in `value`, and the line and both
// columns in `wide`. One that does not fit has kUnpacked there and points at a Location.
inline constexpr int kLineSpanBits = 10;
inline constexpr uint32_t kUnpacked = (1U << kLineSpanBits) - 1;
inline constexpr uint32_t kMaxSources = 1U << (kHandleBits - kLineSpanBits);

constexpr bool FitsPacked(const Location& at) {
  return at.end().line - at.begin().line < kUnpacked &&
         (at.begin().column | at.end().column) <= 0xFFFF &&
         static_cast<uint32_t>(at.file()) < kMaxSources;
}

constexpr Record Packed(uint32_t head, uint32_t flags, const Location& at) {
  return {head,
          flags | kLocated | static_cast<uint32_t>(at.file()) << kLineSpanBits |
              (at.end().line - at.begin().line),
          uint64_t{at.begin().line} << 32 | uint64_t{at.begin().column} << 16 | at.end().column};
}

// What a kNamedSource record has no room for. It lies at any address, and the name follows it.
struct [[gnu::packed]] NamedPlace {
  static constexpr size_t kMaxNameSize = UINT8_MAX;

  uint64_t wide;
  uint8_t name_size;

  std::string_view name() const { return {reinterpret_cast<const char*>(this + 1), name_size}; }
};

// A string that a writer keeps once, after its size.
struct InternedString {
  uint32_t size;

  std::string_view view() const { return {reinterpret_cast<const char*>(this + 1), size}; }
};

// The function and the module that a scope enters. Any of the strings may be empty.
struct ScopeNames {
  const InternedString* function;
  const InternedString* instance;
  const InternedString* type;

  ModuleScope module() const { return {instance->view(), type->view()}; }
};

// The record's own location, if it has one.
inline Location OwnLocation(const Record& record) {
  if (record.tag() == Tag::kUnwritten || record.tag() > Tag::kRelocated) return {};
  const uint32_t span = record.value & kUnpacked;
  if (span == kUnpacked) return *record.pointer<Location>();
  const uint64_t wide =
      record.tag() == Tag::kNamedSource ? record.pointer<NamedPlace>()->wide : record.wide;
  const auto line = static_cast<uint32_t>(wide >> 32);
  return Location(static_cast<SourceId>(record.payload() >> kLineSpanBits),
                  {line, static_cast<uint16_t>(wide >> 16)},
                  {line + span, static_cast<uint16_t>(wide)});
}

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_RECORD_H_
