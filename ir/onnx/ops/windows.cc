// Convolution and pooling.

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

constexpr size_t kAbsent = SIZE_MAX;

// The axes of an image, whose channels come after the batch or last.
class Layout {
 public:
  explicit Layout(const Op& op)
      : channels_last_(op.Flag("channels_last") || op.name().starts_with("Nhwc")) {}

  int64_t channels() const { return channels_last_ ? -1 : 1; }
  int64_t spatial(int64_t i) const { return i + (channels_last_ ? 1 : 2); }

  Sizes Image(const Size& batch, const Size& channels, Sizes sizes) const {
    sizes.insert(channels_last_ ? sizes.end() : sizes.begin(), channels);
    return Joined({batch}, sizes);
  }

 private:
  bool channels_last_;
};

// The attributes that place a kernel on each spatial axis.
class Window {
 public:
  Window(Op& op, int64_t axes)
      : op_(op),
        axes_(axes),
        padding_(op.String("auto_pad", "NOTSET").empty()
                     ? "NOTSET"
                     : op.Choice("auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER")) {
    for (const std::string_view name : {"kernel_shape", "strides", "dilations", "pads"}) {
      const int64_t wanted = name == "pads" ? 2 * axes : axes;
      const int64_t given = op.LengthOf(name);
      op.Require(given == 0 || given == wanted, kBadAttribute,
                 {"needs ", wanted, " ", name, " for ", axes, " spatial axes, but got ", given});
      if (name != "pads") op.NeedPositive(name);
    }
  }

  int64_t Item(std::string_view attribute, int64_t i, int64_t fallback) const {
    const std::span<const int64_t> list = op_.IntList(attribute);
    return i < std::ssize(list) ? list[i] : fallback;
  }

  bool explicit_pads() const { return padding_ == "NOTSET"; }
  bool same() const { return padding_.starts_with("SAME"); }
  Size Stride(int64_t i) const { return Item("strides", i, 1); }
  Size Before(int64_t i) const { return explicit_pads() ? Item("pads", i, 0) : 0; }
  Size Pads(int64_t i) const {
    return Before(i) + (explicit_pads() ? Item("pads", i + axes_, 0) : 0);
  }
  Size Span(int64_t i, const Size& kernel) const {
    return (kernel - 1) * Item("dilations", i, 1) + 1;
  }

  // The size that a convolution gives.
  Size Convolved(int64_t i, int64_t axis, const Size& kernel) const {
    op_.Require(!same() || Item("dilations", i, 1) == 1, kBadAttribute,
                {"cannot have both dilations and auto_pad = ", padding_,
                 " in onnxruntime; give its pads as numbers"});
    // The padding of SAME makes the kernel fit any axis that is not empty.
    return Room(i, axis, same() ? 1 : kernel, 0) / Stride(i) + 1;
  }

  // How far the kernel can move on the padded axis. It is a fault if that is less than `least`.
  Size Room(int64_t i, int64_t axis, const Size& kernel, const Size& least,
            const Rule& rule = kKernelTooLarge) const {
    const Size size = op_.Dim(0, axis);
    const Size padded = size + Pads(i);
    const Size span = Span(i, kernel).untraced();
    const bool plain = Pads(i).is(0);
    op_.Require(padded - span >= least, rule,
                {"has a kernel that spans ", span, ", but axis ", axis, " of ", op_.Name(0),
                 " has only ", size, plain ? "" : ", or ",
                 plain ? Piece("") : Piece(padded.untraced()), plain ? "" : " with its padding"});
    return padded - span;
  }

 private:
  Op& op_;
  const int64_t axes_;
  const std::string_view padding_;
};

