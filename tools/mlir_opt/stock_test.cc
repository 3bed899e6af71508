// Holds our MlirOptMain to MLIR's own, of whichever release this is built against.

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/tools/mlir_opt/test_command.h"
#include "llvm/Config/llvm-config.h"

namespace irtrace::mlir_opt {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

constexpr const char* kValid = R"(func.func @f(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  %1 = arith.addi %x, %x : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}
)";
constexpr const char* kInvalid = "func.func @f() -> i32 {\n  return\n}\n";
constexpr const char* kExpected =
    "func.func @f() -> i32 {\n  // expected-error @below {{has 0 operands}}\n  return\n}\n";
constexpr const char* kResource = R"(module attributes {a.w = dense_resource<w> : tensor<1xi32>} {}
{-# dialect_resources: {builtin: {w: "0x0400000007000000"}}, external_resources: {x: {y: true}} #-}
)";
constexpr const char* kProbe = " -p 'builtin.module(func.func(probe))' ";

std::string Probed(std::string_view what, std::string_view name = "f") {
  return absl::StrCat("func.func @", name, "() attributes {probe = \"", what, "\"} { return }\n");
}

std::set<std::string> FlagsIn(const Outcome& help) {
  const RE2 pattern(R"(^ +(-[\w.-]+(?:\[?=<[^>]*>)?))");
  std::set<std::string> flags;
  for (const std::string_view line : absl::StrSplit(help.out, '\n')) {
    if (std::string flag; RE2::PartialMatch(line, pattern, &flag)) flags.insert(flag);
  }
  return flags;
}

std::vector<std::string> OnlyIn(const std::set<std::string>& a, const std::set<std::string>& b) {
  std::vector<std::string> rest;
  std::ranges::set_difference(a, b, std::back_inserter(rest));
  return rest;
}

TEST_CASE("we have every flag and pass of mlir-opt, and add only our own") {
  const std::set<std::string> stock = FlagsIn(Stock("--help-hidden"));
  const std::set<std::string> ours = FlagsIn(Ours("--help-hidden"));
  CHECK(stock.contains("--verify-roundtrip"));
  CHECK(stock.contains("--canonicalize"));
  CHECK(OnlyIn(stock, ours).empty());
  CHECK(OnlyIn(ours, stock) ==
        std::vector<std::string>{"--all-frames", "--debug-table=<FILE>", "--dump-dir=<DIR>",
                                 "--jobs=<N>", "--message-format=<irtrace|mlir>", "--no-audit",
                                 "--no-dump", "--path-map=<FROM=TO>", "--sarif=<FILE>",
                                 "--warnings-as-errors"});
}

struct Case {
  std::string arguments;
  std::string input;
  // What mlir-opt does, so that a case cannot pass by failing alike for another reason.
  int exit;
  std::string shows;
};

