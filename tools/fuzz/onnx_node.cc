// Analyses one node of any operator and version. It has the counts and element types that its
// schema asks for, so that odd ranks, sizes and attributes get as far as its definition. Mutations
// of whole models seldom get that far.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "fuzzer/FuzzedDataProvider.h"
#include "irtrace/ir/testing/test_program.h"
#include "irtrace/tools/fuzz/edges.h"
#include "irtrace/tools/fuzz/require.h"
#include "onnx/defs/schema.h"

namespace {

using onnx::AttributeProto;
using onnx::OpSchema;

// ONNX's names for some types, and ours with "$" for the shape.
constexpr std::array<std::array<const char*, 2>, 11> kTypes = {{
    {"tensor(float)", "f32$"},
    {"tensor(int64)", "i64$"},
    {"tensor(int32)", "i32$"},
    {"tensor(double)", "f64$"},
    {"tensor(bool)", "bool$"},
    {"tensor(uint8)", "u8$"},
    {"tensor(string)", "string$"},
    {"seq(tensor(float))", "seq<f32$>"},
    {"optional(tensor(float))", "optional<f32$>"},
    {"map(int64,float)", "map<i64,f32$>"},
    {"tensor(float16)", "f16$"},
}};

constexpr std::array kWords = {"",
                               "NOTSET",
                               "SAME_UPPER",
                               "VALID",
                               "linear",
                               "nearest",
                               "reflect",
                               "reverse",
                               "bidirectional",
                               "not_larger",
                               "none",
                               "mean",
                               "TF",
                               "CRD",
                               "ij,jk->ik",
                               "...ii->...",
                               "i...,->",
                               "a,b",
                               "tf_crop_and_resize"};

const std::vector<OpSchema>& Schemas() {
  static const std::vector<OpSchema> schemas = [] {
    std::vector<OpSchema> all = onnx::OpSchemaRegistry::get_all_schemas_with_history();
    std::ranges::sort(
        all, {}, [](const OpSchema& each) { return std::pair(each.Name(), each.since_version()); });
    return all;
  }();
  return schemas;
}

class NodeMaker {
 public:
  NodeMaker(const uint8_t* data, size_t size) : input_(data, size) {}

  std::string Program() {
    const OpSchema& schema = Schemas()[Below(Schemas().size())];
    usual_rank_ = Below(6);
    std::vector<std::string> parameters;
    std::vector<std::string> operands;
    for (size_t i = 0, count = Between(schema.min_input(), schema.max_input()); i < count; ++i) {
      const auto& formal = schema.inputs()[std::min(i, schema.inputs().size() - 1)];
      const bool absent = formal.GetOption() == OpSchema::Optional && Below(3) == 0;
      operands.push_back(absent ? "none" : absl::StrCat("%x", i));
      if (!absent) parameters.push_back(absl::StrCat(operands.back(), ": ", TypeOf(formal)));
    }
    std::vector<std::string> attributes;
    for (const auto& [name, declared] :
         std::map(schema.attributes().begin(), schema.attributes().end())) {
      if (declared.required || Below(3) == 0)
        attributes.push_back(absl::StrCat(name, "=", ValueOf(declared.type)));
    }
    return absl::StrCat("graph @g(", absl::StrJoin(parameters, ", "), ") {\n%y = \"",
                        schema.domain(), "\"::", schema.Name(), "#", schema.since_version(), "<",
                        absl::StrJoin(attributes, ", "), ">(", absl::StrJoin(operands, ", "),
                        ") outputs ", Between(schema.min_output(), schema.max_output()),
                        "\nreturn %y\n}\n");
  }

 private:
  size_t Below(size_t count) { return input_.ConsumeIntegralInRange<size_t>(0, count - 1); }
  size_t Between(size_t least, size_t most) {
    return least + Below(std::min(most, least + 8) - least + 1);
  }
  int64_t Number() {
    constexpr std::array<int64_t, 12> kSmall = {1, 2, 0, 1, 2, 3, 4, -1, 1, 2, -2, 7};
    return Below(16) == 15 ? input_.PickValueInArray(irtrace::fuzz::kEdges)
                           : input_.PickValueInArray(kSmall);
  }

  template <typename Make>
  static std::string List(size_t count, Make make) {
    std::vector<std::string> items(count);
    std::ranges::generate(items, make);
    return absl::StrJoin(items, ",");
  }

  std::string TypeOf(const OpSchema::FormalParameter& formal) {
    std::string& chosen = chosen_[formal.GetTypeStr()];
    for (size_t i = 0, first = Below(2) * Below(kTypes.size()); chosen.empty() && i < kTypes.size();
         ++i) {
      const auto [theirs, ours] = kTypes[(first + i) % kTypes.size()];
      const auto is_it = [&](const std::string* name) { return *name == theirs; };
      if (std::ranges::any_of(formal.GetTypes(), is_it)) chosen = ours;
    }
    std::string type = chosen.empty() ? "f32$" : chosen;
    return type.replace(type.find('$'), 1, Shape(type[0] == 'i' || type[0] == 'f'));
  }

  std::string Shape(bool numeric) {
    const auto number = [this] { return absl::StrCat(Number()); };
    const size_t kind = Below(8);
    if (kind == 0) return "[*]";
    if (numeric && kind == 1) return absl::StrCat("[]{", number(), "}");
    if (numeric && kind <= 3) {
      const size_t count = Below(2) == 0 ? usual_rank_ : Below(9);
      return absl::StrCat("[", count, "]{", List(count, number), "}");
    }
    const auto dim = [this] {
      const int64_t size = Number();
      return size >= 0 ? absl::StrCat(size) : size == -1 ? "?" : "N";
    };
    return absl::StrCat("[", List(kind >= 6 ? usual_rank_ : Below(6), dim), "]");
  }

  std::string ValueOf(AttributeProto::AttributeType type) {
    const auto item = [&] {
      if (type == AttributeProto::STRING || type == AttributeProto::STRINGS) {
        return absl::StrCat("\"", input_.PickValueInArray(kWords), "\"");
      }
      return absl::StrCat(
          Number(), type == AttributeProto::FLOAT || type == AttributeProto::FLOATS ? ".0" : "");
    };
    if (type == AttributeProto::TENSOR) return "i64" + Shape(true);
    if (type == AttributeProto::TYPE_PROTO) return "type f32" + Shape(false);
    if (type < AttributeProto::FLOATS) return item();
    return absl::StrCat(
        "[", List(Below(2) == 0 ? std::max<size_t>(usual_rank_, 2) - 2 : Below(7), item), "]");
  }

  FuzzedDataProvider input_;
  size_t usual_rank_ = 0;
  std::map<std::string, std::string> chosen_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text = NodeMaker(data, size).Program();
  static const bool shows = std::getenv("IRTRACE_FUZZ_SHOW") != nullptr;
  if (shows) std::cerr << text;
  const irtrace::ir::TestProgram program = irtrace::ir::CompileForTest("node.ir", text);
  irtrace::fuzz::Require(!program.refused, "text that parses", text + program.messages);
  return 0;
}