// The sizes of the kernel, or none if their number is not known. `first` is the first's axis.
Sizes KernelOf(Op& op, size_t weight, int64_t first) {
  op.NeedRank(weight, 3, kAnyRank);
  if (op.Ranked(weight)) op.NeedRank(0, op.Rank(weight));
  op.NeedRank(0, 3, kAnyRank);
  op.NeedPositive("group");
  Sizes kernel;
  const std::span<const int64_t> stated = op.IntList("kernel_shape");
  for (int64_t i = 0; i < std::max(op.Rank(0), op.Rank(weight)) - 2; ++i) {
    if (i < std::ssize(stated)) op.NeedSize(weight, first + i, stated[i], "its kernel_shape");
    kernel.push_back(i < std::ssize(stated) ? stated[i] : op.Dim(weight, first + i));
  }
  return op.failed() ? Sizes() : kernel;
}

void Channels(Op& op, const Size& given, const Size& taken, int64_t groups) {
  const Size wanted = taken * groups;
  op.Require(given == wanted, kChannelMismatch,
             {"gets ", Count{given, "channel"}, " from ", op.Name(0), ", but its weight takes ",
              wanted, groups > 1 ? absl::StrCat(" in ", groups, " groups") : ""});
}

void GiveConvolved(Op& op, size_t weight, size_t bias) {
  const Layout layout(op);
  const bool weight_last = op.name().starts_with("Nhwc") && op.name() != "NhwcFusedConv";
  const Sizes kernel = KernelOf(op, weight, weight_last ? 1 : 2);
  if (kernel.empty()) return;
  const Window window(op, std::ssize(kernel));
  op.Require(window.explicit_pads() || !op.HasAttribute("pads"), kBadAttribute,
             {"takes pads or auto_pad, but not both"});
  const int64_t groups = op.Int("group", 1);
  Channels(op, op.Dim(0, layout.channels()), op.Dim(weight, weight_last ? -1 : 1), groups);
  op.NeedMultiple(weight, 0, groups, "its groups");
  Sizes sizes;
  for (int64_t i = 0; i < std::ssize(kernel); ++i)
    sizes.push_back(window.Convolved(i, layout.spatial(i), kernel[i]));
  op.Equal(kBiasMismatch, "one bias for each filter", op.Dim(weight, 0),
           op.Rank(bias) == 1 ? op.Dim(bias, 0) : op.ElementCount(bias));
  op.Give(layout.Image(op.Dim(0, 0), op.Dim(weight, 0), sizes));
}

template <size_t kBias>
void Conv(Op& op) {
  GiveConvolved(op, 1, kBias);
}

void FusedConv(Op& op) {
  GiveConvolved(op, 1, 2);
  if (const std::optional<Sizes> dims = op.results()[0].dims)
    op.NeedShape(3, *dims, "that of its result");
}

void QLinearConv(Op& op) {
  for (const size_t i : {1, 2, 6, 7}) op.NeedScalar(i);
  for (const size_t i : {4, 5}) {
    op.NeedRank(i, 0, 1);
    op.BroadcastTo(i, {{op.Dim(3, 0)}}, kSizeMismatch, "one parameter, or one for each filter");
  }
  GiveConvolved(op, 3, 8);
}

// Its weight is reordered, and its channels are padded to whole blocks.
void BlockedConv(Op& op) {
  const Sizes kernel = KernelOf(op, 1, 2);
  if (kernel.empty()) return;
  const Window window(op, std::ssize(kernel));
  Sizes dims = {op.Dim(0, 0), op.Dim(1, 0)};
  for (int64_t i = 0; i < std::ssize(kernel); ++i)
    dims.push_back(window.Convolved(i, i + 2, kernel[i]));
  op.NeedShape(3, dims, "that of its result");
  op.Give(dims);
}

