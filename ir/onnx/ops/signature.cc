#include "irtrace/ir/onnx/ops/signature.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <string>

#include "absl/base/no_destructor.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/onnx/rules.h"

namespace irtrace::onnx {
namespace {

constexpr int kRemoved = -1;
constexpr int kSequenceBit = 32;

struct SignatureRow {
  std::string_view domain;
  std::string_view name;
  int since;
  // Or kRemoved.
  int least_inputs;
  int least_outputs = 0;
  std::string_view inputs;
  std::string_view outputs;
  std::string_view attributes;
};

#include "irtrace/ir/onnx/ops/signatures.inc"

std::span<const SignatureRow> RowsOf(std::string_view domain, std::string_view name) {
  return std::ranges::equal_range(
      kSignatures, std::pair(domain, name), {},
      [](const SignatureRow& row) { return std::pair(row.domain, row.name); });
}

const SignatureRow* RowAt(std::string_view domain, std::string_view name, int64_t version) {
  const SignatureRow* found = nullptr;
  for (const SignatureRow& row : RowsOf(domain, name)) found = row.since <= version ? &row : found;
  return found;
}

std::vector<Formal> ParseFormals(std::string_view text) {
  std::vector<Formal> formals;
  for (const std::string_view each : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    const std::array<std::string_view, 3> parts = absl::StrSplit(each, ':');
    Formal& formal = formals.emplace_back(Formal{parts[0], parts[1], ParseTypeSet(parts[2])});
    formal.optional = absl::ConsumeSuffix(&formal.name, "?");
    formal.variadic = absl::ConsumeSuffix(&formal.name, "*");
  }
  return formals;
}

Signature Parse(const SignatureRow& row) {
  Signature signature{static_cast<size_t>(row.least_inputs), static_cast<size_t>(row.least_outputs),
                      ParseFormals(row.inputs), ParseFormals(row.outputs)};
  for (const std::string_view each : absl::StrSplit(row.attributes, ' ', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(each, ':');
    signature.attributes.push_back(
        {absl::StripSuffix(parts.first, "?"), parts.second, parts.first.ends_with('?')});
  }
  return signature;
}

// Such as an operator of com.microsoft that a model has in the default domain.
std::string HintAtName(const ir::OperatorSpec& spec) {
  for (const SignatureRow& row : kSignatures) {
    if (!absl::EqualsIgnoreCase(row.name, spec.name)) continue;
    return row.domain == spec.domain
               ? absl::StrCat("there is ", row.name)
               : absl::StrCat("there is ", row.name, " in the domain \"", row.domain, "\"");
  }
  return "";
}

}  // namespace

TypeSet BitOf(const ir::Type& type) {
  if (type.is_tensor())
    return type.dtype == ir::DType::kUnknown ? 0 : TypeSet{1} << static_cast<int>(type.dtype);
  const int beyond = static_cast<int>(type.kind) - static_cast<int>(ir::TypeKind::kSequence);
  if (type.is(ir::TypeKind::kTuple)) return 1;
  return beyond >= 0 && !type.is_function() ? TypeSet{1} << (kSequenceBit + beyond) : 0;
}

TypeSet ParseTypeSet(std::string_view hexadecimal) {
  TypeSet types = 0;
  return absl::SimpleHexAtoi(hexadecimal, &types) ? types : 0;
}

int64_t LatestVersion(std::string_view domain) {
  const auto* found = std::ranges::find(kDomains, domain, &DomainRow::domain);
  return found == std::end(kDomains) ? 0 : found->version;
}

const Signature* FindSignature(std::string_view domain, std::string_view name, int64_t version) {
  const SignatureRow* row = RowAt(domain, name, version);
  if (row == nullptr || row->least_inputs == kRemoved) return nullptr;
  static absl::NoDestructor<std::mutex> mutex;
  static absl::NoDestructor<absl::node_hash_map<const SignatureRow*, Signature>> parsed;
  const std::lock_guard lock(*mutex);
  const auto [entry, is_new] = parsed->try_emplace(row);
  if (is_new) entry->second = Parse(*row);
  return &entry->second;
}

ir::Fault WhyAbsent(const ir::OperatorSpec& spec) {
  const auto unchecked = [&](std::string_view why) {
    return ir::Fault{
        &kUncheckedOperator,
        absl::StrCat(spec.domain, spec.domain.empty() ? "" : "::", spec.name, " ", why)};
  };
  const auto mismatch = [&](std::string_view what) {
    return ir::Fault{
        .rule = &kOpsetMismatch,
        .message = absl::StrCat(spec.name, what, ", but the model imports opset ", spec.version),
        .help = ir::HelpOf(kOpsetMismatch)};
  };
  const int64_t latest = LatestVersion(spec.domain);
  if (latest == 0) return unchecked("is a custom operator with neither a schema nor a body");
  for (const SignatureRow& row : RowsOf(spec.domain, spec.name)) {
    if (row.since > spec.version && row.least_inputs != kRemoved)
      return mismatch(absl::StrCat(" needs opset ", row.since, " or later"));
  }
  if (const SignatureRow* row = RowAt(spec.domain, spec.name, spec.version))
    return mismatch(absl::StrCat(" was removed in opset ", row->since));
  // onnxruntime adds operators to its own domains without a new version.
  if (spec.domain.starts_with("com.microsoft"))
    return unchecked("is not known to the release of onnxruntime that can be checked");
  if (spec.version > latest)
    return unchecked(
        absl::StrCat("is not known up to opset ", latest, ", the latest that can be checked"));
  return {.rule = &kUnknownOperator,
          .message = absl::StrCat("no opset of ", spec.domain.empty() ? "ai.onnx" : spec.domain,
                                  " has an operator ", spec.name),
          .help = HintAtName(spec)};
}

std::vector<std::pair<std::string_view, std::string_view>> AllOperators() {
  std::vector<std::pair<std::string_view, std::string_view>> operators;
  for (const SignatureRow& row : kSignatures) operators.emplace_back(row.domain, row.name);
  operators.erase(std::ranges::unique(operators).begin(), operators.end());
  return operators;
}

}  // namespace irtrace::onnx
