#include "irtrace/ir/onnx/import/graph_importer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/ir/graph/stamp_frame.h"
#include "irtrace/ir/onnx/import/structure.h"
#include "irtrace/ir/onnx/rules.h"
#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

using ir::Node;
using ir::Type;

// Larger attributes are weights, which must not be read just to look an operator up.
constexpr size_t kMaxCachedAttributeBytes = 1024;

// Each of a node's inputs may be missing, and each report lists them.
constexpr size_t kMaxDescribedInputs = 16;

// What the graphs of one function, or the main graph and its subgraphs, share.
struct Family {
  const Opsets& opsets;
  bool is_main;
  std::vector<Function*>& called;
  // By the bytes that spell them in the model.
  absl::flat_hash_map<std::string, const ir::Operator*> operators;
  std::string key;
};

// An entry is only the node, which has its name beside it. That keeps a large graph's table in the
// cache.
class NodesByName {
 public:
  void Reserve(size_t nodes) { nodes_.reserve(nodes); }

  Node* Find(std::string_view name) const {
    const auto found = nodes_.find(name);
    return found != nodes_.end() ? found->node : nullptr;
  }

  // Returns the node that had the name until now, or null.
  Node* Put(Node* node) {
    const auto [entry, is_new] = nodes_.insert(Entry{node});
    return is_new ? nullptr : std::exchange(entry->node, node);
  }

 private:
  struct Entry {
    // NOLINTNEXTLINE(google-explicit-constructor)
    operator std::string_view() const { return node->name; }

    mutable Node* node;
  };

  using Names = absl::flat_hash_set<std::string_view>;
  absl::flat_hash_set<Entry, Names::hasher, Names::key_equal> nodes_;
};

// It is also the host of its node frames, whose subject is a NodeView.
class GraphImporter final : public EvalHost {
 public:
  GraphImporter(ImportState& state, Family& family, const GraphView& view, ir::Graph* graph,
                GraphImporter* outer, const Surroundings& surroundings)
      : state_(state),
        module_(state.module),
        family_(family),
        view_(view),
        graph_(graph),
        outer_(outer),
        depth_(outer != nullptr ? outer->depth_ + 1 : 0),
        surroundings_(surroundings) {}

  void Import() {
    const GraphFrame frame("import", graph_->debug_info);
    values_.Reserve(view_.nodes.size() + view_.initializers.size());
    graph_->nodes.reserve(view_.nodes.size() + view_.initializers.size());
    {
      const TraceGuard imported(ir::kImported);
      ImportInputs();
    }
    ImportNodes();
    for (const ValueView& output : view_.outputs)
      graph_->outputs.push_back(Find(output.name, nullptr));
    if (!family_.is_main) return;
    for (const std::string_view value : view_.recorded) {
      Record(ReadValue(value, state_.damage));
      state_.pages.Passed(value);
    }
    for (const ValueView& value : view_.outputs) Record(value);
    for (auto& [node, types] : recorded_tuples_) node->type = module_.types().Results(types);
  }

  void Describe(const EvalFrame& frame, FrameDescription& out) const override {
    const NodeView& node = *frame.subject<NodeView>();
    out.name = node.name;
    out.op = node.op;
    for (const std::string_view input :
         std::span(node.inputs).first(std::min(node.inputs.size(), kMaxDescribedInputs))) {
      out.parameters.emplace_back(input);
      out.types.push_back(input.empty() ? "none" : StatedType(input));
    }
  }

 private:
  // In the order of the file, until a node comes too early.
  void ImportNodes() {
    std::optional<WiringFault> disorder;
    NodeView node;
    for (; position_ < view_.nodes.size() && state_.damage == Damage::kNone; ++position_) {
      ReadNode(view_.nodes[position_], state_.damage, node);
      const std::vector<SubgraphView> subgraphs = SubgraphsOf(node, state_.damage);
      if (!LookUpInputs(node) || !subgraphs.empty()) disorder = wiring().Disorder(position_);
      if (disorder) break;
      ImportNode(node, subgraphs, nullptr);
      state_.pages.Passed(view_.nodes[position_]);
    }
    if (!disorder) return;
    const size_t early = position_;
    for (const size_t index : wiring().SortedFrom(early)) {
      ReadNode(view_.nodes[position_ = index], state_.damage, node);
      LookUpInputs(node);
      ImportNode(node, SubgraphsOf(node, state_.damage), index == early ? &*disorder : nullptr);
    }
    position_ = view_.nodes.size();
  }

