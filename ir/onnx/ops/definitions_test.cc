#include "irtrace/ir/onnx/ops/definitions.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/onnx/ops/operator_cases.h"
#include "irtrace/ir/onnx/ops/signature.h"
#include "irtrace/ir/testing/test_program.h"
#include "onnx/defs/parser.h"
#include "onnx/defs/schema.h"
#include "onnx/shape_inference/implementation.h"
#include "re2/re2.h"

namespace irtrace::onnx {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

TEST_CASE("each operator runs on its good case, and fails on its bad one") {
  for (const OperatorCase& each : OperatorCases()) {
    for (const std::string& op : Words(each.operators)) {
      CAPTURE(op, each.operands);
      const ir::TestProgram good = ir::CompileForTest(
          "node.ir", OneNode(op, each.attributes, Words(each.operands), each.outputs));
      CHECK(good.messages.empty());
      CHECK(good.outputs == each.result);

      std::vector<std::string> operands = Words(each.bad_operands);
      std::string attributes(each.attributes);
      if (each.bad_operands.starts_with('<'))
        attributes = std::exchange(operands, {operands.begin() + 1, operands.end()})[0];
      const std::string messages =
          ir::CompileForTest("node.ir", OneNode(op, attributes, operands, each.outputs)).messages;
      CHECK_THAT(messages.substr(0, messages.find('\n')),
                 StartsWith("error[ONX") && ContainsSubstring(std::string(each.fault)));
    }
  }
}

TEST_CASE("each operator with a rule of its own has a case") {
  // Those that call subgraphs are in control_flow_test.cc.
  std::set<std::string> tested = {"If", "Loop", "Scan", "SequenceMap"};
  for (const OperatorCase& each : OperatorCases()) {
    for (const std::string& op : Words(each.operators)) tested.insert(op.substr(0, op.find('#')));
  }
  std::set<std::string> in_tables;
  for (const auto& [domain, name] : AllOperators()) in_tables.insert(TableName(domain, name));
  std::set<std::string> defined;
  for (const Family family : AllFamilies()) {
    for (const Definition& definition : family) {
      for (const std::string& op : Words(definition.operators)) {
        CAPTURE(op);
        CHECK(defined.insert(op).second);
        CHECK(in_tables.contains(op));
        CHECK((tested.contains(op) || &definition == FindDefinition("", "Exp")));
      }
    }
  }
}

TEST_CASE("the tables have each of libonnx's operators at each opset, and each is defined") {
  for (const ::onnx::OpSchema& schema : ::onnx::OpSchemaRegistry::get_all_schemas_with_history()) {
    if (schema.deprecated() || (!schema.domain().empty() && schema.domain() != "ai.onnx.ml"))
      continue;
    CAPTURE(schema.Name(), schema.since_version());
    CHECK(FindDefinition(schema.domain(), schema.Name()) != nullptr);
    const Signature* signature =
        FindSignature(schema.domain(), schema.Name(), schema.since_version());
    REQUIRE(signature != nullptr);
    CHECK(signature->inputs.size() == schema.inputs().size());
    CHECK(signature->outputs.size() == schema.outputs().size());
    CHECK(signature->attributes.size() == schema.attributes().size());
    CHECK(std::cmp_equal(signature->least_inputs, schema.min_input()));
  }
}

// The case as a model in ONNX's text syntax, whose operands with values are weights.
std::string AsOnnxText(std::string_view op, const OperatorCase& each) {
  std::vector<std::string> inputs;
  std::vector<std::string> weights;
  std::vector<std::string> names;
  for (const std::string& operand : Words(each.operands)) {
    names.push_back(operand == "none" ? "\"\"" : absl::StrCat("x", names.size()));
    const std::string type = absl::StrReplaceAll(operand, {{"f32", "float"},
                                                           {"i64", "int64"},
                                                           {"i32", "int32"},
                                                           {"u8", "uint8"},
                                                           {"i8", "int8"},
                                                           {"[]", ""},
                                                           {"<", "("},
                                                           {">", ")"}});
    const size_t brace = type.find('{');
    if (brace != std::string::npos) {
      weights.push_back(
          absl::StrCat(type.substr(0, brace), " ", names.back(), " = ", type.substr(brace)));
    } else if (operand != "none") {
      inputs.push_back(absl::StrCat(type, " ", names.back()));
    }
  }
  std::string outputs = "y0";
  for (int i = 1; i < each.outputs; ++i) absl::StrAppend(&outputs, ", y", i);
  const size_t hash = std::min(op.find('#'), op.size());
  return absl::StrCat(
      "<ir_version: 10, opset_import: [\"\" : ", hash < op.size() ? op.substr(hash + 1) : "24",
      "]> g (", absl::StrJoin(inputs, ", "), ") => () <", absl::StrJoin(weights, ", "), "> { ",
      outputs, " = ", op.substr(0, hash), each.attributes, "(", absl::StrJoin(names, ", "), ") }");
}

TEST_CASE("libonnx's inference agrees with each size that it knows") {
  size_t compared = 0;
  for (const OperatorCase& each : OperatorCases()) {
    for (const std::string& op : Words(each.operators)) {
      ::onnx::ModelProto model;
      // It lacks onnxruntime's operators, and spells tensors in attributes in another way.
      if (!::onnx::OnnxParser::Parse(model, AsOnnxText(op, each).c_str()).IsOK()) continue;
      ::onnx::shape_inference::InferShapes(model);
      std::string ours;
      if (model.graph().value_info().empty() ||
          !RE2::PartialMatch(each.result, R"(^\(?\w+\[([\d,?]*)\])", &ours))
        continue;
      const ::onnx::TypeProto::Tensor& theirs = model.graph().value_info(0).type().tensor_type();
      if (!theirs.has_shape()) continue;
      const auto spell = [](std::string* out, const auto& dim) {
        *out += dim.has_dim_value() ? absl::StrCat(dim.dim_value()) : "[^,]+";
      };
      CAPTURE(op, ours, theirs.ShortDebugString());
      CHECK(RE2::FullMatch(ours, absl::StrJoin(theirs.shape().dim(), ",", spell)));
      ++compared;
    }
  }
  CHECK(compared > 120);
}

}  // namespace
}  // namespace irtrace::onnx
