// Operators that resize, sample and crop images, and those of detectors.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "irtrace/ir/onnx/ops/arithmetic.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

// The axes that the attribute names, or else all.
std::optional<Ints> ChosenAxes(Op& op) {
  if (!op.IntList("axes").empty()) return op.Axes(0, op.IntList("axes"));
  if (!op.Ranked(0)) return std::nullopt;
  Ints axes(op.Rank(0));
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

void OnePerAxis(Op& op, const Size& given, std::string_view what, const Ints& axes) {
  op.Require(given == std::ssize(axes), kWrongRank,
             {"has ", given.untraced(), " ", what, " for the ", std::ssize(axes), " axes of ",
              ShapeOf{0}});
}

// One factor for all axes, so that the result fits within the sizes or covers them.
void KeepAspectRatio(const Op& op, const Ints& axes, bool within, Sizes& dims) {
  std::optional<float> factor;
  bool known = true;
  for (const int64_t axis : axes) {
    known &= dims[axis].known() && op.Dim(0, axis).number() > 0;
    if (!known) break;
    const float own =
        static_cast<float>(dims[axis].number()) / static_cast<float>(op.Dim(0, axis).number());
    factor = !factor ? own : within ? std::min(*factor, own) : std::max(*factor, own);
  }
  for (const int64_t axis : axes) {
    const float size =
        known ? std::round(*factor * static_cast<float>(op.Dim(0, axis).number())) : INFINITY;
    dims[axis].expr = size < 9e18F ? static_cast<int64_t>(size) : ir::Expr();
  }
}

Size Rescaled(Op& op, int64_t axis, const Element& scale) {
  if (!scale.value.known()) return {};
  const double factor = scale.value.as_float();
  const bool only_grows = op.name() == "Upsample";
  op.Require(only_grows ? factor >= 1 : factor > 0, kBadValue,
             {"needs scales ", only_grows ? "of 1 or more" : "above 0", scale.source});
  return Scaled(op.Dim(0, axis), static_cast<float>(factor));
}

void Resize(Op& op) {
  op.Choice("mode", op.version() < 7 ? "nearest linear bilinear" : "nearest linear cubic");
  op.Choice("coordinate_transformation_mode",
            "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
            "tf_half_pixel_for_nn tf_crop_and_resize");
  op.Choice("nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil");
  const std::string_view policy =
      op.Choice("keep_aspect_ratio_policy", "stretch not_larger not_smaller");
  const size_t scales = op.name() == "Resize" && op.version() >= 11 ? 2 : 1;
  const size_t sizes = scales + 1;
  const auto* listed = op.Attribute<std::vector<float>>("scales");
  const auto given = [&](size_t i) { return op.Has(i) && op.At(i).size() != 0; };
  if (op.version() >= 9 && (!given(scales) || op.At(scales).size())) {
    op.Require(given(scales) != given(sizes), kWrongArity, {"needs scales or sizes, but not both"});
  }
  const std::optional<Ints> axes = ChosenAxes(op);
  if (!axes) return;
  Sizes dims = op.Shape(0);
  const Size count =
      listed != nullptr ? std::ssize(*listed) : op.ElementCount(given(sizes) ? sizes : scales);
  OnePerAxis(op, count, given(sizes) ? "sizes" : "scales", *axes);
  for (size_t i = 0; i < axes->size() && !op.failed(); ++i) {
    Size& dim = dims[(*axes)[i]];
    if (given(sizes)) {
      const Size wanted = op.Value(sizes, i);
      op.Require(wanted > 0 || (wanted == 0 && dim == 0), kBadValue,
                 {"needs sizes above 0, but ", op.Name(sizes), " holds ", wanted});
      dim = wanted;
    } else {
      dim = Rescaled(
          op, (*axes)[i],
          listed != nullptr ? Element{ir::Scalar::Float((*listed)[i])} : op.ElementAt(scales, i));
    }
  }
  if (given(sizes) && policy != "stretch") KeepAspectRatio(op, *axes, policy == "not_larger", dims);
  op.Give(dims);
}

void CenterCropPad(Op& op) {
  op.NeedRank(1, 1);
  const std::optional<Ints> axes = ChosenAxes(op);
  if (!axes) return;
  OnePerAxis(op, op.Dim(1, 0), "sizes", *axes);
  Sizes dims = op.Shape(0);
  for (size_t i = 0; i < axes->size(); ++i) dims[(*axes)[i]] = op.Value(1, i);
  op.Give(dims);
}

void Crop(Op& op) {
  op.NeedRank(0, 4);
  const std::span<const int64_t> border = op.IntList("border");
  const std::span<const int64_t> scale = op.IntList("scale");
  op.Require(border.size() == 4, kBadAttribute, {"needs four borders, but got ", border});
  if (op.failed()) return;
  op.Give(Sizes{op.Dim(0, 0), op.Dim(0, 1),
                scale.size() == 2 ? scale[0] : op.Dim(0, 2) - border[1] - border[3],
                scale.size() == 2 ? scale[1] : op.Dim(0, 3) - border[0] - border[2]});
}

void GridSample(Op& op) {
  op.NeedRank(0, 3, kAnyRank);
  op.SameRank(0, 1);
  const Size batch = op.Equal(kSizeMismatch, "one batch size", op.Dim(0, 0), op.Dim(1, 0));
  if (!op.Ranked(1)) return;
  op.NeedSize(1, -1, op.Rank(1) - 2, "a coordinate for each spatial axis");
  op.Give(Joined({batch, op.Dim(0, 1)}, Between(op.Shape(1), 1, op.Rank(1) - 1)));
  op.GiveDType(op.At(0).dtype);
}

void AffineGrid(Op& op) {
  op.NeedRank(0, 3);
  op.NeedRank(1, 1);
  const std::optional<Sizes> size = op.List(1);
  if (!size) return;
  const int64_t axes = std::ssize(*size) - 2;
  op.Require(axes == 2 || axes == 3, kWrongRank, {"needs 4 or 5 sizes, but got ", *size});
  if (op.failed()) return;
  op.NeedShape(0, {op.Dim(0, 0), axes, axes + 1}, "a transform for each image");
  op.Give(Joined(Joined({(*size)[0]}, Between(*size, 2)), {{Size(axes)}}));
}

void CheckBoxes(Op& op, int64_t numbers) {
  op.NeedRank(0, 4);
  op.NeedRank(1, 2);
  op.NeedSize(1, 1, numbers,
              numbers == 4 ? "the corners of a box" : "a batch index and the corners of a box");
  op.OnePer(2, "one batch index for each box", op.Dim(1, 0));
}

void RoiAlign(Op& op) {
  op.Choice("mode", "avg max");
  CheckBoxes(op, 4);
  op.Give(Sizes{op.Dim(1, 0), op.Dim(0, 1), op.Int("output_height", 1), op.Int("output_width", 1)});
}

void CropAndResize(Op& op) {
  CheckBoxes(op, 4);
  op.Give(Sizes{op.Dim(1, 0), op.Dim(0, 1), op.Value(3, 0), op.Value(3, 1)});
}

void MaxRoiPool(Op& op) {
  CheckBoxes(op, 5);
  const std::span<const int64_t> pooled = op.IntList("pooled_shape");
  op.Require(pooled.size() == 2, kBadAttribute,
             {"needs two sizes in pooled_shape, but got ", pooled});
  op.Give(Joined({op.Dim(1, 0), op.Dim(0, 1)}, Sizes(pooled.begin(), pooled.end())));
}

void NonMaxSuppression(Op& op) {
  for (const size_t i : {0, 1}) op.NeedRank(i, 3);
  op.NeedSize(0, 2, 4, "the corners of a box");
  op.Equal(kSizeMismatch, "one batch size", op.Dim(0, 0), op.Dim(1, 0));
  op.Equal(kSizeMismatch, "one score for each box", op.Dim(0, 1), op.Dim(1, 2));
  op.Give(Sizes{Size(), 3});
}

void ImageDecoder(Op& op) {
  op.NeedRank(0, 1);
  op.Give(
      Sizes{Size(), Size(), op.Choice("pixel_format", "RGB BGR Grayscale") == "Grayscale" ? 1 : 3});
}

// The size of a block of channels depends on the machine.
void ReorderInput(Op& op) {
  op.NeedRank(0, 4);
  const int64_t first = op.Flag("channels_last") ? 1 : 2;
  op.Give(Sizes{op.Dim(0, 0), Size(), op.Dim(0, first), op.Dim(0, first + 1)});
}

void ReorderOutput(Op& op) {
  op.NeedRank(0, 4);
  Sizes dims = {op.Dim(0, 0), op.Dim(0, 2), op.Dim(0, 3)};
  dims.insert(op.Flag("channels_last") ? dims.end() : dims.begin() + 1, op.Int("channels", 0));
  op.Give(dims);
}

void BlockedUpsample(Op& op) {
  const std::span<const int64_t> scales = op.IntList("scales");
  op.NeedRank(0, std::ssize(scales));
  Sizes dims;
  for (int64_t axis = 0; axis < std::ssize(scales); ++axis)
    dims.push_back(op.Dim(0, axis) * scales[axis]);
  op.Give(dims);
}

constexpr std::array kRows = std::to_array<Definition>({
    {"Resize Upsample", Resize, Flow::kData, From(1)},
    {"CenterCropPad", CenterCropPad, Flow::kData, Only(1)},
    {"Crop", Crop},
    {"GridSample ms:GridSample", GridSample},
    {"AffineGrid", AffineGrid, Flow::kData, Only(1)},
    {"RoiAlign", RoiAlign},
    {"ms:CropAndResize", CropAndResize, Flow::kData, Only(3)},
    {"MaxRoiPool", MaxRoiPool},
    {"NonMaxSuppression", NonMaxSuppression},
    {"ImageDecoder", ImageDecoder},
    {"nchwc:ReorderInput", ReorderInput},
    {"nchwc:ReorderOutput", ReorderOutput},
    {"nchwc:Upsample", BlockedUpsample},
});

}  // namespace

Family ImageFamily() { return kRows; }

}  // namespace irtrace::onnx
