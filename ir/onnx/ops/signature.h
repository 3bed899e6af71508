// What the registries of ONNX and onnxruntime say of an operator: the number and the types of its
// operands and results, and its attributes.
//
// A row of signatures.inc holds from its version up to that of the next. It lists each operand and
// result as NAME:VARIABLE:TYPES, and each attribute as NAME:KIND. A name ends in ? if it is
// optional, and in * if it stands for any number. Those with the same VARIABLE have one type, and
// TYPES is a TypeSet in hexadecimal.

#ifndef IRTRACE_IR_ONNX_OPS_SIGNATURE_H_
#define IRTRACE_IR_ONNX_OPS_SIGNATURE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "irtrace/ir/graph/operator.h"

namespace irtrace::onnx {

// One bit for a tensor of each DType, and one each for any sequence, optional and map.
using TypeSet = uint64_t;

// 0 for a type that is not fully known.
TypeSet BitOf(const ir::Type& type);
TypeSet ParseTypeSet(std::string_view hexadecimal);

struct Formal {
  std::string_view name;
  std::string_view variable;
  TypeSet types = 0;
  bool optional = false;
  bool variadic = false;
};

struct FormalAttribute {
  std::string_view name;
  std::string_view kind;
  bool optional = false;
};

struct Signature {
  size_t least_inputs = 0;
  size_t least_outputs = 0;
  std::vector<Formal> inputs;
  std::vector<Formal> outputs;
  std::vector<FormalAttribute> attributes;

  // Of an operand or a result whose count has been checked.
  const Formal& Input(size_t i) const { return inputs[std::min(i, inputs.size() - 1)]; }
  const Formal& Output(size_t i) const { return outputs[std::min(i, outputs.size() - 1)]; }
};

struct DomainRow {
  std::string_view domain;
  int64_t version;
};

// The last version of a domain that the tables have, or 0 if they lack the domain.
int64_t LatestVersion(std::string_view domain);

// Null if the operator does not exist at that version. Thread-safe.
const Signature* FindSignature(std::string_view domain, std::string_view name, int64_t version);

// Why FindSignature has none for it.
ir::Fault WhyAbsent(const ir::OperatorSpec& spec);

// The domain and the name of each operator, once.
std::vector<std::pair<std::string_view, std::string_view>> AllOperators();

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_SIGNATURE_H_
