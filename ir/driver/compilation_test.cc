#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/driver/input_options.h"
#include "irtrace/ir/testing/test_program.h"

namespace irtrace::ir {
namespace {

using Catch::Matchers::ContainsSubstring;

// The type that an input of the `declared` one gets, or why it gets none.
std::string Shaped(const std::string& declared, const std::string& typed) {
  if (const auto parsed = ParseInputShapes(typed); !parsed.ok())
    return std::string(parsed.status().message());
  const TestProgram program =
      CompileForTest("m.ir", "graph @g(%x: f32" + declared + ") {\nreturn %x\n}\n", {{typed}});
  return program.refused ? program.messages : program.outputs;
}

TEST_CASE("a shape may be spelled as other tools spell it") {
  for (const char* typed :
       {"x=1,3,30,30", "x=1x3x30x30", "x:1x3x30x30", "x=1X3X30X30", "x=1\u00D73\u00D730\u00D730",
        "x:1,3,30,30", "x:[1,3,30,30]", "x[1,3,30,30]", "x=(1, 3, 30, 30)", "'x':1x3x30x30"}) {
    CAPTURE(typed);
    CHECK(Shaped("[?,?,?,?]", typed) == "f32[1,3,30,30]");
    CHECK(Shaped("[*]", typed) == "f32[1,3,30,30]");
  }
  CHECK(Shaped("[*]", "x=Nx3x30x30") == "f32[N,3,30,30]");
  CHECK(Shaped("[*]", "x=NxCxHxW") == "f32[N,C,H,W]");
  CHECK(Shaped("[*]", "x=-1x3x?") == "f32[?,3,?]");
  CHECK(Shaped("[*]", "x=(None, None)") == "f32[?,?]");
  CHECK(Shaped("[*]", "x=(3,)") == "f32[3]");
  CHECK(Shaped("[*]", "x=") == "f32[]");
  CHECK_THAT(Shaped("[*]", "x=1x3x"), ContainsSubstring("'' is neither a size"));
}

TEST_CASE("an x within a name is told from one between dims by the input's rank") {
  CHECK(Shaped("[?]", "x=max_len") == "f32[max_len]");
  CHECK(Shaped("[?]", "x=idx1") == "f32[idx1]");
  CHECK(Shaped("[?,?]", "x=max_len,idx") == "f32[max_len,idx]");
  CHECK(Shaped("[?,?]", "x=max_batchx3") == "f32[max_batch,3]");
  CHECK(Shaped("[?,?]", "x=batchxseq") == "f32[batch,seq]");
  CHECK(Shaped("[?,?,?]", "x=batchxseqx768") == "f32[batch,seq,768]");
  CHECK_THAT(Shaped("[*]", "x=batchxseqx768"),
             ContainsSubstring("'batchxseq' in the shape of 'x' may be one dim or several"));
}

TEST_CASE("one argument may give several shapes, to names with colons") {
  for (const char* typed :
       {"'in:0':1x3,b:2x5", "in:0:1,3,b:2,5", "in:0=1x3,b=2,5", "in:0[1,3],b[2,5]"}) {
    CAPTURE(typed);
    const std::vector<InputShape> shapes = ParseInputShapes(typed).value();
    REQUIRE(shapes.size() == 2);
    CHECK(shapes[0].name == "in:0");
    CHECK(shapes[0].readings[0] == std::vector<std::string>{"1", "3"});
    CHECK(shapes[1].name == "b");
    CHECK(shapes[1].readings[0] == std::vector<std::string>{"2", "5"});
  }
}

TEST_CASE("each node that was not checked is counted, with the reason") {
  const auto coverage = [](const std::string& nodes) {
    return CompileForTest(
               "m.ir",
               absl::StrCat("opset \"my\" 1\ngraph @g(%x: f32[N,3], %no: bool[]{0}) {\n", nodes,
                            "\nreturn %y\n}\n", "graph @f(%v) {\n%y = Relu(%v)\nreturn %y\n}\n"))
        .coverage;
  };
  CHECK(coverage("%y = @f(%x)") == "2 nodes");
  CHECK(coverage("%y = Relu(%x)") == "1 of 2 nodes; not checked: 1 on a path that is not taken");
  CHECK(coverage("%a = my::Op(%x) recorded f32[N,3]\n%y = @f(%a)") ==
        "2 of 3 nodes; not checked: 1 with an unknown operator");
  // The element type is known, so inference goes on, but it can find no fault of a size.
  CHECK(
      coverage("%ok = @f(%x)\n%a = my::Op(%x) recorded f32[*]\n%b = Tanh(%a)\n%y = @f(%b)") ==
      "1 of 5 nodes; not checked: 1 with an unknown operator, 3 with an operand of unknown shape");
  CHECK(coverage("%ok = @f(%x)\n%a = Softmax<axis=7>(%x)\n%y = Tanh(%a)") ==
        "3 of 4 nodes; not checked: 1 after a node that fails");
}

TEST_CASE("a model is read in each form that onnx.save writes, whatever its name") {
  const std::string text_proto = R"(ir_version: 9
    graph { node { input: "x" output: "y" op_type: "Transpose" } name: "g"
      input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_value: 2 } dim { dim_param: "N" } } } } }
      output { name: "y" } }
    opset_import { version: 20 })";
  const std::string json = R"({"graph": {
    "node": [{"input": ["x"], "output": ["y"], "op_type": "Transpose"}],
    "input": [{"name": "x", "type": {"tensorType": {"elemType": 1, "shape": {"dim": [{"dimValue": "2"}, {"dimParam": "N"}]}}}}],
    "output": [{"name": "y"}]}, "ir_version": "9", "opset_import": [{"version": "20"}]})";
  const std::string onnx_text = "# a model\ng (float[2,N] x) => (float[] y) { y = Transpose(x) }";
  const std::string ir = "// a model\ngraph @g(%x: f32[2,N]) {\n%y = Transpose(%x)\nreturn %y\n}\n";
  for (const std::string& bytes : {text_proto, json, onnx_text, ir}) {
    for (const char* path : {"m.textproto", "m.pbtxt", "m.json", "m.onnx", "<stdin>"}) {
      CAPTURE(path, bytes);
      CHECK(CompileForTest(path, bytes).outputs == "f32[N,2]");
      CHECK(CompileForTest(path, "\xEF\xBB\xBF" + bytes).outputs == "f32[N,2]");
    }
  }
  CHECK_THAT(
      CompileForTest("config.json", R"({"hidden_size": 768})").messages,
      ContainsSubstring("it is not an ONNX model in JSON") && ContainsSubstring("hidden_size"));
  CHECK_THAT(CompileForTest("tf.pbtxt", "\nnode { op: \"Add\" }").messages,
             ContainsSubstring("not an ONNX model in protobuf's text format: line 2"));
  std::string nested = "graph {";
  for (int i = 0; i < 100'000; ++i) nested += "node { attribute { g {";
  CHECK_THAT(CompileForTest("deep.textproto", nested).messages, ContainsSubstring("too deep"));
}

}  // namespace
}  // namespace irtrace::ir