  // Fills `inputs_`, and returns whether all are defined.
  bool LookUpInputs(const NodeView& node) {
    inputs_.clear();
    bool all = true;
    for (const std::string_view name : node.inputs)
      all &=
          inputs_.emplace_back(name.empty() ? nullptr : Defined(name)) != nullptr || name.empty();
    return all;
  }

  void Report(const WiringFault& fault) {
    if (state_.damage != Damage::kNone) return;
    Diagnostic diagnostic(*fault.rule, Printable(fault.message));
    if (fault.producer)
      diagnostic.AddLocation(OriginOf(*fault.producer),
                             absl::StrCat(Printable(fault.name), " is produced here"));
    diagnostic.AddHelp(ir::HelpOf(*fault.rule)).Emit();
  }

  // Nothing has been inferred yet, so this is the type that the model states, if it does.
  std::string StatedType(std::string_view name) const {
    const Node* value = Defined(name);
    if (value == nullptr) return "undefined";
    if (value->type != nullptr) return ToString(module_.types(), *value->type);
    if (stated_.empty()) {
      for (const std::string_view bytes : view_.recorded) {
        const ValueView each = ReadValue(bytes, state_.damage);
        stated_.emplace(each.name, each.type);
      }
    }
    const auto stated = stated_.find(name);
    return stated == stated_.end()
               ? ""
               : ToString(module_.types(), *state_.values.ReadType(stated->second));
  }

  Node* Defined(std::string_view name) const {
    for (const GraphImporter* scope = this; scope != nullptr; scope = scope->outer_) {
      if (Node* value = scope->values_.Find(name)) return value;
    }
    return nullptr;
  }

  void ImportInputs() {
    for (const std::string_view tensor : view_.initializers) {
      AddWeight(state_.values.ReadTensor(tensor));
      state_.pages.Passed(tensor);
    }
    for (const std::string_view tensor : view_.sparse_initializers)
      AddWeight(state_.values.ReadSparseTensor({tensor}));
    const bool is_main = graph_ == &module_.main();
    for (const ValueView& input : view_.inputs) {
      const bool is_typed = is_main || graph_->parameters.size() < typed_parameters_;
      const Type* type = is_typed ? state_.values.ReadType(input.type) : nullptr;
      // An input that has a weight is that weight, unless a caller passes it.
      if (Node* weight = is_main ? values_.Find(input.name) : nullptr) {
        if (weight->kind == ir::NodeKind::kConstant) state_.defaults.push_back({weight, type});
        continue;
      }
      values_.Put(module_.AddParameter(graph_, input.name, type));
    }
  }

  void AddWeight(const NamedTensor& tensor) {
    values_.Put(module_.AddConstant(graph_, tensor.name, tensor.type));
    if (!tensor.wrong_count || state_.damage != Damage::kNone) return;
    Diagnostic(kMalformedModel,
               Printable(absl::StrCat("the weight ", tensor.name, " is ",
                                      ToString(module_.types(), *tensor.type), ", but holds ",
                                      Counted(*tensor.wrong_count, "element"))))
        .Emit();
  }

  void Record(const ValueView& value) {
    Node* node = values_.Find(value.name);
    if (node == nullptr || node->kind != ir::NodeKind::kCall) return;
    // A Constant becomes a weight, whose record no runtime looks at.
    if (OperatorName(*node) == "Constant") return;
    const Type* type = state_.values.ReadType(value.type);
    if (type == module_.types().Unknown()) return;
    // The shapes in a loop's body change from one round to the next.
    if (outer_ != nullptr) type = module_.types().WithoutShapes(type);
    if (!IsBuiltin(*node, "get")) {
      node->type = type;
      return;
    }
    Node* tuple = node->operands[0];
    const ir::Graph* callee = DirectCallee(*tuple);
    if (callee != nullptr) return;
    std::vector<const Type*>& types = recorded_tuples_[tuple];
    types.resize(tuple->op->spec().outputs, module_.types().Unknown());
    types[std::get<int64_t>(node->op->spec().attributes[0].value)] = type;
  }

  // Null for an operand that is left out. `user` is null for an output of the graph.
  Node* Find(std::string_view name, const NodeView* user) {
    if (name.empty()) return nullptr;
    if (Node* value = Defined(name)) return value;
    GraphImporter* owner = this;
    while (owner != nullptr && !owner->wiring().Produces(name)) owner = owner->outer_;
    if (owner == nullptr) owner = this;
    if (const std::optional<WiringFault> fault = owner->wiring().Diagnose(
            name, owner->position_, user != nullptr ? user->op : "the graph's output"))
      owner->Report(*fault);
    return Failed(name);
  }

