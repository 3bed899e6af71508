// Puts arbitrary text where PyTorch's exporters leave stacks and module paths, on a node that
// fails. A form feed starts the next field.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "irtrace/tools/fuzz/compile.h"
#include "onnx/defs/parser.h"

namespace {

constexpr const char* kModel = R"(
    <opset_import: ["": 18, "local": 1], producer_name: "pytorch">
    main (float[2] x, float[3] y) => (float[2] z) { z = local.sum(x, y) }
    <domain: "local">
    sum (x, y) => (z) { z = Add(x, y) })";

constexpr std::array kKeys = {"pkg.torch.onnx.stack_trace", "namespace",
                              "pkg.torch.onnx.name_scopes", "pkg.torch.onnx.class_hierarchy"};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<std::string_view> fields =
      absl::StrSplit(std::string_view(reinterpret_cast<const char*>(data), size), '\f');
  fields.resize(kKeys.size() + 2);
  onnx::ModelProto model;
  onnx::OnnxParser::Parse(model, kModel);
  onnx::NodeProto& node = *model.mutable_functions(0)->mutable_node(0);
  for (size_t i = 0; i < kKeys.size(); ++i) {
    onnx::StringStringEntryProto& entry = *node.add_metadata_props();
    entry.set_key(kKeys[i]);
    entry.set_value(fields[i]);
  }
  node.set_name(fields[kKeys.size()]);
  model.mutable_graph()->mutable_node(0)->set_doc_string(fields.back());
  irtrace::fuzz::Compile("input.onnx", model.SerializeAsString());
  return 0;
}
