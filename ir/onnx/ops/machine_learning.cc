// The classical models and encoders of ai.onnx.ml, and TfIdfVectorizer.

#include <algorithm>
#include <array>
#include <numeric>
#include <string>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/elements.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

using ir::DType;

// A vector is one sample.
Size Samples(Op& op) {
  op.NeedRank(0, 0, 2);
  return op.Rank(0) == 0 || op.Rank(0) == 1 ? 1 : op.Dim(0, 0);
}

// Gives the labels, and returns how many classes there are.
int64_t GiveLabels(Op& op, const Size& samples) {
  const int64_t names = op.LengthOf("classlabels_strings");
  op.GiveDType(names > 0 ? DType::kString : DType::kI64);
  op.Give(Sizes{samples});
  return names + op.LengthOf("classlabels_ints") + op.LengthOf("classlabels_int64s");
}

void NeedFeatures(Op& op, std::string_view attribute, int64_t rows) {
  if (rows <= 0 || op.LengthOf(attribute) == 0) return;
  const int64_t features = op.LengthOf(attribute) / rows;
  op.Require(op.Dim(0, -1) == features,
             op.name().starts_with("Linear") ? kRunsAnyway : kSizeMismatch,
             {"was trained on ", Count{features, "feature"}, ", but ", op.Name(0), " has ",
              op.Dim(0, -1)});
}

void LinearClassifier(Op& op) {
  const Size samples = Samples(op);
  const int64_t rows = op.LengthOf("intercepts");
  NeedFeatures(op, "coefficients", rows);
  const int64_t classes = GiveLabels(op, samples);
  op.Give(1, Sizes{samples, rows == 1 && classes == 2 ? 2 : rows > 0 ? rows : Size()});
}

void LinearRegressor(Op& op) {
  op.NeedPositive("targets");
  const int64_t targets = op.Int("targets", 1);
  op.Give(Sizes{Samples(op), targets});
  NeedFeatures(op, "coefficients", targets);
}

void SvmClassifier(Op& op) {
  const Size samples = Samples(op);
  const int64_t classes = GiveLabels(op, samples);
  const std::span<const int64_t> vectors = op.IntList("vectors_per_class");
  NeedFeatures(op, "support_vectors",
               std::accumulate(vectors.begin(), vectors.end(), Size(0)).number());
  // Without probabilities, a kernel machine scores each pair of classes.
  const bool by_pair = !vectors.empty() && op.LengthOf("prob_a") == 0 && classes > 2;
  op.Give(1, Sizes{samples, by_pair ? classes * (classes - 1) / 2 : classes});
}

void SvmRegressor(Op& op) {
  const int64_t vectors = op.Int("n_supports", 0);
  op.Give(Sizes{Samples(op), 1});
  NeedFeatures(op, vectors > 0 ? "support_vectors" : "coefficients", std::max<int64_t>(vectors, 1));
}

Size TreeSamples(Op& op) {
  op.NeedRank(0, 2);
  if (const std::span<const int64_t> used = op.IntList("nodes_featureids"); !used.empty()) {
    const int64_t last = std::ranges::max(used);
    op.Require(last < op.Dim(0, 1), kIndexOutOfRange,
               {"reads feature ", last, ", but ", op.Name(0), " has only ", op.Dim(0, 1)});
  }
  return op.Dim(0, 0);
}

void TreeClassifier(Op& op) {
  const Size samples = TreeSamples(op);
  op.Give(1, Sizes{samples, GiveLabels(op, samples)});
}

void TreeRegressor(Op& op) {
  op.Give(Sizes{TreeSamples(op), op.HasAttribute("n_targets") ? op.Int("n_targets", 1) : Size()});
}

void ArrayFeatureExtractor(Op& op) {
  op.NeedRank(0, 1, kAnyRank);
  if (const std::optional<Span> indices = SpanOf(op, 1)) {
    op.Require(indices->greatest < op.Dim(0, -1), kIndexOutOfRange,
               {"has the index ", indices->greatest, ", but the last axis of ", op.Name(0),
                " has only ", op.Dim(0, -1)});
  }
  if (!op.Ranked(0)) return;
  op.Give(Joined(op.Rank(0) == 1 ? Sizes{1} : Between(op.Shape(0), 0, op.Rank(0) - 1),
                 {{op.ElementCount(1)}}));
}

