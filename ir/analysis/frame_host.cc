#include "irtrace/ir/analysis/frame_host.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"

namespace irtrace::ir {
namespace {

// Every report holds its frames' descriptions, so a very long list keeps only its start.
constexpr size_t kMaxDescribed = 64;
constexpr size_t kStartOfLongList = 15;

}  // namespace

void FrameHost::Describe(const EvalFrame& frame, FrameDescription& out) const {
  const Activation& activation = *frame.activation<Activation>();
  std::span<Node* const> values = activation.graph->parameters;
  out.name = activation.graph->name;
  if (frame.kind() == FrameKind::kNode) {
    const Node& node = *frame.subject<Node>();
    out.name = node.label;
    out.op = OperatorName(node);
    values = node.operands.subspan(DirectCallee(node) != nullptr ? 1 : 0);
  }
  const size_t left_out = values.size() > kMaxDescribed ? values.size() - kStartOfLongList : 0;
  for (const Node* value : values.first(values.size() - left_out)) {
    const Type* type = activation.TypeOf(value);
    const bool is_graph = value != nullptr && value->kind == NodeKind::kGraph;
    out.parameters.emplace_back(value != nullptr ? value->name : "");
    out.types.push_back(type != nullptr ? ToString(module_.types(), *type,
                                                   IsFloat(type->dtype) ? 0 : kMaxValuesShown)
                        : is_graph      ? "graph"
                                        : "none");
  }
  if (left_out > 0) out.types.push_back(absl::StrCat("and ", left_out, " more"));
}

void FrameHost::List(const EvalFrame& graph, const ListingRequest& request, Listing& out) const {
  const Activation& activation = *graph.activation<Activation>();
  if (activation.caller == nullptr && options_.list) {
    std::vector<Value> stack;
    for (const EvalFrame* frame = InnermostFrame(); frame != nullptr; frame = frame->outer()) {
      if (frame->host() == this && frame->kind() == FrameKind::kNode) {
        stack.push_back({frame->subject<Node>(), frame->activation<Activation>()});
      }
    }
    std::ranges::reverse(stack);
    lister_ = options_.list(analysis_, std::move(stack), request.max_nodes);
  }
  if (lister_) lister_(activation, out);
}

}  // namespace irtrace::ir
