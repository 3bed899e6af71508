#include "irtrace/ir/driver/size_advice.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/analysis/analyzer.h"
#include "irtrace/ir/driver/contract_lines.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxRequirementsShown = 8;
constexpr size_t kMaxAdvised = 4;

std::string Must(const SizeSet& sizes, int64_t size) {
  const std::optional<int64_t> below = sizes.UpTo(size);
  const std::optional<int64_t> above = sizes.From(size);
  const int64_t step = sizes.step();
  if (step == 0) return absl::StrCat("must be ", sizes.first());
  if (step > 1 && sizes.first() % step == 0 && size % step != 0) {
    return absl::StrCat("must be a multiple of ", step, "; the nearest ",
                        below && above ? absl::StrCat("are ", *below, " and ", *above)
                                       : absl::StrCat("is ", below ? *below : *above));
  }
  if (!below || !above)
    return below ? absl::StrCat("must be at most ", *below)
                 : absl::StrCat("must be at least ", *above);
  return absl::StrCat("cannot be ", size, "; the nearest are ", *below, " and ", *above);
}

// The inputs with symbols in the place of the sizes that they were given.
class OpenedInputs {
 public:
  OpenedInputs(TypePool& types, const SavedTypes& declared) : types_(types) {
    for (const auto& [parameter, type] : declared) {
      for (size_t axis = 0; Fits(*type, *parameter->type) && axis < type->dims.size(); ++axis) {
        const Expr symbol = types.ExprOf(type->dims[axis]);
        const Dim size = parameter->type->dims[axis];
        if (symbol.is(ExprKind::kSymbol) && size >= 0 && bound_.emplace(symbol, size).second)
          sizes.emplace_back(symbol, size);
      }
    }
    for (const auto& [parameter, type] : declared) {
      if (Fits(*type, *parameter->type)) Open(*parameter, *type);
    }
  }
  ~OpenedInputs() { Restore(given_); }

  Assignment sizes;
  absl::flat_hash_map<Expr, std::string> names;

 private:
  static bool Fits(const Type& declared, const Type& given) {
    return declared.ranked && given.ranked && declared.dims.size() == given.dims.size() &&
           given.values.empty();
  }

  void Open(Node& parameter, const Type& declared) {
    std::vector<Dim> dims(parameter.type->dims.begin(), parameter.type->dims.end());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] < 0 || dims[axis] == declared.dims[axis]) continue;
      Expr open = types_.ExprOf(declared.dims[axis]);
      std::vector<Expr> symbols;
      AddSymbolsOf(open, symbols);
      if (!std::ranges::all_of(symbols, [&](Expr each) { return bound_.contains(each); }) ||
          ValueAt(open, sizes) != dims[axis]) {
        open = types_.exprs().NewSymbol({1, kInfinity},
                                        PythonName(absl::StrCat(parameter.name, "_", axis)));
        sizes.emplace_back(open, dims[axis]);
        names[open] = absl::StrCat("axis ", axis, " of ", parameter.name);
      }
      dims[axis] = DimOf(open);
    }
    given_.emplace_back(&parameter, parameter.type);
    parameter.type = types_.Tensor(parameter.type->dtype, dims);
  }

  TypePool& types_;
  absl::flat_hash_map<Expr, int64_t> bound_;
  SavedTypes given_;
};

}  // namespace

void AddContract(Diagnostic& diagnostic, const Contract& contract) {
  const std::span<const Requirement> all = contract.requirements();
  std::vector<std::string> lines =
      AlignedLines(LinesOf(all.first(std::min(all.size(), kMaxRequirementsShown))), false);
  if (all.size() > kMaxRequirementsShown)
    lines.push_back(absl::StrCat("and ", all.size() - kMaxRequirementsShown, " more"));
  if (!lines.empty() && !contract.example().impossible())
    diagnostic.AddNote("the model runs where", std::move(lines));
}

Nearest NearestSizes(Contract& contract, const Assignment& failing,
                     const absl::flat_hash_map<Expr, std::string>& names) {
  Nearest nearest{.mended = failing};
  // Advice on one size among several that are bound together starts from the last.
  const auto advise = [&](Assignment::value_type& each, const Assignment& others,
                          std::string_view aside) {
    auto& [symbol, size] = each;
    const SizeSet& either = contract.SizesOf(symbol, others, true);
    if (size == 0 || either.empty() || !either.complete() || either.Contains(size)) return false;
    const SizeSet& plain = contract.SizesOf(symbol, others, false);
    const SizeSet& sizes = plain.empty() || !plain.complete() ? either : plain;
    const auto name = names.find(symbol);
    if (nearest.advice.size() < kMaxAdvised)
      nearest.advice.push_back(Printable(absl::StrCat(
          aside, name != names.end() ? name->second : symbol->name, " ", Must(sizes, size))));
    size = sizes.From(size).value_or(sizes.last());
    return true;
  };
  for (auto& each : nearest.mended) advise(each, {}, "");
  if (!nearest.advice.empty()) return nearest;
  for (size_t i = nearest.mended.size(); i-- > 0;) {
    if (advise(nearest.mended[i], failing, "with the other sizes as they are, ")) break;
  }
  return nearest;
}

void AdviseOnSizes(Diagnostic& diagnostic, Module& module, const SavedTypes& declared) {
  const OpenedInputs opened(module.types(), declared);
  if (opened.sizes.empty()) return;
  const Analysis analysis = Analyze(module, {.quiet = true});
  if (analysis.failed) return;
  Contract contract(analysis, SymbolsOfInputs(module));
  const Nearest nearest = NearestSizes(contract, opened.sizes, opened.names);
  if (!nearest.advice.empty()) {
    const SavedTypes saved = BindSizes(module, nearest.mended);
    const bool runs = !Analyze(module, {.quiet = true}).failed;
    Restore(saved);
    for (size_t i = 0; runs && i < nearest.advice.size(); ++i)
      diagnostic.AddHelp(nearest.advice[i]);
  }
  AddContract(diagnostic, contract);
}

}  // namespace irtrace::ir
