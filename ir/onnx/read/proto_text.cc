#include "irtrace/ir/onnx/read/proto_text.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/json_util.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/onnx/read/libonnx.h"
#include "irtrace/ir/onnx/read/views.h"

namespace irtrace::onnx {
namespace {

namespace protobuf = google::protobuf;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// A subgraph lies within a node and an attribute.
constexpr int kMaxMessageDepth = 3 * ir::kMaxNesting + 16;

struct FirstError : protobuf::io::ErrorCollector {
  void RecordError(int line, protobuf::io::ColumnNumber column, std::string_view message) override {
    if (text.empty())
      text = absl::StrCat("line ", line + 1, ", column ", column + 1, ": ",
                          absl::StripSuffix(message, "."));
  }

  std::string text;
};

// `parse` fills a ModelProto.
template <typename Parse>
absl::StatusOr<std::string> Serialized(Parse parse) {
  const absl::StatusOr<std::unique_ptr<protobuf::Message>> model = NewModelProto();
  if (!model.ok()) return model.status();
  if (absl::Status parsed = parse(**model); !parsed.ok()) return parsed;
  std::string bytes = (*model)->SerializeAsString();
  Damage damage = Damage::kNone;
  const ModelView view = ReadModel(bytes, damage);
  if (view.graph.empty()) return absl::InvalidArgumentError("it holds no ONNX graph");
  if (view.opsets.empty() && view.ir_version == 0)
    return absl::InvalidArgumentError("it imports no opset");
  return bytes;
}

}  // namespace

absl::StatusOr<std::string> FromTextProto(std::string_view text) {
  FirstError error;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kMaxMessageDepth);
  return Serialized([&](protobuf::Message& model) {
    if (parser.ParseFromString(absl::StripPrefix(text, kByteOrderMark), &model))
      return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat("it is not an ONNX model in protobuf's text format: ", error.text));
  });
}

absl::StatusOr<std::string> FromJson(std::string_view text) {
  return Serialized([&](protobuf::Message& model) {
    absl::Status parsed =
        protobuf::util::JsonStringToMessage(absl::StripPrefix(text, kByteOrderMark), &model);
    if (parsed.ok()) return parsed;
    // protobuf varies the spaces in its messages from one run to the next.
    std::string why(parsed.message());
    absl::RemoveExtraAsciiWhitespace(&why);
    return absl::InvalidArgumentError(absl::StrCat("it is not an ONNX model in JSON: ", why));
  });
}

}  // namespace irtrace::onnx