std::vector<Case> Cases() {
  const std::string parts = absl::StrCat(kValid, "// -----\n", kInvalid, "// -----\n", kValid);
  const std::string probe = WithProbe() + kProbe;
  const std::string chatty = Probed("warn", "a") + Probed("remark", "b") + Probed("complain", "c");
  const std::string irdl = Input(R"(irdl.dialect @d { irdl.type @t })", "d.irdl.mlir");
  const std::string reproducer = absl::StrCat(
      kValid,
      R"x({-# external_resources: {mlir_reproducer: {pipeline: "builtin.module(cse)"}} #-})x");
  return {
      {"--cse", kValid, 0, "muli %0, %0"},
      {"", kInvalid, 1, "error: 'func.return' op"},
      {"", "func.func @f(", 1, "error: expected"},
      {"-p 'builtin.module(no-such-pass)'", kValid, 1, "no-such-pass"},
      {"--verify-diagnostics", kExpected, 0, ""},
      {"--verify-diagnostics", kInvalid, 1, "unexpected error"},
      {"--verify-diagnostics", "// expected-error {{never}}\n", 1, "was not produced"},
      {"--verify-diagnostics --split-input-file", absl::StrCat(kExpected, "// -----\n", kValid), 0,
       "muli"},
      {probe + "--verify-diagnostics",
       "// expected-warning @below {{doubtful}}\n" + Probed("warn") + Probed("", "g"), 0, "@g"},
      {probe, chatty, 0, "error: wrong"},
      {probe, Probed("give up"), 1, ""},
      {probe, Probed("invalidate"), 1, "visibility"},
      {probe + "--verify-each=false", Probed("invalidate"), 0, "invalidate"},
      {probe + "--mlir-print-op-on-diagnostic=false", Probed("fail"), 1, "error: wrong"},
      {WithProbe(), "\"probe.any\"() : () -> ()", 0, "probe.any"},
      {"--allow-unregistered-dialect --verify-roundtrip", "\"a.b\"() : () -> ()", 0, "a.b"},
      {"--verify-roundtrip", kResource, 0, "0x0400000007000000"},
      {"--emit-bytecode", kResource, 0, "ML\xefR"},
      {"--emit-bytecode --emit-bytecode-version=1", kValid, 0, "ML\xefR\x03"},
      {"--emit-bytecode --elide-resource-data-from-bytecode", kResource, 0, "ML\xefR"},
      {"--no-implicit-module -p 'func.func(cse)'", kValid, 0, "muli %0, %0"},
      {"--no-implicit-module", "func.func @f() { call @f() : () -> () return }", 0, "call @f"},
      {"--no-implicit-module", kInvalid, 1, "has 0 operands"},
      {"--no-implicit-module", Probed("", "a") + Probed("", "b"), 1, "single top-level"},
      {"--run-reproducer", reproducer, 0, "muli %0, %0"},
      {"--cse --mlir-generate-reproducer=-", kValid, 0, "mlir_reproducer"},
      {"--cse --dump-pass-pipeline", kValid, 0, "Pass Manager with 1 passes"},
      {"--split-input-file --mlir-print-debuginfo", parts, 1, "within split at"},
      {"--split-input-file --output-split-marker='// cut'", parts, 1, "// cut"},
      {"--split-input-file", "\n// ----\n\n// -------\n", 1, "near miss"},
      {"--irdl-file=" + irdl, "func.func private @f(!d.t)", 0, "!d.t"},
      {"--show-dialects", "", 0, "tosa"},
      {"--cse --mlir-print-ir-after-all --mlir-print-op-generic", kValid, 0, "IR Dump After CSE"},
      {"--cse --mlir-pass-statistics", kValid, 0, "Pass statistics report"},
      {"--cse --mlir-debug-counter=pass-execution-skip=1", kValid, 0, "muli %0, %1"},
#if LLVM_VERSION_MAJOR >= 20
      {"--list-passes", "", 0, "--canonicalize"},
      {"--mlir-very-unsafe-disable-verifier-on-parsing", kInvalid, 0, "\"func.return\""},
      {probe + "--mlir-diagnostic-verbosity-level=warnings", chatty, 0, "doubtful"},
      {probe + "--mlir-diagnostic-verbosity-level=errors", chatty, 0, "wrong"},
#endif
#if LLVM_VERSION_MAJOR >= 21
      {"--verify-diagnostics=only-expected", kInvalid, 0, ""},
#endif
  };
}

TEST_CASE("each flag gives the same output and result, and in MLIR's format the same messages") {
  for (const Case& each : Cases()) {
    const std::string arguments = absl::StrCat(Input(each.input), " ", each.arguments);
    CAPTURE(arguments, each.input);
    const Outcome stock = Stock(arguments);
    CHECK(stock.exit == each.exit);
    CHECK_THAT(stock.out + stock.err, ContainsSubstring(each.shows));

    const Outcome alike = Ours(arguments, " --message-format=mlir");
    CHECK(alike.err == stock.err);
    for (const Outcome& ours : {alike, Ours(arguments, " --no-dump")}) {
      CHECK(ours.out == stock.out);
      CHECK(std::min(ours.exit, 1) == stock.exit);
    }
  }
}

