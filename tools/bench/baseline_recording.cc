#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "irtrace/tools/bench/inlined_program.h"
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

// Both what a guard sets and what a node keeps. It has room only for the link that its work needs.
template <typename Link>
struct Context {
  std::shared_ptr<const HeapLocation> location;
  std::shared_ptr<const Link> link;
};

template <typename Link>
struct SharedInfo {
  Context<Link> origin;
  std::string name;
};

struct Derivation;
using InfoPtr = std::shared_ptr<const SharedInfo<Derivation>>;

struct Derivation {
  Relation relation;
  InfoPtr parent;
  InfoPtr partner;
};

struct Call;
using InlinedPtr = std::shared_ptr<const SharedInfo<Call>>;

struct Call {
  InlinedPtr caller;
  std::string function;
  std::string instance;
  std::string type;
};

template <typename Link>
std::shared_ptr<const SharedInfo<Link>> StampAt(const std::vector<std::string>& files,
                                                const Place& place,
                                                std::shared_ptr<const Link> link = {},
                                                std::string name = {}) {
  thread_local std::vector<std::shared_ptr<const Context<Link>>> contexts;
  contexts.push_back(std::make_shared<Context<Link>>(
      std::make_shared<HeapLocation>(files[place.file], place.line, place.column, place.line,
                                     place.end_column),
      std::move(link)));
  Escape();
  auto info = std::make_shared<SharedInfo<Link>>(*contexts.back(), std::move(name));
  contexts.pop_back();
  return info;
}

Cost StampAll(const Program& program, std::vector<InfoPtr>& nodes) {
  return PerStep(nodes.size(), [&](size_t i) {
    nodes[i] = StampAt<Derivation>(program.files, program.places[i]);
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
    nodes[i] = std::make_shared<SharedInfo<Derivation>>(Context<Derivation>{
        .link = std::make_shared<Derivation>(relation, parents[i], std::move(partner))});
    Escape(nodes.data());
  }));
}

void BaselineCompile(const Program& program) {
  std::vector<InfoPtr> nodes(program.places.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i] = StampAt<Derivation>(program.files, program.places[i]);
  }
  Escape(nodes.data());
}

Cost BaselineStampInlined(const InlinedProgram& program) {
  std::vector<InlinedPtr> nodes(program.nodes);
  std::array<std::shared_ptr<const Call>, InlinedProgram::kMaxDepth> open;
  const Cost cost = CostOf([&] {
    InlinedPtr* node = nodes.data();
    for (const Statement& each : program.statements) {
      if (each.is_call()) {
        open[each.depth + 1] = std::make_shared<Call>(
            StampAt(program.files, each.place, open[each.depth]), std::string(each.function),
            std::string(each.name), std::string(each.type));
      } else {
        *node++ = StampAt(program.files, each.place, open[each.depth], std::string(each.name));
      }
    }
  });
  return program.PerNode(cost, sizeof(InlinedPtr));
}

}  // namespace irtrace::bench
