#include "irtrace/ir/mlir/scope.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <latch>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/testing/matchers.h"
#include "irtrace/ir/mlir/rules.h"
#include "irtrace/ir/mlir/thread_pool.h"
#include "irtrace/trace/eval_stack.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using mlir::func::FuncOp;
using testing::ReportedNothing;
using testing::ReportedOnly;

using Body = std::function<mlir::LogicalResult(FuncOp)>;

class BodyPass : public mlir::PassWrapper<BodyPass, mlir::OperationPass<FuncOp>> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BodyPass)

  explicit BodyPass(Body body) : body_(std::move(body)) {}

  llvm::StringRef getArgument() const override { return "body"; }
  void runOnOperation() override {
    if (mlir::failed(body_(getOperation()))) signalPassFailure();
  }

 private:
  Body body_;
};

class InvalidatingPass
    : public mlir::PassWrapper<InvalidatingPass, mlir::OperationPass<mlir::ModuleOp>> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InvalidatingPass)

  void runOnOperation() override {
    getOperation().walk([](FuncOp function) { function.setSymVisibility("secret"); });
  }
};

mlir::OpPassManager& Nested(mlir::OpPassManager& passes, int depth) {
  mlir::OpPassManager* nested = &passes;
  for (int i = 0; i < depth; ++i) nested = &nested->nest<mlir::ModuleOp>();
  return *nested;
}

// Function i begins on line 4i + 1.
std::string Functions(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&text, "func.func @f", i, "(%x: i32) {\n  \"my.op\"(%x) : (i32) -> ()\n",
                    "  return\n}\n");
  }
  return text;
}

mlir::Operation& First(FuncOp function) { return function.front().front(); }

void Insert(FuncOp function, llvm::StringRef name, mlir::Location location) {
  mlir::OpBuilder(function.front().getTerminator()).create(mlir::OperationState(location, name));
}

class Compilation {
 public:
  explicit Compilation(const std::string& text, unsigned threads = 1, bool listings = true)
      : workers_(threads),
        diagnostics({.dump = {.enabled = false}, .snapshot = {.listings = listings}}) {
    context.loadDialect<mlir::func::FuncDialect>();
    context.allowUnregisteredDialects();
    if (threads > 1) context.setThreadPool(workers_);
    traces_.AddSource("in.mlir", text);
    const auto source = std::make_shared<llvm::SourceMgr>();
    source->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, "in.mlir"), {});
    module_ = scope_.Parse(source);
  }

  bool Run(const Body& body, int depth = 0) {
    REQUIRE(module_);
    mlir::PassManager passes(&context);
    Nested(passes, depth).addNestedPass<FuncOp>(std::make_unique<BodyPass>(body));
    scope_.Instrument(passes);
    return mlir::succeeded(passes.run(*module_));
  }

  // Runs a pass on each module `depth` levels down, which leaves every function in it invalid.
  bool Invalidate(int depth) {
    mlir::PassManager passes(&context);
    Nested(passes, depth).addPass(std::make_unique<InvalidatingPass>());
    scope_.Instrument(passes);
    return mlir::succeeded(passes.run(*module_));
  }

  std::vector<std::string> Messages() const {
    std::vector<std::string> messages;
    for (const auto& each : diagnostics.run().reports) messages.push_back(RenderText(*each));
    return messages;
  }

  Report report(size_t index) const { return *diagnostics.run().reports.at(index); }

 private:
  MlirThreadPool workers_;
  TraceManager traces_;

 public:
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  DiagnosticContext diagnostics;

 private:
  MlirScope scope_{context, traces_, diagnostics};
  mlir::OwningOpRef<mlir::ModuleOp> module_;
};

std::vector<std::string> GraphsOf(const Snapshot& snapshot) {
  std::vector<std::string> graphs;
  graphs.reserve(snapshot.graphs.size());
  for (const GraphActivation& graph : snapshot.graphs) {
    graphs.push_back(absl::StrCat(graph.name, ": ", graph.signature));
  }
  return graphs;
}

std::string MarkedLine(const Report& report) {
  for (const ListedLine& line : report.snapshot.graphs.at(0).lines) {
    if (line.failed) return line.text;
  }
  return "";
}

