#include "irtrace/ir/testing/hard_models.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"

namespace irtrace::ir {
namespace {

// `pattern` for each index below `count`, which "$0" stands for. "$1" is the index after it.
std::string Repeat(size_t count, std::string_view pattern) {
  std::string text;
  for (size_t i = 0; i < count; ++i) absl::SubstituteAndAppend(&text, pattern, i, i + 1);
  return text;
}

std::string Main(std::string_view nodes, std::string_view more_inputs = "") {
  return absl::StrCat(R"(<ir_version: 10, opset_import: ["": 20, "l": 1]>)", "\nmain (",
                      more_inputs, "float[2,3] v0, bool c) => (float[] y) {\n", nodes, "\n}\n");
}

std::string Function(std::string_view name, std::string_view nodes) {
  return absl::StrCat(R"(<domain: "l", opset_import: ["": 20, "l": 1]> )", name, " (x) => (y) {\n",
                      nodes, "\n}\n");
}

// Nodes from v0 to v<size>, and then `last`, in which "$0" stands for the size.
std::string Chain(size_t size, std::string_view link, std::string_view last) {
  return Main(Repeat(size, link) + absl::Substitute(last, size));
}

constexpr std::array kModels = std::to_array<HardModel>({
    {"a chain of 100,000 nodes",
     [](size_t size) { return Chain(size, "v$1 = Relu(v$0)\n", "y = MatMul(v$0, v0)"); }, 100'000,
     "needs equal inner sizes"},
    {"100,000 nodes in reverse order",
     [](size_t size) {
       return Main(absl::StrCat("y = Relu(w0)\n", Repeat(size, "w$0 = Relu(w$1)\n"), "w", size,
                                " = Relu(v0)"));
     },
     100'000, "ONX002", true},
    {"a cycle of 100,000 nodes",
     [](size_t size) {
       return Main(
           absl::StrCat(Repeat(size, "w$1 = Relu(w$0)\n"), "w0 = Relu(w", size, ")\ny = Relu(w0)"));
     },
     100'000, "is computed from its own result"},
    {"a node with 100,000 inputs",
     [](size_t size) {
       return Main(absl::StrCat("y = Concat<axis = 0>(", Repeat(size, "a$0, "), "v0)"),
                   Repeat(size, "float[$1,4] a$0, "));
     },
     100'000, "axis 1 is 4 and 3"},
    {"a node with 100,000 outputs",
     [](size_t size) {
       return Main(
           absl::StrCat(Repeat(size, "a$0, "), "y = Split<num_outputs = ", size + 1, ">(x)"),
           absl::StrCat("float[", size + 1, "] x, "));
     },
     100'000},
    {"10,000 errors", [](size_t size) { return Main(BadAxes(size, "v0")); }, 10'000,
     "cannot use axis 10"},
    {"10,000 errors, 300 calls deep",
     [](size_t size) { return CallChain(300, "y = NEXT(x)", BadAxes(size, "x")); }, 10'000,
     "cannot use axis 10"},
    {"10,000 functions",
     [](size_t size) {
       return Chain(size, "v$1 = l.f$0(v$0)\n", "y = Relu(v$0)") +
              Repeat(size, Function("f$0", "y = Relu(x)"));
     },
     10'000},
    {"a chain of 10,000 calls",
     [](size_t size) { return CallChain(size, "y = NEXT(x)", "y = Relu(x)"); }, 10'000,
     "calls nest more than 400 deep"},
    {"10,000 If nodes",
     [](size_t size) {
       return Chain(size,
                    "v$1 = If(c) <then_branch = t () => (float[] a) { a = Relu(v$0) }, "
                    "else_branch = e () => (float[] b) { b = Neg(v$0) }>\n",
                    "y = Relu(v$0)");
     },
     10'000},
    {"a function with 10,000 attributes",
     [](size_t size) {
       return absl::StrCat(
           Main(absl::StrCat("y = l.f<", Repeat(size, "a$0 = 0.5, "), "last = 1>(v0)")),
           R"(<domain: "l", opset_import: ["": 20]> f <)", Repeat(size, "a$0, "),
           "last> (v0) => (y) {\n", Repeat(size, "v$1 = LeakyRelu<alpha: float = @a$0>(v$0)\n"),
           "y = Relu(v", size, ")\n}\n");
     },
     10'000},
    {"60 levels that each call twice",
     [](size_t size) { return CallChain(size, "t = NEXT(x)\ny = NEXT(t)", "y = Relu(x)"); }, 60},
    {"100,000 large constants",
     [](size_t size) {
       return Main(
           absl::StrCat("one = Constant<value_int = 1>()\nend = Constant<value_int = 4097>()\n"
                        "k0 = Range(one, end, one)\n",
                        Repeat(size, "k$1 = Add(k$0, one)\n"), "y = Relu(v0)"));
     },
     100'000},
});

}  // namespace

std::span<const HardModel> HardModels() { return kModels; }

std::string BadAxes(size_t count, std::string_view operand) {
  return Repeat(count, absl::StrCat("e$0 = Softmax<axis = $10>(", operand, ")\n")) +
         absl::StrCat("y = Relu(", operand, ")");
}

std::string CallChain(size_t levels, std::string_view body, std::string_view last_body) {
  return Main("y = l.f0(v0)") +
         Repeat(levels, Function("f$0", absl::StrReplaceAll(body, {{"NEXT", "l.f$1"}}))) +
         Function(absl::StrCat("f", levels), last_body);
}

}  // namespace irtrace::ir