void ConvTranspose(Op& op) {
  const bool dynamic_pads = op.name() != "ConvTranspose";
  const Sizes kernel = KernelOf(op, 1, 2);
  if (kernel.empty()) return;
  const int64_t axes = std::ssize(kernel);
  const Window window(op, axes);
  const int64_t groups = op.Int("group", 1);
  Channels(op, op.Dim(0, 1), op.Dim(1, 0), 1);
  op.NeedMultiple(1, 0, groups, "its groups");
  const std::span<const int64_t> stated = op.IntList("output_shape");
  op.Require(stated.empty() || std::ssize(stated) == axes || std::ssize(stated) == axes + 2,
             kBadAttribute, {"needs ", axes, " sizes in output_shape, but got ", stated});
  if (op.failed()) return;
  Sizes dims = {op.Dim(0, 0), op.Dim(1, 1) * groups};
  for (int64_t i = 0; i < axes; ++i) {
    const Size size = op.Dim(0, i + 2);
    const Size pads = dynamic_pads ? op.Value(2, i) + op.Value(2, i + axes) : window.Pads(i);
    const Size full = (size - 1) * window.Stride(i) + window.Span(i, kernel[i]) +
                      window.Item("output_padding", i, 0);
    const Size result = !stated.empty() ? stated.last(axes)[i]
                        : window.same() ? Min(size * window.Stride(i), full)
                                        : full - pads;
    op.Require((!stated.empty() || size > 0) && result > 0, kKernelTooLarge,
               {"has nothing left of the ", size, " on axis ", i + 2, " of ", op.Name(0)});
    dims.push_back(result);
  }
  op.Equal(kBiasMismatch, "one bias for each filter", dims[1],
           op.ElementCount(dynamic_pads ? 3 : 2));
  op.Give(dims);
}

void CausalConv(Op& op) {
  for (const size_t i : {0, 1}) op.NeedRank(i, 3);
  Channels(op, op.Dim(0, 1), op.Dim(1, 0), 1);
  op.OnePer(2, "one bias for each channel", op.Dim(0, 1));
  const Sizes state = {op.Dim(0, 0), op.Dim(0, 1), op.Dim(1, 2) - 1};
  op.NeedShape(3, state, "batch, channels, and one less than the kernel");
  op.GiveLike(0);
  op.Give(1, state);
}

void NoEmptyAxis(Op& op) {
  for (int64_t axis = 1; axis < op.Rank(0); ++axis) {
    op.Require(op.Dim(0, axis) > 0 || op.Dim(0, 0) == 0, kSizeMismatch,
               {"has nothing to pool: axis ", axis, " of ", op.Name(0), " is empty",
                op.Dim(0, axis).source});
  }
}

// onnxruntime rounds towards 0, so a kernel that overhangs by less than a stride has one place.
Size Pooled(Op& op, const Window& window, int64_t i, int64_t axis, int64_t kernel) {
  const Size size = op.Dim(0, axis);
  const Size stride = window.Stride(i);
  // The padding of SAME takes no account of dilation.
  const Size room = window.same()
                        ? (CeilDiv(size, stride) - 1) * stride + kernel - window.Span(i, kernel)
                        : window.Room(i, axis, kernel, 1 - 2 * stride);
  if (window.same()) {
    op.Require(room > -2 * stride, kKernelTooLarge,
               {"has a kernel that spans ", window.Span(i, kernel), ", but axis ", axis, " of ",
                op.Name(0), " has only ", size});
  } else {
    window.Room(i, axis, kernel, 1 - stride, kEmptyResult);
  }
  const Size rounded_up = CeilDiv(room, stride) + 1;
  if (!op.Flag("ceil_mode")) return Min(Max(room / stride + 1, 1), rounded_up);
  // The last place may not start in the padding.
  return Min(rounded_up, CeilDiv(size + window.Before(i), stride));
}