TEST_CASE("passes that fail on two workers at once each show their own frames") {
  Compilation compilation(Functions(2), 2);
  std::latch both_running(2);
  std::atomic<int> on_workers = 0;
  const std::thread::id main_thread = std::this_thread::get_id();
  CHECK_FALSE(compilation.Run([&](FuncOp function) {
    both_running.arrive_and_wait();
    if (std::this_thread::get_id() != main_thread) ++on_workers;
    return mlir::LogicalResult(First(function).emitOpError("is wrong"));
  }));
  CHECK(on_workers == 2);
  CHECK(InnermostFrame() == nullptr);

  REQUIRE(compilation.diagnostics.run().reports.size() == 2);
  for (const uint32_t i : {0, 1}) {
    const Report report = compilation.report(i);
    CHECK(report.rule->id == kMlirPassError.id);
    CHECK(GraphsOf(report.snapshot) ==
          std::vector<std::string>{"builtin.module: nested passes",
                                   absl::StrCat("@f", i, ": pass 'body'")});
    CHECK(PlacesOf(report).primary->begin == LineColumn{4 * i + 2, 3});
    CHECK(report.snapshot.node->op == "my.op");
    CHECK(report.snapshot.node->operands == std::vector<Argument>{{"", "i32"}});
  }
  CHECK_THAT(MarkedLine(compilation.report(0)), ContainsSubstring("\"my.op\""));
}

TEST_CASE("reports are the same for any number of threads") {
  constexpr StaticRule<0> kOwn({.id = "OWN001", .level = Level::kNote, .message = "own"});
  // Release 19 stops at a failure, so which other passes still run depends on scheduling.
  constexpr bool kMayFail = LLVM_VERSION_MAJOR >= 20;
  std::string text;
  for (int i = 0; i < 4; ++i) absl::StrAppend(&text, "module @m", i, " {\n", Functions(12), "}\n");
  const auto reports = [&](unsigned threads) {
    Compilation compilation(text, threads);
    const Body body = [&](FuncOp function) -> mlir::LogicalResult {
      Diagnostic(kOwn).Emit();
      First(function).emitWarning("doubtful");
      if (kMayFail && function.getName() == "f3") return mlir::failure();
      if (kMayFail && function.getName() == "f7") return First(function).emitError("wrong");
      First(function).setLoc(mlir::UnknownLoc::get(function.getContext()));
      return mlir::success();
    };
    CHECK(compilation.Run(body, 1) != kMayFail);
    std::vector<Report> all;
    for (const auto& report : compilation.diagnostics.run().reports) all.push_back(*report);
    return all;
  };
  const std::vector<Report> alone = reports(1);
  // Two from each function, two failures in each module, and one from the audit.
  REQUIRE(alone.size() == 2 * 48 + (kMayFail ? 2 * 4 : 0) + 1);
  CHECK(GraphsOf(alone[13].snapshot) == std::vector<std::string>{"builtin.module: nested passes",
                                                                 "@m1: nested passes",
                                                                 "@f1: pass 'body'"});
  for (int round = 0; round < 20; ++round) {
    const std::vector<Report> parallel = reports(8);
    REQUIRE(parallel.size() == alone.size());
    for (size_t i = 0; i < alone.size(); ++i) {
      if (parallel[i] == alone[i]) continue;
      FAIL("report " << i << " was\n"
                     << RenderText(alone[i]) << "and is\n"
                     << RenderText(parallel[i]));
    }
  }
}

TEST_CASE("errors from nested modules that are verified in parallel keep their order and frames") {
  std::string text = Functions(4);
  for (int level = 0; level < 3; ++level) {
    const std::string module = absl::StrCat("module {\n", text, "}\n");
    text = absl::StrCat(module, module, module);
  }
  const int depth = GENERATE(0, 1, 2);
  const auto messages = [&](unsigned threads) {
    Compilation compilation(text, threads, /*listings=*/false);
    CHECK_FALSE(compilation.Invalidate(depth));
    std::vector<uint32_t> lines;
    for (const auto& report : compilation.diagnostics.run().reports) {
      REQUIRE(report->rule->id == kMlirPassError.id);
      REQUIRE(report->snapshot.node->op == "func.func");
      lines.push_back(PlacesOf(*report).primary->begin.line);
    }
    REQUIRE(std::ranges::is_sorted(lines));
    return compilation.Messages();
  };
  const std::vector<std::string> alone = messages(1);
  // Before release 21 the verifier stops at an error, and its other threads a little later.
  constexpr bool kFindsAll = LLVM_VERSION_MAJOR >= 21;
  REQUIRE(alone.size() >= (kFindsAll ? 3 * 3 * 3 * 4 : 1));
  for (unsigned round = 0; round < 20; ++round) {
    const std::vector<std::string> parallel = messages(2 + round % 7);
    if (kFindsAll) REQUIRE(parallel.size() == alone.size());
    for (const std::string& message : alone) REQUIRE(std::ranges::count(parallel, message) == 1);
  }
}

