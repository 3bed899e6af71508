// A row of kernels.inc gives the versions that one kernel serves, and the types that it takes as
// VARIABLE:TYPES. A kernel may also name an operand in the place of a variable.

#include "irtrace/ir/onnx/ops/runtime_support.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "irtrace/ir/onnx/rules.h"

namespace irtrace::onnx {
namespace {

struct KernelRow {
  std::string_view domain;
  std::string_view name;
  int first;
  int last;
  std::string_view types;
};

#include "irtrace/ir/onnx/ops/kernels.inc"

struct Use {
  const Formal* formal;
  const ir::Type* type;
};

// The provider casts f16 to f32 and back around a node that it has no other kernel for.
bool Takes(const KernelRow& kernel, std::span<const Use> uses, bool widened) {
  for (const std::string_view each : absl::StrSplit(kernel.types, ' ', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(each, ':');
    for (const auto& [formal, type] : uses) {
      if (formal->variable != parts.first && formal->name != parts.first) continue;
      const bool cast = widened && type->is_tensor() && type->dtype == ir::DType::kF16;
      const TypeSet bit = cast ? BitOf({ir::TypeKind::kTensor, ir::DType::kF32}) : BitOf(*type);
      if (bit != 0 && (ParseTypeSet(parts.second) & bit) == 0) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<ir::Fault> CheckVersions(int64_t ir_version,
                                     const std::map<std::string, int64_t, std::less<>>& opsets) {
  std::vector<ir::Fault> faults;
  if (ir_version > kLastIrVersion) {
    faults.push_back({.rule = &kUnsupportedVersion,
                      .message = absl::StrCat("the model has IR version ", ir_version, ", but ",
                                              kRuntimeName, " reads up to ", kLastIrVersion),
                      .help = absl::StrCat("set model.ir_version = ", kLastIrVersion,
                                           " if it uses nothing newer, or update onnxruntime")});
  }
  for (const auto& [domain, last] : kLastOpsets) {
    const auto found = opsets.find(domain);
    if (found == opsets.end() || found->second <= last) continue;
    faults.push_back({.rule = &kUnsupportedVersion,
                      .message = absl::StrCat("the model imports opset ", found->second, " of ",
                                              domain.empty() ? "ai.onnx" : domain, ", but ",
                                              kRuntimeName, " runs up to ", last),
                      .help = absl::StrCat("export at opset ", last, ", or update onnxruntime")});
  }
  return faults;
}

std::optional<ir::Fault> CheckKernel(const ir::OperatorSpec& spec, const Signature& signature,
                                     std::span<const ir::Type* const> inputs,
                                     std::span<const ir::Type* const> outputs) {
  // A Constant becomes a weight.
  if (spec.name == "Constant") return std::nullopt;
  std::vector<Use> uses;
  uses.reserve(inputs.size() + outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) uses.push_back({&signature.Input(i), inputs[i]});
  for (size_t i = 0; i < outputs.size(); ++i) uses.push_back({&signature.Output(i), outputs[i]});
  bool exists = false;
  for (const KernelRow& kernel : std::ranges::equal_range(
           kKernels, std::pair<std::string_view, std::string_view>(spec.domain, spec.name), {},
           [](const KernelRow& row) { return std::pair(row.domain, row.name); })) {
    if (spec.version < kernel.first || spec.version > kernel.last) continue;
    if (Takes(kernel, uses, false) || Takes(kernel, uses, true)) return std::nullopt;
    exists = true;
  }
  ir::Fault fault{&kNoKernel, absl::StrCat(kRuntimeName, " has no CPU kernel for ", spec.name)};
  if (!exists) {
    absl::StrAppend(&fault.message, " at opset ", spec.version);
    return fault;
  }
  std::vector<std::string_view> names;
  for (const ir::Type* input : inputs) {
    const std::string_view name = DTypeName(input->dtype);
    if (input->is_tensor() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (!names.empty()) absl::StrAppend(&fault.message, " on ", absl::StrJoin(names, " and "));
  fault.culprits = {{0, ir::Culprit::Part::kDType}};
  fault.help = "cast to a type that it has a kernel for, such as f32, around this node";
  return fault;
}

}  // namespace irtrace::onnx
