// The operators that every dialect has.
//
//   call(f, a...)      the result of a function value; its attributes bind those of the callee
//   tuple(a...)        a tuple, and get<index=N>(t) an item of one
//   switch(c, a, b)    a if c is true, else b: of two values, or of two functions to call later
//   partial(f, a...)   f with its first arguments given

#ifndef IRTRACE_IR_GRAPH_BUILTINS_H_
#define IRTRACE_IR_GRAPH_BUILTINS_H_

#include <memory>
#include <optional>
#include <string_view>

#include "irtrace/ir/graph/operator.h"

namespace irtrace::ir {

bool IsBuiltinName(std::string_view name);

// The name is one of the above.
std::unique_ptr<Operator> MakeBuiltin(OperatorSpec spec);

// The value of a condition, if it is known.
std::optional<bool> Truth(const Type& condition);

// One arm of a choice: what it gave, and the function value that gave it, if any.
struct Arm {
  std::string_view name;
  const Type* result = nullptr;
  const Type* callee = nullptr;
  // Where the result is a value and not that of a callee.
  const Node* producer = nullptr;
};

// The type that covers both arms. If they conflict, it fails and names the producer in each.
const Type* JoinArms(Inference& inference, const Arm& first, const Arm& second, bool same_rank);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_BUILTINS_H_
