#include "irtrace/ir/analysis/analyzer.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/analysis/findings.h"
#include "irtrace/ir/analysis/frame_host.h"
#include "irtrace/ir/analysis/settings.h"
#include "irtrace/ir/graph/builtins.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

// Past these counts, arguments are made less precise, so that the number of keys stays bounded.
constexpr size_t kPreciseRecursion = 32;
constexpr size_t kKeysWithValues = 256;
constexpr size_t kKeysWithShapes = 4096;
constexpr size_t kMaxRounds = 64;

// What is spent on a graph's evaluations that serve only to be more exact.
constexpr size_t kSpareKeys = 32;
constexpr size_t kSpareNodes = 8192;

constexpr size_t kNoDepth = std::numeric_limits<size_t>::max();

using Types = absl::InlinedVector<const Type*, 6>;
using TypeSpan = std::span<const Type* const>;
using NodeSpan = std::span<const Node* const>;

// An operator or a closure, and what it is given.
using Key = std::pair<const void*, Types>;

struct FaultCount {
  void operator+=(const FaultCount& more) {
    all += more.all;
    shortages += more.shortages;
  }

  // Counts those that came after `earlier` as one, which is a shortage if all of them are.
  FaultCount AsOneSince(const FaultCount& earlier) const {
    if (all == earlier.all) return {};
    return {1, shortages - earlier.shortages == all - earlier.all ? size_t{1} : 0};
  }

  size_t all = 0;
  size_t shortages = 0;
};

enum class Staleness : uint8_t { kNone, kShape, kType };

// How `actual` contradicts what the frontend recorded or declared.
Staleness Compare(const Type& recorded, const Type& actual) {
  if (recorded.kind < TypeKind::kTensor || actual.kind < TypeKind::kTensor) return Staleness::kNone;
  if (recorded.is_function() && actual.is_function()) return Staleness::kNone;
  const bool typed = recorded.dtype != DType::kUnknown && actual.dtype != DType::kUnknown;
  if (recorded.kind != actual.kind || (typed && recorded.dtype != actual.dtype))
    return Staleness::kType;
  if (recorded.elements.size() != actual.elements.size() && !actual.listed) return Staleness::kType;
  for (size_t i = 0; i < recorded.elements.size(); ++i) {
    const Staleness inner = Compare(*recorded.elements[i], *actual.elements[i]);
    // The items of a sequence may have many shapes.
    if (inner == Staleness::kType || (inner == Staleness::kShape && actual.is(TypeKind::kTuple)))
      return inner;
  }
  const auto compatible = [](Dim a, Dim b) { return a < 0 || b < 0 || a == b; };
  return !recorded.ranked || !actual.ranked ||
                 std::ranges::equal(recorded.dims, actual.dims, compatible)
             ? Staleness::kNone
             : Staleness::kShape;
}

class Analyzer final : public Inference {
 public:
  Analyzer(Module& module, const AnalysisOptions& options, Analysis& analysis)
      : module_(module),
        types_(module.types()),
        analysis_(analysis),
        host_(module, analysis, options),
        findings_(types_, options),
        quiet_(options.quiet) {}

  void Run() {
    const Graph& main = module_.main();
    Types arguments;
    for (const Node* parameter : main.parameters) {
      arguments.push_back(parameter->type != nullptr ? parameter->type : types_.Unknown());
    }
    Enter(types_.Intern({.kind = TypeKind::kClosure, .graph = &main}), arguments, {});
    types_.exprs().DropAssumptions();
    findings_.Emit();
  }

  const Node& node() const override { return *at_.node; }
  TypeSpan operands() const override { return at_.operands; }
  TypePool& types() const override { return types_; }

  const Type* Fail(Fault fault) override {
    faults_ += {1, fault.is_shortage ? size_t{1} : 0};
    if (mode_ == Mode::kTrial) return types_.Error();
    at_.activation->failed.insert(at_.node);
    analysis_.failed |= mode_ == Mode::kOrdinary;
    if (mode_ == Mode::kExcused) fault.excuse = excuse_;
    Warn(fault);
    return types_.Error();
  }

  void Warn(const Fault& fault) override {
    if (findings_of_node_ != nullptr) findings_of_node_->warnings.push_back(fault);
    if (mode_ != Mode::kTrial && !quiet_)
      findings_.AddFault(fault, {at_.node, at_.activation}, at_.call);
  }

  const Type* Skip(Fault fault) override {
    if (mode_ != Mode::kTrial && !quiet_) findings_.AddUnchecked(fault, {at_.node, at_.activation});
    return types_.Unknown();
  }

