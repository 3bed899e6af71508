#include "irtrace/ir/onnx/read/file_kinds.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/text/model_format.h"

namespace irtrace::onnx {
namespace {

struct Signature {
  size_t offset;
  std::string_view magic;
  std::string_view what;
};

constexpr std::string_view kCheckpoint =
    "a PyTorch checkpoint or another zip archive, not an ONNX model; export it with "
    "torch.onnx.export";
constexpr std::string_view kPickle =
    "a Python pickle, such as an old PyTorch checkpoint, not an ONNX model; export it with "
    "torch.onnx.export";

constexpr std::array kSignatures = {
    Signature{0, ir::kLfsPointerStart,
              "a Git LFS pointer, not the model itself; run `git lfs pull`"},
    Signature{0, "PK\x03\x04", kCheckpoint},
    Signature{0, "\x80\x02", kPickle},
    Signature{0, "\x80\x03", kPickle},
    Signature{0, "\x80\x04", kPickle},
    Signature{0, "\x80\x05", kPickle},
    Signature{0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    Signature{0, "\x89HDF", "an HDF5 file, such as a Keras model, not an ONNX model"},
    Signature{0, "GGUF", "a GGUF file, not an ONNX model"},
    Signature{4, "TFL3", "a TensorFlow Lite model, not an ONNX model"},
    Signature{4, "ORTM", "in onnxruntime's own format; check the .onnx file that it was made from"},
    Signature{8, "{\"", "a safetensors file, which holds weights but no graph"},
};

}  // namespace

bool IsText(std::string_view bytes) {
  return std::ranges::all_of(bytes.substr(0, 256), [](char c) {
    return !absl::ascii_iscntrl(c) || absl::ascii_isspace(c);
  });
}

std::string WhyNotAModel(std::string_view bytes, Damage damage) {
  if (bytes.empty()) return "it is empty";
  for (const Signature& signature : kSignatures) {
    if (bytes.substr(std::min(signature.offset, bytes.size())).starts_with(signature.magic)) {
      return absl::StrCat("it is ", signature.what);
    }
  }
  // Every writer puts the IR version first.
  if (bytes[0] == '\x08') {
    return damage == Damage::kMalformed
               ? "it starts like an ONNX model, but is damaged"
               : absl::StrCat("it is truncated: the model does not end at byte ", bytes.size());
  }
  return IsText(bytes) ? "it is text, but does not begin as a model does in ONNX's text syntax, "
                         "protobuf's text format or JSON"
                       : "it is not an ONNX model";
}

}  // namespace irtrace::onnx
