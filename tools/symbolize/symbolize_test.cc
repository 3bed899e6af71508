#include "irtrace/tools/symbolize/symbolize.h"

#include <cstdlib>
#include <sstream>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/tools/symbolize/mentions.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/table_builder.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

constexpr std::string_view kSource = "y = self.up(x)\nz = a + b\n";

constexpr std::string_view kCall = R"(Handle 1, node 2:
Module hierarchy: Net.Call
Traceback (most recent call last):
  File "/build/model.py", line 1, in main
)";

constexpr std::string_view kAnnotation = R"(    Handle 2, node /up/Add:
    Module hierarchy: Net.up(Up)::forward.Add
    Traceback (most recent call last):
      File "/build/model.py", line 1, in main
      File "/build/model.py", line 2, in forward
)";

struct Tool {
  Tool() {
    TraceManager traces;
    const TraceGuard active(traces);
    const SourceId file = traces.AddSource("/build/model.py", std::string(kSource));
    const TraceGuard root(ModuleScope{"", "Net"});
    const TraceGuard first("main", Location(file, {1, 5}, {1, 15}));
    TableBuilder table(traces);
    const DebugInfo call = Stamp("2");
    table.Add({call, "Call"});
    const TraceGuard inlined(CallSite{call, "forward", {"up", "Up"}});
    const TraceGuard second(Location(file, {2, 5}, {2, 10}));
    table.Add({Stamp("/up/Add"), "Add"});
    table.Add({Derive(kOptimize, {}), "Odd\x1b[2J\xFF", "77"});
    REQUIRE(WriteFile(path, table.Serialize()).ok());
  }

  int Run(SymbolizeOptions options, const std::string& input = "") {
    options.table = path;
    std::istringstream in(input);
    std::ostringstream out_stream;
    std::ostringstream err_stream;
    const int code =
        RunSymbolize(options, DebugTable::Open(path).value(), {}, in, out_stream, err_stream);
    out = out_stream.str();
    err = err_stream.str();
    return code;
  }

  const std::string folder = std::getenv("TEST_TMPDIR");
  const std::string path = folder + "/model.table";
  std::string out;
  std::string err;
};

TEST_CASE_METHOD(Tool, "handles and names") {
  CHECK(Run({.queries = {"1"}}) == 0);
  CHECK(out == kCall);
  CHECK(Run({.names = {"2"}}) == 0);
  CHECK(out == kCall);
  CHECK(Run({.queries = {"2", "/up/Add", "77"}}) == 0);
  CHECK_THAT(out, StartsWith("Handle 2,") && ContainsSubstring("\n\nHandle 2,") &&
                      ContainsSubstring("\n\nHandle 3,") && ContainsSubstring("Odd\\x1b[2J"));
  CHECK(Run({.queries = {"2,9,1"}, .top_type = "M", .title = "ONNX"}) == 1);
  CHECK_THAT(out, StartsWith("Handles 2, 9, 1,") && ContainsSubstring("top(M)") &&
                      ContainsSubstring("Traceback of ONNX") &&
                      ContainsSubstring("handle(s): 9, was not found."));
  CHECK(Run({.queries = {"7", "no\x1b"}}) == 1);
  CHECK(out == "Debug info for handle(s): 7, was not found.\n");
  CHECK(err == "error: no node is named no\\x1b\n");
}

TEST_CASE_METHOD(Tool, "places and modules") {
  CHECK(Run({.at = {"model.py:2"}}) == 0);
  CHECK_THAT(out, StartsWith("Handle 2,") && ContainsSubstring("Handle 3,"));
  const std::string by_line = out;
  CHECK(Run({.modules = {"up"}}) == 0);
  CHECK(out == by_line);
  CHECK(Run({.at = {"model.py"}}) == 0);
  CHECK_THAT(out, StartsWith("Handle 1,"));
  CHECK(Run({.at = {"model.py:3"}}) == 1);
  CHECK(err == "error: no handle comes from model.py:3\n");
  for (const char* bad : {"model.py:", "model.py:0", "model.py:x", ":3", ""}) {
    CHECK(Run({.at = {bad}}) == 2);
  }
}

TEST_CASE_METHOD(Tool, "source comes from disk only if it is the same") {
  const SymbolizeOptions options{.queries = {"2"}, .path_map = {{"/build", folder}}};
  REQUIRE(WriteFile(folder + "/model.py", kSource).ok());
  CHECK(Run(options) == 0);
  CHECK_THAT(out, ContainsSubstring("z = a + b\n    ~~~~~ <--- HERE\n"));
  REQUIRE(WriteFile(folder + "/model.py", "y = self.up(x)\nz = a - b\n").ok());
  CHECK(Run(options) == 0);
  CHECK_THAT(out, !ContainsSubstring("z = "));
}