  void Require(const Condition& condition) override {
    if (findings_of_node_ != nullptr) findings_of_node_->conditions.push_back(condition);
    if (mode_ == Mode::kTrial) return;
    if (demanded_.emplace(at_.activation, condition.holds, condition.broadcasts).second)
      at_.activation->demands.push_back({at_.node, condition});
    if (open_branches_ == 0 && condition.broadcasts == 0) types_.exprs().Assume(condition.holds);
  }

  const Type* Call(const Type* callee, TypeSpan arguments, NodeSpan sources,
                   const Branch& branch) override {
    const FaultCount faults = faults_;
    const Mode mode = mode_;
    const std::string_view excuse = excuse_;
    if (!branch.excuse.empty() && mode_ == Mode::kOrdinary)
      std::tie(mode_, excuse_) = std::pair(Mode::kExcused, std::string_view(branch.excuse));
    const size_t opened = branch.description.empty() ? 0 : 1;
    open_branches_ += opened;
    const Branch* outer = std::exchange(at_.branch, &branch);
    const Type* result = Dispatch(callee, arguments, sources);
    at_.branch = outer;
    open_branches_ -= opened;
    std::tie(mode_, excuse_) = std::pair(mode, excuse);
    if (!branch.excuse.empty()) faults_ = faults;
    return result;
  }

  const Type* Try(const Type* callee, TypeSpan arguments) override {
    const auto [result, faults] = Trial(callee, arguments);
    return faults.all == 0 ? result : nullptr;
  }

  bool RunsShort(const Type* callee, TypeSpan arguments) override {
    const FaultCount faults = Trial(callee, arguments).second;
    return faults.all > 0 && faults.shortages == faults.all;
  }

  size_t faults() const override { return faults_.all; }

  bool CanAffordAgain(const Graph& graph) const override {
    const auto load = loads_.find(&graph);
    const size_t keys = load != loads_.end() ? load->second.keys : 0;
    return keys <= 2 || (keys < kSpareKeys && keys * graph.nodes.size() < kSpareNodes);
  }

  const Node* SettingBehind(size_t operand) const override {
    return FindSetting(Value{at_.node, at_.activation}.operand(operand));
  }

  bool HasSizeTestBehind(size_t operand) const override {
    return HasSizeTest(types_, Value{at_.node, at_.activation}.operand(operand));
  }

 private:
  // A graph is evaluated once in each mode, since faults are reported in another way in each.
  enum class Mode : uint8_t { kOrdinary, kExcused, kTrial };

  // What inferring a node came to besides its type, to be said again for each node like it.
  struct NodeFindings {
    std::vector<Condition> conditions;
    std::vector<Fault> warnings;
  };

  struct Result {
    const Type* type = nullptr;
    const NodeFindings* findings = nullptr;
  };

  // The node that is being inferred.
  struct Position {
    const Node* node = nullptr;
    Activation* activation = nullptr;
    const Node* call = nullptr;
    TypeSpan operands;
    // Of the call that it is making.
    const Branch* branch = nullptr;
  };

  struct Memo {
    const Type* result = nullptr;
    Activation* activation = nullptr;
    // The depth of the call while it runs. Once it is done, that of the outermost running call
    // whose provisional result it has used.
    size_t depth = kNoDepth;
    bool running = false;
    bool reentered = false;
    FaultCount faults;
    // While it runs, the first call that came back to it.
    const Node* back_edge = nullptr;
  };

  struct Load {
    size_t open = 0;
    size_t keys = 0;
  };

  std::pair<const Type*, FaultCount> Trial(const Type* callee, TypeSpan arguments) {
    const FaultCount outer = std::exchange(faults_, {});
    const Mode mode = std::exchange(mode_, Mode::kTrial);
    const Type* result = Dispatch(callee, arguments, {});
    mode_ = mode;
    return {result, std::exchange(faults_, outer)};
  }

  const Type* Dispatch(const Type* callee, TypeSpan arguments, NodeSpan sources) {
    switch (callee->kind) {
      case TypeKind::kClosure:
        return CallGraph(callee, arguments, sources);
      case TypeKind::kPartial: {
        Types all(callee->elements.begin() + 1, callee->elements.end());
        std::vector<const Node*> all_sources(all.size());
        all.insert(all.end(), arguments.begin(), arguments.end());
        all_sources.insert(all_sources.end(), sources.begin(), sources.end());
        return Dispatch(callee->elements[0], all, all_sources);
      }
      case TypeKind::kChoice:
        return CallEach(callee->elements, arguments, sources);
      case TypeKind::kSignature:
        return CallSignature(*callee, arguments);
      case TypeKind::kUnknown:
      case TypeKind::kError:
      case TypeKind::kNever:
        return callee;
      default:
        return Fail({&kBadCall, absl::StrCat(ToString(types_, *callee), " cannot be called")});
    }
  }