TEST_CASE("notes keep their text and their places") {
  Compilation compilation(Functions(1));
  compilation.context.printOpOnDiagnostic(false);
  compilation.Run([](FuncOp function) {
    mlir::InFlightDiagnostic error = First(function).emitError("wrong");
    error.attachNote() << "here";
    error.attachNote(function.getLoc()) << "there";
    return mlir::failure();
  });
  const Report report = compilation.report(0);
  CHECK(report.message == "wrong");
  CHECK(report.notes == std::vector<Note>{{"here"}});
  REQUIRE(report.locations.size() == 1);
  CHECK(report.locations[0].label == "there");
  CHECK(report.locations[0].source.begin == LineColumn{1, 1});
}

TEST_CASE("of operations that share a location, the one that failed is marked") {
  Compilation compilation(R"(func.func @f() {
    "my.op"() {n = 1} : () -> () loc(unknown)
    "my.op"() {n = 2} : () -> () loc(unknown)
    "my.op"() {n = 3} : () -> () loc(unknown)
    return
  })");
  compilation.Run([](FuncOp function) -> mlir::LogicalResult {
    return First(function).getNextNode()->emitError("wrong");
  });
  CHECK_THAT(MarkedLine(compilation.report(0)), ContainsSubstring("n = 2"));
}

TEST_CASE("an operation that was erased after its error still has its place") {
  Compilation compilation(Functions(1));
  compilation.Run([](FuncOp function) {
    First(function).emitError("wrong");
    First(function).erase();
    return mlir::failure();
  });
  CHECK(PlacesOf(compilation.report(0)).primary->begin == LineColumn{2, 3});
  CHECK_THAT(MarkedLine(compilation.report(0)), ContainsSubstring("func.func"));
}

TEST_CASE("what a pass silences with its own handler stays silent") {
  Compilation compilation(Functions(1));
  CHECK(compilation.Run([](FuncOp function) {
    const mlir::ScopedDiagnosticHandler silence(function.getContext(),
                                                [](mlir::Diagnostic&) { return mlir::success(); });
    function.emitError("only a trial");
    return mlir::success();
  }));
  CHECK_THAT(compilation.diagnostics, ReportedNothing());
}

TEST_CASE("a pass that fails through Diagnostic is not called silent") {
  constexpr StaticRule<0> kOwn({.id = "OWN001", .message = "own"});
  Compilation compilation(Functions(1));
  compilation.Run([&](FuncOp) { return mlir::success(Diagnostic(kOwn).Fail().ok()); });
  CHECK_THAT(compilation.diagnostics, ReportedOnly({{kOwn}}));
}

TEST_CASE("the audit gives one warning for a pass") {
  Compilation compilation(Functions(10), 4);
  CHECK(compilation.Run([](FuncOp function) {
    Insert(function, "my.new", mlir::UnknownLoc::get(function.getContext()));
    return mlir::success();
  }));
  REQUIRE(compilation.diagnostics.run().reports.size() == 1);
  CHECK(compilation.report(0).rule->id == kLostLocation.id);
  CHECK_THAT(compilation.report(0).message,
             ContainsSubstring("pass 'body' left 10 nodes without an origin: my.new in @f0, "));
}

TEST_CASE("the audit does not blame a pass for what had no location before") {
  Compilation compilation("func.func @f() {\n\"my.op\"() : () -> () loc(unknown)\nreturn\n}");
  SECTION("cloned") {
    CHECK(compilation.Run([](FuncOp function) {
      Insert(function, "my.op", First(function).getLoc());
      return mlir::success();
    }));
  }
  SECTION("lowered") {
    CHECK(compilation.Run([](FuncOp function) {
      Insert(function, "my.low", First(function).getLoc());
      First(function).erase();
      return mlir::success();
    }));
  }
  CHECK_THAT(compilation.diagnostics, ReportedNothing());
}

}  // namespace
}  // namespace irtrace
