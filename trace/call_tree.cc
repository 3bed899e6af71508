#include "irtrace/trace/call_tree.h"

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "irtrace/trace/internal/ancestry.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace {
namespace {

using internal::Head;
using internal::Record;
using internal::Tag;

// A call's site and caller.
using Edge = uint64_t;

Edge EdgeOf(uint32_t site, uint32_t caller) { return uint64_t{site} << 32 | caller; }

// The set of calls holds only handles, and reads each one's edge from its record.
struct ByEdge {
  using is_transparent = void;

  Edge Of(Edge edge) const { return edge; }
  Edge Of(DebugInfo call) const {
    const Record record = store->Read(call.bits());
    return EdgeOf(record.link(), record.payload());
  }

  template <typename T>
  size_t operator()(T key) const {
    return absl::Hash<Edge>()(Of(key));
  }
  template <typename A, typename B>
  bool operator()(A a, B b) const {
    return Of(a) == Of(b);
  }

  const internal::RecordStore* store = nullptr;
};

}  // namespace

struct CallTree::Tables {
  absl::flat_hash_set<DebugInfo, ByEdge, ByEdge> calls;
  absl::flat_hash_map<std::string_view, uint32_t> functions{};
};

CallTree::CallTree(const TraceManager& traces)
    : tables_(new Tables{
          decltype(Tables::calls)(0, ByEdge{&traces.records()}, ByEdge{&traces.records()})}) {}

CallTree::~CallTree() = default;

DebugInfo CallTree::Site(std::string_view function, const Location& at) {
  internal::Writer& writer = *internal::State().writer;
  if (!at.known() || !writer.HasRoom()) return {};
  uint32_t& scope = tables_->functions[writer.Intern(function)->view()];
  if (scope == 0) scope = writer.AppendScope(Head(Tag::kScope, 0), 0, function, {});
  if (!writer.HasRoom()) return {};
  return DebugInfo::FromBits(writer.Append(writer.Located(Head(Tag::kSource, scope), 0, at)));
}

DebugInfo CallTree::Call(DebugInfo site, DebugInfo caller) {
  if (!site.known() || !caller.known()) return site;
  const auto found = tables_->calls.find(EdgeOf(site.bits(), caller.bits()));
  if (found != tables_->calls.end()) return *found;
  const DebugInfo call = CalledFrom(site, caller);
  if (call.known()) tables_->calls.insert(call);
  return call;
}

DebugInfo CallTree::Stamp(DebugInfo site, DebugInfo caller) {
  const internal::ThreadState& state = internal::State();
  const Record place = state.writer->Node(site);
  if (!place.is_node()) return irtrace::Stamp();
  if (state.guards().next.head == Head(Tag::kSource, 0)) {
    return caller.known() ? CalledFrom(site, caller)
                          : DebugInfo::FromBits(state.writer->Append(place));
  }
  const Record scope = state.writer->manager()->records().Read(place.link());
  const std::string_view function =
      scope.tag() == Tag::kScope ? scope.pointer<internal::ScopeNames>()->function->view() : "";
  const TraceGuard at(function, internal::OwnLocation(place));
  return state.guards().in_call != 0 ? irtrace::Stamp() : CalledFrom(irtrace::Stamp(), caller);
}

bool CallTree::GuardsGiveLocation() {
  return (internal::State().guards().next.flags() & internal::kHasLocation) != 0;
}

size_t CallTree::bytes_reserved() const {
  return tables_->calls.capacity() * (sizeof(DebugInfo) + 1) +
         tables_->functions.capacity() * (sizeof(std::pair<std::string_view, uint32_t>) + 1);
}

}  // namespace irtrace