TEST_CASE_METHOD(Tool, "JSON") {
  CHECK(Run({.queries = {"1", "none"}, .json = true}) == 1);
  CHECK(
      out ==
      R"({"query":"1","matches":[{"handles":[1],"operations":[{"handle":1,"op":"Call","name":"2"}],)"
      R"("stacks":[{"module_hierarchy":"Net.Call","frames":[{"file":"/build/model.py",)"
      R"("line":1,"column":5,"end_line":1,"end_column":15,"function":"main",)"
      R"("modules":[{"instance":"","type":"Net"}]}]}]}]})"
      "\n"
      R"({"query":"none","matches":[]})"
      "\n");
  CHECK(Run({.json = true}, "noise\nhandle 3\n") == 0);
  CHECK_THAT(
      out, StartsWith(R"({"query":"3")") &&
               ContainsSubstring(R"("Odd\u001b[2J\ufffd","name":"77","derived_by":["optimize"])"));
}

TEST_CASE_METHOD(Tool, "the filter adds to a log and takes nothing away") {
  const std::string loading = "FAIL : Node (/up/Add) Op (Add) [ShapeInferenceError] bad\r\n";
  const std::string running = "\xFF while running Add node. Name:'/up/Add' Status Message: 'x'";
  const std::string other = "Node (gone) Op (Add), file handle 1, handle 9\n\nlast";
  CHECK(Run({}, loading + running) == 0);
  CHECK(out == loading + std::string(kAnnotation) + running + "\n" + std::string(kAnnotation));
  CHECK(Run({}, other) == 0);
  CHECK(out == other);
}

TEST_CASE("mentions") {
  using Mentions = std::vector<Mention>;
  CHECK(FindMentions("Node (f(x)) Op (Add) Name:'f(x)' Name:\\'b\\' Name:''") ==
        Mentions{{"f(x)", Mention::Kind::kNode}, {"b", Mention::Kind::kNode}});
  CHECK(FindMentions("Debug info for handle(s): 7, 8, was not found. debug_handle=3") ==
        Mentions{{"7, 8"}, {"3"}});
  CHECK(FindMentions("handler 3, mishandle 4, handle 0x10, Node () Op (Add)").empty());
  CHECK(ParseHandles("18446744073709551616").empty());
}

TEST_CASE("each form of onnxruntime and TensorRT names its nodes") {
  const auto names = [](std::string_view line) {
    std::string text;
    for (const Mention& mention : FindMentions(line))
      text += (mention.kind == Mention::Kind::kValue ? "value <" : "<") +
              std::string(mention.text) + ">";
    return text;
  };
  CHECK(names("while running Gemm node. Name:'fused /d/it's/Gemm' Status Message: no") ==
        "<fused /d/it's/Gemm>");
  CHECK(names("of operator (Gather) in node (f(x)) is invalid.") == "<f(x)>");
  CHECK(names("(tensor(float16) and tensor(float) in node (node_add).") == "<node_add>");
  CHECK(names("Could not find an implementation for Erf(13) node with name 'n0'") == "<n0>");
  CHECK(names(R"(In Node, ("node_gelu", Gelu, "", -1) : ("x": tensor(float),))") == "<node_gelu>");
  CHECK(names("(op_type:Add, node name: /a/Add): [ShapeInferenceError] no") == "</a/Add>");
  CHECK(names("Bad node spec for node. Name: /a/Pad OpType: Pad") == "</a/Pad>");
  CHECK(names("Error: Duplicate definition of name (linear_1).") == "value <linear_1>");

  CHECK(names("[6] Invalid Node - /a/Pad") == "</a/Pad>");
  CHECK(names("In node 3 with name: /a/Conv and operator: Conv (importConv): no") == "</a/Conv>");
  CHECK(names(R"(While parsing node number 3 [Relu -> "/a/Relu_output_0"]:)") ==
        "value </a/Relu_output_0>");
  CHECK(names("Error Code 4: Miscellaneous (IShuffleLayer Reshape_9: reshape changes volume)") ==
        "<Reshape_9>");
  CHECK(names("Error Code 4: Internal Error (/a/Conv: number of kernel weights is off)") ==
        "</a/Conv>");
  CHECK(names("[TRT] [E] Conv_1 + Relu_2: count of 4 weights in kernel") == "<Conv_1><Relu_2>");
  CHECK(names("(Error while computing output extent of node /a/Concat_1.)") == "</a/Concat_1>");
  CHECK(
      names("(Could not find any implementation for node /a.0/Conv + PWN(/a/Sigmoid, /a/Mul).)") ==
      "</a.0/Conv></a/Sigmoid></a/Mul>");
  CHECK(names("any implementation for node {ForeignNode[/a/Cast.../b/Add]}.)") ==
        "</a/Cast></b/Add>");
  CHECK(names("Metadata: [ONNX Layer: /a/Conv]\x1e[ONNX Layer: /a/Relu]") == "</a/Conv></a/Relu>");
}

TEST_CASE_METHOD(Tool, "a failed write exits with 2") {
  std::istringstream in("text\n");
  std::ostream closed(nullptr);
  std::ostringstream message;
  CHECK(RunSymbolize({.table = path}, DebugTable::Open(path).value(), {}, in, closed, message) ==
        2);
  CHECK(message.str() == "error: cannot write the output\n");
}

}  // namespace
}  // namespace irtrace