  // Stands for a value whose fault has been reported.
  Node* Failed(std::string_view name) {
    const TraceGuard imported(ir::kImported);
    return module_.AddConstant(graph_, name, module_.types().Error());
  }

  Wiring& wiring() { return wiring_ ? *wiring_ : wiring_.emplace(view_, state_.damage); }

  DebugInfo OriginOf(size_t index) {
    NodeView node;
    ReadNode(view_.nodes[index], state_.damage, node);
    DebugInfo info;
    state_.origins.Under(state_.origins.Read(node), surroundings_, {}, [&] { info = Stamp(); });
    return info;
  }

  void Define(Node* value, const NodeView& node) {
    const std::string_view name = value->name;
    if (name.empty()) return;
    const Node* taken = values_.Put(value);
    const bool is_new = taken == nullptr;
    if (is_new && outer_ != nullptr) taken = outer_->Defined(name);
    if (taken == nullptr || state_.damage != Damage::kNone) return;
    const Node& first = *taken;
    const std::string earlier = first.kind == ir::NodeKind::kParameter ? "an input"
                                : first.kind == ir::NodeKind::kConstant
                                    ? "a weight"
                                    : absl::StrCat("the result of ", OperatorName(first));
    Diagnostic diagnostic(kDuplicateName,
                          Printable(absl::StrCat(node.op, " writes ", name, ", which is already ",
                                                 earlier, is_new ? " in an enclosing graph" : "")));
    if (first.kind == ir::NodeKind::kCall)
      diagnostic.AddLocation(first.debug_info,
                             absl::StrCat(Printable(name), " is first written here"));
    diagnostic.AddHelp(ir::HelpOf(kDuplicateName)).Emit();
    values_.Put(Failed(name));
  }

  const ir::Operator* OperatorOf(const NodeView& node, bool is_call) {
    const auto make = [&] {
      const bool is_constant = !is_call && node.op == "Constant" && !node.outputs.empty();
      std::vector<ir::Attribute> attributes =
          state_.values.ReadAttributes(node.attributes, is_constant ? node.outputs[0] : "");
      if (is_call) return module_.Builtin("call", std::move(attributes));
      const auto opset = family_.opsets.find(node.domain);
      return module_.GetOperator({std::string(node.domain), std::string(node.op),
                                  opset != family_.opsets.end() ? opset->second : 0,
                                  std::move(attributes), node.outputs.size()});
    };
    std::string& key = family_.key;
    key.clear();
    const auto add = [&](std::string_view part) {
      const size_t size = part.size();
      key.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(part);
    };
    for (const std::string_view attribute : node.attributes) {
      if (attribute.size() > kMaxCachedAttributeBytes) return make();
      add(attribute);
    }
    add(node.domain);
    add(is_call ? "" : node.op);
    absl::StrAppend(&key, node.outputs.size());
    const ir::Operator*& cached = family_.operators[key];
    if (cached != nullptr) return cached;
    const size_t questions = state_.values.questions_of_use();
    const ir::Operator* op = make();
    if (state_.values.questions_of_use() == questions) cached = op;
    return op;
  }

  Node* ImportSubgraph(const SubgraphView& subgraph, std::string_view op,
                       const RecordedOrigin& owner, DebugInfo owner_info) {
    if (subgraph.graph.empty()) {
      const Type* result = module_.types().Unknown();
      const TraceGuard from(ir::kImported, owner_info);
      return module_.AddConstant(graph_, subgraph.attribute,
                                 module_.types().Compound(ir::TypeKind::kSignature, {&result, 1}));
    }
    const GraphView view = ReadGraph(subgraph.graph, state_.damage);
    ir::Graph* graph = nullptr;
    {
      const TraceGuard from(ir::kImported, owner_info);
      graph = module_.AddGraph(view.name.empty() ? subgraph.attribute : view.name, graph_);
    }
    state_.too_deep |= depth_ >= ir::kMaxNesting;
    if (state_.too_deep) return graph->value;
    const Surroundings around = owner.stack.empty() && owner.modules.empty()
                                    ? surroundings_
                                    : Surroundings{owner.stack, owner.modules, true};
    GraphImporter importer(state_, family_, view, graph, this, around);
    // What a subgraph is given decides its types, but for the rank of a loop's counter.
    importer.typed_parameters_ = op == "Loop" ? 1 : 0;
    importer.Import();
    return graph->value;
  }

  ir::Graph* GraphOf(Function& function) {
    if (function.graph != nullptr) return function.graph;
    const TraceGuard imported(ir::kImported);
    family_.called.push_back(&function);
    function.graph = module_.AddGraph(function.view.body.name);
    function.graph->defaults = state_.values.ReadAttributes(function.view.defaults);
    return function.graph;
  }

