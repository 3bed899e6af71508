// Operators plug into the analyzer, which knows none but the built-in ones.
//
// An Operator is a name together with its attributes. A module makes each distinct one once,
// through its Dialect, and all nodes that use it share it.

#ifndef IRTRACE_IR_GRAPH_OPERATOR_H_
#define IRTRACE_IR_GRAPH_OPERATOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "irtrace/diag/rule.h"
#include "irtrace/ir/graph/type.h"
#include "irtrace/trace/debug_info.h"

namespace irtrace::ir {

struct Node;

// An attribute that holds a tensor, and one that holds a type.
struct TensorAttribute {
  const Type* tensor;
};
struct TypeAttribute {
  const Type* type;
};
// Stands for an attribute of the call that the enclosing graph was entered by.
struct AttributeReference {
  std::string name;
};

struct Attribute {
  std::string name;
  std::variant<int64_t, float, std::string, std::vector<int64_t>, std::vector<float>,
               std::vector<std::string>, TensorAttribute, TypeAttribute, AttributeReference>
      value;
};

// "<axis=1, mode="edge">", or nothing if there are none.
std::string ToString(const TypePool& pool, std::span<const Attribute> attributes);

struct OperatorSpec {
  std::string domain;
  std::string name;
  // The domain's version, or 0 if it is not known.
  int64_t version = 0;
  std::vector<Attribute> attributes;
  // Any number but 1 gives a tuple.
  size_t outputs = 1;
  bool builtin = false;
};

// One fact about an operand that is part of a fault.
struct Culprit {
  enum class Part : uint8_t { kDim, kValue, kDType, kShape };

  size_t operand = 0;
  Part part = Part::kDim;
  // The axis, or the element's place in the flattened tensor.
  size_t index = 0;

  friend bool operator==(const Culprit&, const Culprit&) = default;
};

struct Fault {
  const Rule* rule = nullptr;
  std::string message;
  // Each is traced back to where it came from.
  std::vector<Culprit> culprits;
  std::vector<std::pair<DebugInfo, std::string>> related;
  std::string help;
  // If this is not empty, the fault is only a warning, for this reason.
  std::string excuse;
  // An operand has too few elements. Programs test their data to keep clear of just that.
  bool is_shortage = false;
};

// A requirement that holds for some sizes of the inputs and not for others.
struct Condition {
  Expr holds;
  // Where it does not, the node also runs if this holds, because a size of 1 broadcasts.
  Expr broadcasts = 0;
  // Where it does not, the fault is a shortage.
  bool is_bound = false;
};

// How a call is reached, if not on every run.
struct Branch {
  // "where the If is true". Empty for a call that is always made.
  std::string description;
  // The condition on sizes under which it is made.
  Expr when = 1;
  // The caller can keep the model from making it.
  bool avoidable = false;
  // Its faults are warnings, for this reason.
  std::string excuse;
  // Data chooses it, perhaps only where its bounds are met.
  bool by_data = false;
};

// A rule's own help, in the voice of a message: in lower case and without a full stop.
std::string HelpOf(const Rule& rule);

// The analyzer, as an operator sees it while it infers one node.
class Inference {
 public:
  virtual const Node& node() const = 0;
  virtual std::span<const Type* const> operands() const = 0;
  virtual TypePool& types() const = 0;

  // Reports the fault at this node, and returns the error type.
  virtual const Type* Fail(Fault fault) = 0;

  // Reports a fault that does not stop the node from running.
  virtual void Warn(const Fault& fault) = 0;

  // Warns, once for each operator, that its nodes are not checked. Returns the unknown type.
  virtual const Type* Skip(Fault fault) = 0;

  // Keeps a condition of this node.
  virtual void Require(const Condition& condition) = 0;

  // Evaluates a function value. `sources` are the nodes that the arguments come from, where there
  // are such.
  virtual const Type* Call(const Type* callee, std::span<const Type* const> arguments,
                           std::span<const Node* const> sources, const Branch& branch) = 0;

  // Evaluates it without reporting or keeping anything. Null if it has a fault.
  virtual const Type* Try(const Type* callee, std::span<const Type* const> arguments) = 0;

  // Evaluates it as Try does. True if it has faults, and all are shortages.
  virtual bool RunsShort(const Type* callee, std::span<const Type* const> arguments) = 0;

  // Grows with each fault that is not excused, also in a call that was evaluated before.
  virtual size_t faults() const = 0;

  // False once a graph has been evaluated so often that it is not worth another set of arguments
  // just to be more exact.
  virtual bool CanAffordAgain(const Graph& graph) const = 0;

  // The input of the program that decides an operand, if that is a flag or a number that the caller
  // sets, and no data takes part. Otherwise null.
  virtual const Node* SettingBehind(size_t operand) const = 0;

  // Whether a test of open sizes takes part in an operand that is one bool.
  virtual bool HasSizeTestBehind(size_t operand) const = 0;

 protected:
  ~Inference() = default;
};

class Operator {
 public:
  explicit Operator(OperatorSpec spec);
  virtual ~Operator() = default;

  const OperatorSpec& spec() const { return spec_; }
  const Attribute* FindAttribute(std::string_view name) const;
  bool has_references() const { return has_references_; }

  // The result's type, with its elements if they can be computed. That is also the one evaluator
  // that constant folding uses.
  virtual const Type* Infer(Inference& inference) const = 0;

  // An operator that calls or passes on its operands also gets those that have failed, and its
  // results are not cached.
  virtual bool structural() const { return false; }

  // Nothing is known of the operator, so only a recorded type says what it gives.
  virtual bool opaque() const { return false; }

  // Two nodes with the same operands have the same value.
  virtual bool deterministic() const { return !opaque(); }

  // Where one fact about result `output` comes from, if an operand gives it. `fact.operand` is
  // unused.
  virtual std::optional<Culprit> SourceOf(const Culprit& /*fact*/, size_t /*output*/,
                                          std::span<const Type* const> /*operands*/,
                                          TypePool& /*types*/) const {
    return std::nullopt;
  }

 private:
  OperatorSpec spec_;
  bool has_references_;
};

class Dialect {
 public:
  virtual ~Dialect() = default;

  // Never null: an operator that does not exist says so when it is inferred.
  virtual std::unique_ptr<Operator> Make(OperatorSpec spec) const = 0;

  // The version of a domain for a program that names none, or 0.
  virtual int64_t DefaultVersion(std::string_view domain) const = 0;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_OPERATOR_H_
