#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/render_text.h"
#include "irtrace/ir/onnx/pytorch/derived_names.h"
#include "irtrace/ir/testing/test_program.h"
#include "irtrace/trace/testing/isolation.h"
#include "onnx/onnx_pb.h"

namespace irtrace::onnx {
namespace {

using Catch::Matchers::ContainsSubstring;
using ir::TestProgram;

constexpr const char* kOriginal = "testdata/models/unet.onnx";

// The broken U-Net without its metadata, and with the failing node and its result renamed.
std::string Stripped(const std::string& name = "node_cat", const std::string& result = "cat") {
  ::onnx::ModelProto model;
  REQUIRE(model.ParseFromString(testing::TextOfFile("testdata/models/unet_30x30.onnx")));
  for (::onnx::NodeProto& node : *model.mutable_graph()->mutable_node()) {
    node.clear_metadata_props();
    if (node.input(0) == "cat") node.set_input(0, result);
    if (node.name() != "node_cat") continue;
    node.set_name(name);
    node.set_output(0, result);
  }
  return model.SerializeAsString();
}

TestProgram Check(const std::string& model, const std::string& original = kOriginal) {
  return ir::CompileForTest("optimised.onnx", model, {.lines_from = original});
}

TEST_CASE("a stripped export is told of --lines-from, and not to export again") {
  CHECK_THAT(Check(Stripped(), "").messages,
             ContainsSubstring("--lines-from ORIGINAL.onnx") && !ContainsSubstring("dynamo=True"));
}

TEST_CASE("a node takes the stack and the module of its namesake") {
  const TestProgram program = Check(Stripped());
  CHECK(program.Stack() == "unet.py:30 unet.py:15");
  CHECK(RenderModule(*program.reports.at(0)) == "module decoder (Decoder)");
  CHECK_THAT(program.messages,
             ContainsSubstring("MaxPool (unet.py:28) 15") && !ContainsSubstring("inferred"));
}

TEST_CASE("a stack that is found through a derived name or a value is labelled as inferred") {
  for (const auto& [name, result] :
       std::vector<std::pair<std::string, std::string>>{{"node_cat_quant", "new"},
                                                        {"cat_nchwc", "new"},
                                                        {"Concat_token_3", "cat"},
                                                        {"", "cat_quantized"}}) {
    CAPTURE(name);
    const TestProgram program = Check(Stripped(name, result));
    CHECK(program.Stack() == "unet.py:30 unet.py:15");
    CHECK_THAT(
        program.messages,
        ContainsSubstring(absl::StrCat(
            "inferred from this node's names: it is that of Concat node_cat in ", kOriginal)));
  }
  CHECK(Check(Stripped("other", "new")).Stack().empty());
}

TEST_CASE("an original that cannot help is named") {
  CHECK_THAT(Check(Stripped(), "absent.onnx").messages,
             ContainsSubstring("cannot read absent.onnx"));
  CHECK_THAT(Check(Stripped(), "testdata/models/unet.py").messages,
             ContainsSubstring("cannot take lines from testdata/models/unet.py: it is text"));
  CHECK_THAT(Check(Stripped(), "testdata/models/scorer_traced.onnx").messages,
             ContainsSubstring("scorer_traced.onnx has none for a node or value of the same name"));
}

TEST_CASE("the names that onnxruntime makes lead back to a node or a value") {
  using Names = std::vector<GraphName>;
  CHECK(EarlierNames("fused /fc/Gemm") == Names{{"/fc/Gemm"}});
  CHECK(EarlierNames("fused /fc/MatMul/MatMulAddFusion") ==
        Names{{"/fc/MatMul/MatMulAddFusion"}, {"/fc/MatMul"}});
  CHECK(EarlierNames("node_silu/QuickGeluFusion/_token_2") == Names{{"node_silu"}});
  CHECK(EarlierNames("node_linear_MatMul_quant_scales_mul") ==
        Names{{"node_linear_MatMul"}, {"node_linear"}});
  CHECK(EarlierNames("/conv/Conv_output_0_nchwc") == Names{{"/conv/Conv_output_0", true}});
  CHECK(EarlierNames("relu_DequantizeLinear") == Names{{"relu", true}});
  CHECK(EarlierNames("linear_MatMul_output_quantized_cast") ==
        Names{{"linear_MatMul", true}, {"linear", true}});
  CHECK(EarlierNames("Gather_token_1").empty());
  CHECK(EarlierNames("node_cat").empty());
}

}  // namespace
}  // namespace irtrace::onnx
