#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "irtrace/tools/bench/recording.h"

namespace irtrace::bench {
namespace {

struct HeapLocation {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t end_line = 0;
  uint32_t end_column = 0;
};

struct SharedInfo;
using InfoPtr = std::shared_ptr<const SharedInfo>;

struct Derivation {
  Relation relation;
  InfoPtr parent;
  InfoPtr partner;
};

// Both what a guard sets and what a node keeps.
struct Context {
  std::shared_ptr<const HeapLocation> location;
  std::shared_ptr<const Derivation> derivation;
};

struct SharedInfo {
  Context origin;
  std::string name;
};

thread_local std::vector<std::shared_ptr<const Context>> g_contexts;

class ContextGuard {
 public:
  explicit ContextGuard(Context context) {
    g_contexts.push_back(std::make_shared<Context>(std::move(context)));
  }
  ~ContextGuard() { g_contexts.pop_back(); }
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;
};

Cost StampAll(const Program& program, std::vector<InfoPtr>& nodes) {
  return PerStep(nodes.size(), [&](size_t i) {
    const Place& place = program.places[i];
    const ContextGuard at({std::make_shared<HeapLocation>(
        program.files[place.file], place.line, place.column, place.line, place.end_column)});
    Escape();
    nodes[i] = std::make_shared<SharedInfo>(*g_contexts.back());
  });
}

Cost WithHandle(Cost cost) { return {cost.ns, cost.bytes + sizeof(InfoPtr)}; }

}  // namespace

Cost BaselineStampNodes(const Program& program) {
  std::vector<InfoPtr> nodes(program.places.size());
  return WithHandle(StampAll(program, nodes));
}

// Like ours, a relation is recorded without a guard.
Cost BaselineRelate(const Program& program, Relation relation) {
  std::vector<InfoPtr> parents(program.places.size());
  std::vector<InfoPtr> nodes(parents.size());
  StampAll(program, parents);
  return WithHandle(PerStep(nodes.size(), [&](size_t i) {
    InfoPtr partner = relation == Relation::kCopy ? nullptr : parents[PartnerOf(i)];
    nodes[i] = std::make_shared<SharedInfo>(Context{
        .derivation = std::make_shared<Derivation>(relation, parents[i], std::move(partner))});
    Escape(nodes.data());
  }));
}

}  // namespace irtrace::bench