TEST_CASE("--mlir-timing has the same rows") {
  const auto rows = [](Outcome outcome) {
    RE2::GlobalReplace(&outcome.err, R"([-\d.%() ]+)", " ");
    return outcome.err;
  };
  const std::string arguments = Input(kValid) + " --cse --mlir-timing --mlir-disable-threading";
  CHECK_THAT(rows(Ours(arguments)), ContainsSubstring("Parser"));
  CHECK(rows(Ours(arguments)) == rows(Stock(arguments)));
}

TEST_CASE("--verify-roundtrip refuses what cannot be read back") {
  const std::string arguments = Input("func.func private @f(!probe.garbled)") + WithProbe();
  CHECK(Ours(arguments).exit == 0);
  CHECK(Stock(arguments, "--verify-roundtrip").exit == 1);
  const Outcome ours = Ours(arguments, "--verify-roundtrip --no-dump");
  CHECK(ours.exit == 1);
  CHECK_THAT(ours.err, ContainsSubstring("cannot be read back from its text") &&
                           ContainsSubstring("expected 'garbled'"));
}

TEST_CASE("-o replaces any file, even the input, but only on success") {
  const std::string input = Input(kValid);
  const std::string output = Input("from an earlier run", "output");
  CHECK(Ours(Input(kInvalid, "invalid.mlir"), " --no-dump -o ", output).exit == 1);
  CHECK(Read(output) == "from an earlier run");
  const std::string result = Stock(input, " --cse").out;
  for (const std::string& path : {output, input}) {
    CHECK(Ours(input, " --cse -o ", path).exit == 0);
    CHECK(Read(path) == result);
  }
}

TEST_CASE("a test's errors leave no dump, unless it names a folder") {
  const fs::path folder = testing::NewFolder();
  const testing::ScopedVariable dumps("IRTRACE_DUMP_DIR", folder.c_str());
  CHECK(Ours(Input(kExpected), " --verify-diagnostics --dump-dir ", folder.string()).exit == 0);
  {
    const testing::ScopedVariable format("IRTRACE_MESSAGE_FORMAT", "mlir");
    const std::string input = Input(kInvalid);
    CHECK(Ours(input, " --sarif ", Temporary("log")).err == Stock(input).err);
    CHECK_THAT(Read(Temporary("log")), ContainsSubstring("has 0 operands"));
    CHECK_THAT(Ours(input, " --message-format=irtrace --no-dump").err, StartsWith("error[MLR002"));
    CHECK(fs::is_empty(folder));
    CHECK(Ours(input, " --dump-dir ", folder.string()).exit == 1);
  }
  CHECK_FALSE(fs::is_empty(folder));
}

TEST_CASE("a part's errors have the lines of the file, and mlir-opt's columns") {
  const auto [text, place] = GENERATE(table<std::string, std::string>({
      {"\n// -------\n", "2:1"},
      {"\n// ----------- more\n\n// -----\n  oops\n", "5:3"},
      {"\n// ----\n// -----\n\n oops\n", "5:2"},
      {"// -----\n\n// -----\n   oops\n", "4:4"},
  }));
  const std::string input = Input(text);
  CHECK_THAT(Ours(input, " --split-input-file --no-dump").err,
             ContainsSubstring(absl::StrCat("--> ", input, ":", place, "\n")));
  CHECK_THAT(Stock(input, " --split-input-file").err,
             ContainsSubstring(absl::StrCat(place.substr(place.find(':')), ": error")));
}

#if LLVM_VERSION_MAJOR >= 20
TEST_CASE("the verbosity level holds for our messages too") {
  const Outcome ours = Ours(Input(Probed("warn", "a") + Probed("remark", "b")), WithProbe(), kProbe,
                            "--mlir-diagnostic-verbosity-level=warnings");
  CHECK_THAT(ours.err, ContainsSubstring("doubtful") && !ContainsSubstring("noted"));
}
#endif

}  // namespace
}  // namespace irtrace::mlir_opt