void Pool(Op& op) {
  const std::span<const int64_t> kernel = op.IntList("kernel_shape");
  const int64_t axes = std::ssize(kernel);
  op.Require(axes > 0, kBadAttribute, {"needs a kernel_shape"});
  op.NeedRank(0, axes + 2);
  const Window window(op, axes);
  const Layout layout(op);
  NoEmptyAxis(op);
  Sizes sizes;
  for (int64_t i = 0; i < axes && !op.failed(); ++i) {
    const int64_t most = std::max(window.Item("pads", i, 0), window.Item("pads", i + axes, 0));
    op.Require(most < kernel[i], kBadAttribute,
               {"needs pads that are smaller than its kernel, but got ", op.IntList("pads"),
                " for ", kernel});
    sizes.push_back(Pooled(op, window, i, layout.spatial(i), kernel[i]));
  }
  for (const size_t output : {0, 1})
    op.Give(output, layout.Image(op.Dim(0, 0), op.Dim(0, layout.channels()), sizes));
}

void GlobalPool(Op& op) {
  op.NeedRank(0, 3, kAnyRank);
  NoEmptyAxis(op);
  const Layout layout(op);
  if (op.Rank(0) >= 3)
    op.Give(layout.Image(op.Dim(0, 0), op.Dim(0, layout.channels()), Sizes(op.Rank(0) - 2, 1)));
}

void MaxUnpool(Op& op) {
  const std::span<const int64_t> kernel = op.IntList("kernel_shape");
  op.NeedRank(0, std::ssize(kernel) + 2);
  const Window window(op, std::ssize(kernel));
  op.SameShape(0, 1);
  Sizes dims = {op.Dim(0, 0), op.Dim(0, 1)};
  for (int64_t i = 0; i < std::ssize(kernel); ++i)
    dims.push_back((op.Dim(0, i + 2) - 1) * window.Stride(i) + kernel[i] - window.Pads(i));
  op.NeedShape(2, {std::ssize(dims)}, "a size for each axis");
  op.Give(op.Has(2) ? op.List(2).value_or(Sizes(dims.size())) : dims);
}

void Col2Im(Op& op) {
  op.NeedRank(0, 3);
  op.NeedRank(1, 1);
  op.SameShape(1, 2);
  const std::optional<Sizes> image = op.List(1);
  const std::optional<Sizes> block = op.List(2);
  if (!image || !block || op.failed()) return;
  const Window window(op, std::ssize(*image));
  Size places = 1;
  for (int64_t i = 0; i < std::ssize(*image); ++i)
    places = places *
             (((*image)[i] + window.Pads(i) - window.Span(i, (*block)[i])) / window.Stride(i) + 1);
  op.NeedSize(0, 2, places, "the places of a block in the image");
  op.Give(Joined({op.Dim(0, 0), op.NeedMultiple(0, 1, Product(*block), "the size of a block")},
                 *image));
}

constexpr std::array kRows = std::to_array<Definition>({
    {"Conv ms:NhwcConv", Conv<2>},
    {"ConvInteger", Conv<kAbsent>},
    {"DeformConv", Conv<3>},
    {"ms:FusedConv ms:NhwcFusedConv", FusedConv},
    {"QLinearConv ms:QLinearConv", QLinearConv},
    {"nchwc:Conv", BlockedConv},
    {"ConvTranspose", ConvTranspose},
    {"ms:ConvTransposeWithDynamicPads", ConvTranspose, Flow::kData, Only(2)},
    {"CausalConvWithState", CausalConv},
    {"AveragePool LpPool MaxPool ms:MaxpoolWithMask ms:NhwcMaxPool ms:QLinearAveragePool "
     "nchwc:AveragePool nchwc:MaxPool",
     Pool},
    {"GlobalAveragePool GlobalLpPool GlobalMaxPool ms:QLinearGlobalAveragePool "
     "nchwc:GlobalAveragePool nchwc:GlobalMaxPool",
     GlobalPool},
    {"MaxUnpool", MaxUnpool, Flow::kData, Only(2)},
    {"Col2Im", Col2Im, Flow::kData, From(1)},
});

}  // namespace

Family WindowFamily() { return kRows; }

}  // namespace irtrace::onnx
