// What the compiler is doing right now: the graphs and nodes that this thread is evaluating.
//
//   GraphFrame in_graph("infer", graph.debug_info, &host, &graph, &activation);
//   for (const Node& node : graph.nodes) {
//     NodeFrame at_node("infer", node.debug_info, &host, &node, &activation);
//     ...  // a failure here shows both frames
//   }
//
// A frame is a few stores: it takes no lock, allocates nothing and formats nothing. Only when
// something fails does the EvalHost turn its pointers into text. A host with separate enter and
// leave hooks keeps its frames on the heap, and may destroy them in any order. A frame is read in
// the manager that was current when it was opened.

#ifndef IRTRACE_TRACE_EVAL_STACK_H_
#define IRTRACE_TRACE_EVAL_STACK_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/base/optimization.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/internal/thread_state.h"

namespace irtrace {

class EvalFrame;

// Any field may stay empty, and the two lists may differ in length.
struct FrameDescription {
  // The graph's or node's name. The default is the name in its DebugInfo.
  std::string name{};
  // A node's operator.
  std::string op{};
  // A graph's parameters or a node's operands, and their types in this activation.
  std::vector<std::string> parameters{};
  std::vector<std::string> types{};
  // For a callee of which only the signature is known, such as "(f32[2]) -> f32[]".
  std::string signature{};
};

// A graph in the host's own syntax, as one activation saw it.
struct Listing {
  struct Line {
    std::string text{};
    // For a line that shows a node: its provenance, and the `subject` of its frames.
    DebugInfo info{};
    const void* subject = nullptr;
  };

  // What starts a comment in the host's syntax.
  std::string comment = "//";
  std::vector<Line> lines{};
  // Nodes that were left out to keep the listing short.
  size_t omitted = 0;
};

struct ListingRequest {
  // The subjects of the node frames within this activation, outermost first.
  std::vector<const void*> active_nodes{};
  // How many nodes a reader can take. A host need not keep to it.
  size_t max_nodes = 0;
};

// Turns a frame's pointers into text, on the failing thread. It may throw, or fail again: the
// report then goes on without that description.
class EvalHost {
 public:
  virtual void Describe(const EvalFrame& frame, FrameDescription& out) const;
  virtual void List(const EvalFrame& graph, const ListingRequest& request, Listing& out) const;

 protected:
  ~EvalHost() = default;
};

enum class FrameKind : uint8_t { kGraph, kNode };

// Both stacks are one chain, which keeps the order of a graph's frame and its calling node's.
class EvalFrame {
 public:
  EvalFrame(const EvalFrame&) = delete;
  EvalFrame& operator=(const EvalFrame&) = delete;

  FrameKind kind() const { return kind_; }
  const char* label() const { return label_; }
  DebugInfo info() const { return info_; }
  const EvalHost* host() const { return host_; }
  bool forwarded() const { return forwarded_; }

  // The host's graph or node, and the host's state for this call of the graph.
  template <typename T = void>
  const T* subject() const {
    return static_cast<const T*>(subject_);
  }
  template <typename T = void>
  const T* activation() const {
    return static_cast<const T*>(activation_);
  }

  // The enclosing frame of either kind, or null.
  const EvalFrame* outer() const { return outer_; }

  // For trace/ itself: the manager that was current when the frame was opened, or 0.
  uint32_t manager_id() const { return manager_id_; }

 protected:
  EvalFrame(internal::ThreadState& state, FrameKind kind, const char* label, DebugInfo info,
            const EvalHost* host, const void* subject, const void* activation)
      : state_(&state),
        label_(label),
        host_(host),
        subject_(subject),
        activation_(activation),
        info_(info),
        manager_id_(state.manager_id),
        kind_(kind) {
    // Without this fence GCC merges two stores, which takes the chain through a vector register and
    // doubles the cost of a frame.
    std::atomic_signal_fence(std::memory_order_release);
    outer_ = state.top_frame;
    // A signal handler must not find a half-made frame.
    std::atomic_signal_fence(std::memory_order_release);
    IRTRACE_LEND_ADDRESS(state.top_frame = this);
  }

  ~EvalFrame() {
    if (ABSL_PREDICT_TRUE(state_->top_frame == this)) {
      state_->top_frame = outer_;
    } else {
      Unlink();
    }
  }

  void Forward(const void* replacement) {
    subject_ = replacement;
    forwarded_ = true;
  }

 private:
  friend struct internal::ThreadState;

  void Unlink();

  mutable internal::ThreadState* state_;
  mutable EvalFrame* outer_;
  const char* label_;
  const EvalHost* host_;
  const void* subject_;
  const void* activation_;
  DebugInfo info_;
  uint32_t manager_id_;
  FrameKind kind_;
  bool forwarded_ = false;
};

// `label` is a string literal that names the work, such as "infer". All pointers outlive the frame.
class GraphFrame : public EvalFrame {
 public:
  [[nodiscard]] GraphFrame(const char* label, DebugInfo info, const EvalHost* host = nullptr,
                           const void* graph = nullptr, const void* activation = nullptr)
      : EvalFrame(internal::State(), FrameKind::kGraph, label, info, host, graph, activation) {}
};

class NodeFrame : public EvalFrame {
 public:
  [[nodiscard]] NodeFrame(const char* label, DebugInfo info, const EvalHost* host = nullptr,
                          const void* node = nullptr, const void* activation = nullptr)
      : EvalFrame(internal::State(), FrameKind::kNode, label, info, host, node, activation) {}

  // Analysis has replaced this node by another. The two show as one frame, at this node's location
  // and with the replacement's description.
  void ForwardTo(const void* replacement) { Forward(replacement); }
};

// The innermost frame of either kind, or null.
inline const EvalFrame* InnermostFrame() { return internal::State().top_frame; }

// The innermost frame of one kind, or null. CurrentNode() lets a value remember what produced it.
const EvalFrame* CurrentNode();
const EvalFrame* CurrentGraph();

// Whether this thread is within a call to an EvalHost.
bool IsDescribing();

}  // namespace irtrace

#endif  // IRTRACE_TRACE_EVAL_STACK_H_