  // Its inputs have been looked up.
  void ImportNode(const NodeView& node, std::span<const SubgraphView> subgraphs,
                  const WiringFault* disorder) {
    Function* callee = state_.FindFunction(node);
    if (callee != nullptr) subgraphs = {};
    RecordedOrigin origin = state_.origins.Read(node);
    if (!subgraphs.empty()) state_.origins.Keep(origin);
    state_.has_stacks |= !origin.stack.empty();
    const ir::Operator* op = OperatorOf(node, callee != nullptr);

    // The node is made first, so that its frame has its origin while its operands are looked up.
    const size_t first_input = callee != nullptr ? 1 : 0;
    const size_t inputs =
        std::max(node.inputs.size(), callee != nullptr ? callee->view.body.inputs.size() : 0);
    operands_.assign(first_input + inputs + subgraphs.size(), nullptr);
    const size_t results =
        callee != nullptr ? callee->view.body.outputs.size() : node.outputs.size();
    const bool is_tuple = results != 1 || node.outputs.size() > 1;
    const std::string_view first_output = node.outputs.empty() ? "" : node.outputs[0];
    Node* call = nullptr;
    state_.origins.Under(
        origin, surroundings_,
        callee != nullptr ? callee->overlap.inner_frames() : std::span<const PythonFrame>(), [&] {
          call = is_tuple
                     ? module_.AddCall(graph_, absl::StrCat(first_output, ".all"), op, operands_)
                     : module_.AddCall(graph_, first_output, op, operands_);
        });
    call->label = module_.Keep(node.name);
    if (const NodeView* source = origin.inferred_from) {
      call->debug_info = Derive(ir::kInferred, call->debug_info);
      state_.inferred_origins[call->name] =
          absl::StrCat(source->op, source->name.empty() ? "" : " ", source->name);
    }
    graph_->nodes.pop_back();

    const NodeFrame frame("import", call->debug_info, this, &node);
    if (callee != nullptr) call->operands[0] = GraphOf(*callee)->value;
    for (size_t i = 0; i < node.inputs.size(); ++i)
      call->operands[first_input + i] =
          inputs_[i] != nullptr ? inputs_[i] : Find(node.inputs[i], &node);
    if (disorder != nullptr && !wiring().found_cycle()) Report(*disorder);
    for (size_t i = 0; i < subgraphs.size(); ++i) {
      call->operands[inputs + i] = ImportSubgraph(subgraphs[i], node.op, origin, call->debug_info);
    }
    graph_->nodes.push_back(call);

    if (!is_tuple) return Define(call, node);
    const TraceGuard from(kCopy, call->debug_info);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      const ir::Operator* get = module_.Builtin("get", {{"index", static_cast<int64_t>(i)}});
      Define(module_.AddCall(graph_, node.outputs[i], get, {&call, 1}), node);
    }
  }

  ImportState& state_;
  ir::Module& module_;
  Family& family_;
  const GraphView& view_;
  ir::Graph* const graph_;
  GraphImporter* const outer_;
  const size_t depth_;
  const Surroundings surroundings_;

  // How many of the parameters keep their declared types, if the graph is not the main one.
  size_t typed_parameters_ = 0;
  // The index of the node that is being imported.
  size_t position_ = 0;
  NodesByName values_;
  absl::flat_hash_map<Node*, std::vector<const Type*>> recorded_tuples_;
  // These two are filled at the first fault.
  std::optional<Wiring> wiring_;
  mutable absl::flat_hash_map<std::string_view, Parts> stated_;
  std::vector<Node*> inputs_;
  std::vector<Node*> operands_;
};

}  // namespace

void ImportGraphs(ImportState& state, const GraphView& main, const Opsets& opsets) {
  std::vector<Function*> called;
  ir::Graph* graph = nullptr;
  {
    const TraceGuard imported(ir::kImported);
    graph = state.module.AddGraph(main.name.empty() ? "main" : main.name);
  }
  Family main_family{opsets, true, called};
  GraphImporter(state, main_family, main, graph, nullptr, {}).Import();

  const GraphFrame frame("import", graph->debug_info);
  for (size_t i = 0; i < called.size(); ++i) {
    const Function& function = *called[i];
    Family family{function.view.opsets, false, called};
    GraphImporter(state, family, function.view.body, function.graph, nullptr,
                  function.overlap.surroundings())
        .Import();
  }
}

}  // namespace irtrace::onnx