  const Type* CallEach(TypeSpan callees, TypeSpan arguments, NodeSpan sources) {
    const Type* joined = types_.Of(TypeKind::kNever);
    const Type* first = nullptr;
    for (const Type* callee : callees) {
      const Type* result = Dispatch(callee, arguments, sources);
      if (joined->is(TypeKind::kNever)) first = callee;
      const std::string first_name = ToString(types_, *first);
      const std::string name = ToString(types_, *callee);
      joined = JoinArms(*this, {first_name, joined, first}, {name, result, callee}, true);
    }
    return joined;
  }

  // Fails and returns false unless the arguments fit the parameters, whose types may be null.
  bool CheckArguments(std::string_view callee, TypeSpan parameters, TypeSpan arguments) {
    if (parameters.size() != arguments.size()) {
      Fail({&kBadCall, absl::StrCat(callee, " takes ", Counted(parameters.size(), "argument"),
                                    ", but is given ", arguments.size())});
      return false;
    }
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i] == nullptr || Compare(*parameters[i], *arguments[i]) == Staleness::kNone)
        continue;
      Fail({&kBadCall,
            absl::StrCat(callee, " takes ", ToString(types_, *parameters[i]), " as argument ", i,
                         ", but is given ", ToString(types_, *arguments[i]))});
      return false;
    }
    return true;
  }

  const Type* CallSignature(const Type& signature, TypeSpan arguments) {
    const TypeSpan parameters = signature.elements.first(signature.elements.size() - 1);
    return CheckArguments("the function", parameters, arguments) ? signature.elements.back()
                                                                 : types_.Error();
  }

  const Type* CallGraph(const Type* closure, TypeSpan arguments, NodeSpan sources) {
    const Graph& graph = *closure->graph;
    Types declared;
    for (const Node* parameter : graph.parameters) declared.push_back(parameter->type);
    if (!CheckArguments(graph.name, declared, arguments)) return types_.Error();
    if (depth_ >= kMaxCallDepth) {
      return Stop(absl::StrCat("calls nest more than ", kMaxCallDepth, " deep"));
    }

    const Load load = loads_[&graph];
    Types given(arguments.begin(), arguments.end());
    for (size_t i = 0; i < given.size(); ++i) {
      if (given[i]->is(TypeKind::kNever)) return given[i];
      if (given[i] == types_.Unknown() && declared[i] != nullptr) given[i] = declared[i];
      if (load.open == 0 && load.keys > kKeysWithShapes) {
        given[i] = types_.WithoutShapes(given[i]);
      } else if (load.open > kPreciseRecursion || load.keys > kKeysWithValues) {
        given[i] = types_.WithoutValues(given[i]);
      }
    }
    return Enter(closure, given, sources);
  }

  const Type* Stop(std::string why) {
    mode_ = Mode::kOrdinary;
    Fail({&kRunawayRecursion, std::move(why)});
    stopped_ = true;
    return types_.Error();
  }

  // Evaluates a graph once for each key.
  const Type* Enter(const Type* closure, const Types& arguments, NodeSpan sources) {
    const auto [entry, is_new] =
        memos_[static_cast<size_t>(mode_)].try_emplace(Key(closure, arguments));
    Memo& memo = entry->second;
    if (memo.result != nullptr) {
      oldest_used_ = std::min(oldest_used_, memo.depth);
      memo.reentered |= memo.running;
      if (memo.running && memo.back_edge == nullptr) memo.back_edge = at_.node;
      if (!memo.running && mode_ != Mode::kTrial) findings_.AddCaller(*memo.activation, *at_.node);
      faults_ += memo.faults;
      PassOnDemands(*memo.activation);
      return memo.result;
    }
    if (is_new) {
      ++loads_[closure->graph].keys;
      memo.activation =
          &analysis_.storage.emplace_back(Activation{.graph = closure->graph, .closure = closure});
      if (mode_ != Mode::kTrial) analysis_.activations[closure->graph].push_back(memo.activation);
    }
    memo.activation->caller = at_.activation;
    memo.activation->definer = definers_[closure];
    memo.activation->sources.assign(sources.begin(), sources.end());

    const size_t outer_oldest = std::exchange(oldest_used_, kNoDepth);
    ++loads_[closure->graph].open;
    memo.depth = depth_++;
    const FaultCount faults = faults_;
    Iterate(memo, arguments);
    memo.faults = faults_.AsOneSince(faults);
    if (--depth_ > 0) PassOnDemands(*memo.activation);
    --loads_[closure->graph].open;
    memo.depth = oldest_used_ < depth_ ? oldest_used_ : kNoDepth;
    if (memo.depth != kNoDepth) provisional_.push_back(&memo);
    oldest_used_ = std::min(outer_oldest, memo.depth);
    return memo.result;
  }

  void PassOnDemands(const Activation& callee) {
    if (callee.demands.empty() || mode_ == Mode::kTrial) return;
    at_.activation->demands.push_back({at_.node, {}, &callee, *at_.branch});
  }

  // Evaluates the body until its result no longer grows.
  void Iterate(Memo& memo, const Types& arguments) {
    memo.result = types_.Of(TypeKind::kNever);
    memo.running = true;
    const size_t provisional_before = provisional_.size();
    for (size_t round = 0;; ++round) {
      memo.reentered = false;
      const Type* result = Evaluate(*memo.activation, arguments, nullptr);
      const Type* joined = memo.reentered ? types_.Join(memo.result, result) : result;
      if (joined == nullptr || (round >= kMaxRounds && joined != memo.result))
        joined = types_.Unknown();
      if (std::exchange(memo.result, joined) == joined || !memo.reentered || stopped_) break;
      // What was computed from the old result has to be computed again.
      for (; provisional_.size() > provisional_before; provisional_.pop_back()) {
        provisional_.back()->result = nullptr;
      }
    }
    memo.running = false;
    if (oldest_used_ < memo.depth) return;
    for (; provisional_.size() > provisional_before; provisional_.pop_back()) {
      provisional_.back()->depth = kNoDepth;
    }
    if (memo.result->is(TypeKind::kNever) && memo.back_edge != nullptr) {
      memo.result = Evaluate(*memo.activation, arguments, &memo);
    }
  }

  // With `endless`, only reports the first node that never comes back.
  const Type* Evaluate(Activation& activation, const Types& arguments, const Memo* endless) {
    const Graph& graph = *activation.graph;
    const GraphFrame graph_frame("infer", graph.debug_info, &host_, &graph, &activation);
    const Position caller = at_;
    const size_t earlier_exprs = types_.exprs().size();
    if (endless == nullptr) {
      activation.types.assign(graph.parameters.size() + graph.nodes.size(), nullptr);
      std::ranges::copy(arguments, activation.types.begin());
    }
    Types operands;
    for (const Node* node : graph.nodes) {
      if (stopped_) break;
      const Type*& type = activation.types[node->index];
      if (node->kind == NodeKind::kConstant) type = node->type;
      if (node->kind == NodeKind::kConstant || (endless != nullptr && !type->is(TypeKind::kNever)))
        continue;
      const NodeFrame node_frame("infer", node->debug_info, &host_, node, &activation);
      at_ = {node, &activation, caller.node};
      if (endless != nullptr) {
        type = Fail(
            {.rule = &kRunawayRecursion,
             .message = absl::StrCat(graph.name, " calls itself on every path, and never returns"),
             .related = {{endless->back_edge->debug_info, "the recursion comes back here"}}});
        break;
      }
      type = ++steps_ <= kMaxSteps
                 ? Infer(*node, activation, operands)
                 : Stop(absl::StrCat("analysis takes more than ", kMaxSteps, " steps"));
    }
    at_ = caller;
    if (stopped_ || endless != nullptr) return types_.Error();
    operands.clear();
    for (const Node* output : graph.outputs) operands.push_back(TypeOf(output, activation));
    const Type* never = types_.Of(TypeKind::kNever);
    if (std::ranges::find(operands, never) != operands.end()) return never;
    const Type* result = types_.Results(operands);
    if (result->fresh <= earlier_exprs) return result;
    // Another call with the same key has other data.
    return types_.Map(result,
                      [&](Expr expr) { return expr->fresh > earlier_exprs ? Expr() : expr; });
  }

  const Type* TypeOf(const Node* node, const Activation& activation) {
    if (node == nullptr) return types_.Of(TypeKind::kNone);
    if (node->kind != NodeKind::kGraph) return activation.TypeOf(node);
    const Graph& graph = *node->graph;
    Types captured;
    for (const Node* capture : graph.captures) captured.push_back(activation.TypeOf(capture));
    const Type* closure =
        types_.Intern({.kind = TypeKind::kClosure,
                       .elements = captured,
                       .graph = &graph,
                       .bound = graph.parent != nullptr ? activation.closure->bound : nullptr});
    definers_[closure] = &activation;
    return closure;
  }

  const Type* Infer(const Node& node, Activation& activation, Types& operands) {
    const Operator* op = module_.Bind(node.op, activation.closure->bound, *activation.graph);
    operands.clear();
    const Type* failed = nullptr;
    for (const Node* operand : node.operands) {
      const Type* type = operands.emplace_back(TypeOf(operand, activation));
      if (type->is(TypeKind::kNever)) return type;
      if (type == types_.Error()) failed = type;
    }
    at_.operands = operands;
    if (op->structural()) return Reconcile(node, op->Infer(*this));
    if (failed != nullptr) return failed;

    Key key(op, operands);
    if (const auto cached = results_.find(key); cached != results_.end()) {
      if (const NodeFindings* findings = cached->second.findings) {
        for (const Condition& condition : findings->conditions) Require(condition);
        for (const Fault& warning : findings->warnings) Warn(warning);
      }
      return Reconcile(node, cached->second.type);
    }
    const size_t earlier_exprs = types_.exprs().size();
    NodeFindings findings;
    findings_of_node_ = &findings;
    const Type* result = op->Infer(*this);
    findings_of_node_ = nullptr;
    if (result != types_.Error() && result != types_.Unknown() && result->fresh <= earlier_exprs) {
      const bool plain = findings.conditions.empty() && findings.warnings.empty();
      results_.emplace(std::move(key),
                       Result{result, plain ? nullptr : &kept_.emplace_back(std::move(findings))});
    }
    return Reconcile(node, result);
  }

  // A recorded type is used where nothing is inferred, and is otherwise only checked.
  const Type* Reconcile(const Node& node, const Type* inferred) {
    if (node.type == nullptr || node.type == inferred) return inferred;
    if (inferred == types_.Unknown()) {
      at_.activation->from_record.insert(&node);
      return node.type;
    }
    const Staleness stale = Compare(*node.type, *inferred);
    // One edit makes all later records stale, so only the first of each kind is a finding.
    if (stale == Staleness::kNone || mode_ == Mode::kTrial ||
        std::exchange(seen_stale_[static_cast<size_t>(stale)], true)) {
      return inferred;
    }
    const Rule& rule = stale == Staleness::kShape ? kStaleShape : kStaleType;
    Fault fault{.rule = &rule,
                .message = absl::StrCat(OperatorName(node), " gives ", ToString(types_, *inferred),
                                        ", but the model records ", ToString(types_, *node.type),
                                        " for ", node.name),
                .help = HelpOf(rule)};
    Culprit fact{.part = stale == Staleness::kShape ? Culprit::Part::kDim : Culprit::Part::kDType};
    fact.index =
        std::ranges::mismatch(inferred->dims, node.type->dims).in1 - inferred->dims.begin();
    if (stale == Staleness::kType || fact.index < inferred->dims.size()) {
      if (const auto source = node.op->SourceOf(fact, 0, at_.operands, types_))
        fault.culprits = {*source};
    }
    if (stale == Staleness::kShape) {
      Warn(fault);
    } else {
      Fail(std::move(fault));
    }
    return inferred;
  }

  Module& module_;
  TypePool& types_;
  Analysis& analysis_;
  FrameHost host_;
  Findings findings_;
  const bool quiet_;

  Position at_;
  Mode mode_ = Mode::kOrdinary;
  std::string_view excuse_;
  // Counts those of trials too, but not those that a finished call has excused.
  FaultCount faults_;
  size_t open_branches_ = 0;
  NodeFindings* findings_of_node_ = nullptr;
  bool stopped_ = false;
  bool seen_stale_[3] = {};
  size_t steps_ = 0;
  size_t depth_ = 0;
  // The depth of the outermost running call whose provisional result the current call has used.
  size_t oldest_used_ = kNoDepth;
  std::vector<Memo*> provisional_;
  // By Mode.
  absl::node_hash_map<Key, Memo> memos_[3];
  absl::flat_hash_map<const Graph*, Load> loads_;
  // The latest activation to have made each closure.
  absl::flat_hash_map<const Type*, const Activation*> definers_;
  absl::flat_hash_map<Key, Result> results_;
  std::deque<NodeFindings> kept_;
  absl::flat_hash_set<std::tuple<const Activation*, Expr, Expr>> demanded_;
};

}  // namespace

Analysis Analyze(Module& module, const AnalysisOptions& options) {
  Analysis analysis;
  Analyzer(module, options, analysis).Run();
  return analysis;
}

}  // namespace irtrace::ir