void LabelEncoder(Op& op) {
  op.GiveLike(0);
  const auto* values = op.Attribute<ir::TensorAttribute>("values_tensor");
  op.GiveDType(values != nullptr                   ? values->tensor->dtype
               : op.HasAttribute("values_floats")  ? DType::kF32
               : op.HasAttribute("values_int64s")  ? DType::kI64
               : op.HasAttribute("values_strings") ? DType::kString
               : op.At(0).dtype == DType::kString  ? DType::kI64
                                                   : DType::kString);
  if (op.name() != "LabelEncoder" || op.version() < 2) return;
  const auto count = [&](std::string_view what) {
    int64_t sum = 0;
    for (const std::string_view kind : {"floats", "int64s", "strings", "tensor"})
      sum += op.LengthOf(absl::StrCat(what, kind));
    return sum;
  };
  op.Require(count("keys_") == count("values_"), kBadAttribute,
             {"has ", Count{count("keys_"), "key"}, ", but ", Count{count("values_"), "value"}});
}

void OneHotEncoder(Op& op) {
  const int64_t categories = op.LengthOf("cats_int64s") + op.LengthOf("cats_strings");
  op.Require(categories > 0, kBadAttribute, {"needs its categories"});
  if (op.Ranked(0)) op.Give(Joined(op.Shape(0), {{Size(categories)}}));
}

void FeatureVectorizer(Op& op) {
  const std::span<const int64_t> widths = op.IntList("inputdimensions");
  op.Require(widths.size() == op.count(), kBadAttribute,
             {"needs one of inputdimensions for each operand"});
  op.Give(Sizes{op.Rank(0) == 1 ? 1 : op.Dim(0, 0),
                std::accumulate(widths.begin(), widths.end(), Size(0))});
}

void ZipMap(Op& op) {
  Samples(op);
  const int64_t names = op.LengthOf("classlabels_strings");
  op.NeedSize(0, -1, names + op.LengthOf("classlabels_int64s"), "its labels");
  const ir::Type* score = op.types().Tensor(DType::kF32, {});
  const ir::Type* map = op.types().Intern({.kind = ir::TypeKind::kMap,
                                           .dtype = names > 0 ? DType::kString : DType::kI64,
                                           .elements = {&score, 1}});
  op.GiveWhole(op.types().Compound(ir::TypeKind::kSequence, {&map, 1}));
}

void CastMap(Op& op) {
  const std::string_view to = op.Choice("cast_to", "TO_FLOAT TO_STRING TO_INT64");
  op.GiveDType(to == "TO_FLOAT" ? DType::kF32 : to == "TO_INT64" ? DType::kI64 : DType::kString);
  op.Give(
      Sizes{1, op.Choice("map_form", "DENSE SPARSE") == "SPARSE" ? op.Int("max_map", 1) : Size()});
}

void DictVectorizer(Op& op) {
  const int64_t words = op.LengthOf("string_vocabulary") + op.LengthOf("int64_vocabulary");
  op.Require(words > 0, kBadAttribute, {"needs a vocabulary"});
  if (op.At(0).is(ir::TypeKind::kMap)) op.GiveDType(op.At(0).elements[0]->dtype);
  op.Give(Sizes{1, words});
}

void TfIdfVectorizer(Op& op) {
  op.NeedRank(0, 1, 2);
  const std::span<const int64_t> places = op.IntList("ngram_indexes");
  if (places.empty() || !op.Ranked(0)) return;
  op.Give(Joined(Between(op.Shape(0), 0, op.Rank(0) - 1), {{Size(std::ranges::max(places)) + 1}}));
}

constexpr std::array kRows = std::to_array<Definition>({
    {"ml:LinearClassifier", LinearClassifier},
    {"ml:LinearRegressor", LinearRegressor},
    {"ml:SVMClassifier", SvmClassifier},
    {"ml:SVMRegressor", SvmRegressor},
    {"ml:TreeEnsembleClassifier", TreeClassifier},
    {"ml:TreeEnsemble ml:TreeEnsembleRegressor", TreeRegressor},
    {"ml:ArrayFeatureExtractor", ArrayFeatureExtractor, Flow::kData, Only(1)},
    {"ml:CategoryMapper ml:LabelEncoder", LabelEncoder},
    {"ml:OneHotEncoder", OneHotEncoder},
    {"ml:FeatureVectorizer", FeatureVectorizer},
    {"ml:ZipMap", ZipMap},
    {"ml:CastMap", CastMap},
    {"ml:DictVectorizer", DictVectorizer},
    {"TfIdfVectorizer", TfIdfVectorizer},
});

}  // namespace

Family MachineLearningFamily() { return kRows; }

}  // namespace irtrace::onnx
