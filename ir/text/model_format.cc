#include "irtrace/ir/text/model_format.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "irtrace/trace/files.h"
#include "re2/re2.h"

namespace irtrace::ir {
namespace {

struct Extension {
  std::string_view text;
  ModelFormat format;
  // Files of other kinds have it too.
  bool shared = false;
};

constexpr std::array kExtensions = std::to_array<Extension>({
    {".onnx", ModelFormat::kBinary},
    {".onnxtxt", ModelFormat::kOnnxText},
    {".onnxtext", ModelFormat::kOnnxText},
    {".onnxjson", ModelFormat::kJson},
    {".json", ModelFormat::kJson, true},
    {".textproto", ModelFormat::kTextProto, true},
    {".txtpb", ModelFormat::kTextProto, true},
    {".pbtxt", ModelFormat::kTextProto, true},
    {".prototxt", ModelFormat::kTextProto, true},
    {".ir", ModelFormat::kIr, true},
});

// JSON's keys come in any order, and other programs use some of a model's too.
constexpr LazyRE2 kJsonStart = {
    R"re((?is)^\s*\{\s*"((ir_?version|opset_?import)"|)re"
    R"re((doc_?string|domain|functions|graph|metadata_?props|(model|producer)_?\w+)".*"op_?type"))re",
    RE2::Latin1};
constexpr LazyRE2 kTextProtoStart = {R"(^(\s|#.*\n)*(ir_version\s*:|opset_import\s*\{))",
                                     RE2::Latin1};
constexpr LazyRE2 kIrStart = {R"(^(\s|//.*\n)*(irtrace \d|opset "|graph @))", RE2::Latin1};
constexpr LazyRE2 kOnnxTextStart = {R"(^(\s|#.*\n)*(<\s*\w+\s*:\s*[\d"\[]|\w+\s*\([^)]*\)\s*=>))",
                                    RE2::Latin1};

const Extension* ExtensionOf(std::string_view path) {
  const auto* found = std::ranges::find_if(kExtensions, [&](const Extension& each) {
    return absl::EndsWithIgnoreCase(path, each.text);
  });
  return found == kExtensions.end() ? nullptr : found;
}

// kBinary for bytes that begin as no text form does.
ModelFormat FormatOfText(std::string_view bytes) {
  bytes = absl::StripPrefix(bytes, "\xEF\xBB\xBF");
  if (RE2::PartialMatch(bytes, *kJsonStart)) return ModelFormat::kJson;
  if (RE2::PartialMatch(bytes, *kTextProtoStart)) return ModelFormat::kTextProto;
  if (RE2::PartialMatch(bytes, *kIrStart)) return ModelFormat::kIr;
  return RE2::PartialMatch(bytes, *kOnnxTextStart) ? ModelFormat::kOnnxText : ModelFormat::kBinary;
}

}  // namespace

ModelFormat FormatOf(std::string_view path, std::string_view bytes) {
  // The binary reader also says what a file is that is no model at all.
  if (bytes.empty() || bytes[0] == '\x08' || bytes.starts_with(kLfsPointerStart))
    return ModelFormat::kBinary;
  const ModelFormat format = FormatOfText(bytes);
  const Extension* extension = ExtensionOf(path);
  return format == ModelFormat::kBinary && extension != nullptr ? extension->format : format;
}

bool IsModelFile(const std::string& path) {
  const Extension* extension = ExtensionOf(path);
  if (extension == nullptr || !extension->shared) return extension != nullptr;
  const absl::StatusOr<FileBytes> bytes = FileBytes::Open(path, 0);
  return bytes.ok() && FormatOfText(bytes->view()) != ModelFormat::kBinary;
}

}  // namespace irtrace::ir
