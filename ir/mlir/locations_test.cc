#include "irtrace/ir/mlir/locations.h"

#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "irtrace/trace/trace_guard.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Support/DebugStringHelper.h"

namespace irtrace {
namespace {

struct Fixture {
  mlir::Location Parse(const std::string& text) {
    const mlir::Attribute parsed = mlir::parseAttribute(text, &context);
    REQUIRE(parsed);
    return llvm::cast<mlir::LocationAttr>(parsed);
  }

  mlir::Location Line(unsigned line) {
    return mlir::FileLineColLoc::get(&context, "a.py", line, 1);
  }

  std::string Exported(DebugInfo info) { return mlir::debugString(locations.Export(info)); }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  TraceManager traces;
  MlirLocations locations{context, traces};
};

TEST_CASE_METHOD(Fixture, "a location comes back as it went in") {
  const std::string text =
      GENERATE(R"(loc(unknown))", R"(loc("a.py":3:4))", R"(loc("a.py":0:0))", R"(loc("relu"))",
               R"(loc("outer"("inner"("a.py":1:2))))",
               R"(loc(callsite("a.py":1:2 at callsite("b.py":3:4 at "c.py":5:6))))",
               R"(loc(callsite(callsite("a.py":1:2 at "b.py":3:4) at "c.py":5:6)))",
               R"(loc(callsite(callsite("a.py":1:2 at "a.py":3:4) at "a.py":3:4)))",
               R"(loc(callsite(unknown at "c.py":5:6)))",
               R"(loc("add"(callsite("f"("a.py":1:2) at "main"("a.py":9:2)))))",
               R"(loc(fused["a.py":1:2, "name", callsite("b.py":1:1 at "c.py":2:2)]))");
  CHECK(Exported(locations.Import(Parse(text))) == text);
}

#if LLVM_VERSION_MAJOR >= 20
TEST_CASE_METHOD(Fixture, "a range comes back as it went in") {
  const std::string text = GENERATE(R"(loc("a.py":3:4 to :9))", R"(loc("a.py":3:4 to 5:1))");
  CHECK(Exported(locations.Import(Parse(text))) == text);
}
#endif

TEST_CASE_METHOD(Fixture, "a buffer that is part of a file has that file's lines and columns") {
  locations.MapBuffer("part", traces.AddSource("whole.mlir"), {10, 5});
  CHECK(Exported(locations.Import(Parse(R"(loc("part":1:2))"))) == R"(loc("whole.mlir":10:6))");
  CHECK(Exported(locations.Import(Parse(R"(loc("part":2:2))"))) == R"(loc("whole.mlir":11:2))");
  CHECK(Exported(locations.Import(Parse(R"(loc("part":0:0))"))) == R"(loc("whole.mlir":0:0))");
}

TEST_CASE_METHOD(Fixture, "call sites become a stack, and names within them functions") {
  const DebugInfo info = locations.Import(
      Parse(R"(loc("add"(callsite(callsite("f"("a.py":1:2) at "a.py":5:2) at "g"("b.py":9:2)))))"));
  CHECK(Name(traces, info) == "add");
  const std::vector<CallFrame> frames = InlinedStack(traces, info).frames;
  REQUIRE(frames.size() == 3);
  CHECK(frames[0].function == "f");
  CHECK(frames[1].location.begin() == LineColumn{5, 2});
  CHECK(frames[2].function == "g");
  CHECK(traces.source(frames[2].location.file())->path() == "b.py");
}

TEST_CASE_METHOD(Fixture, "an opaque location gives its fallback") {
  CHECK(locations.Import(mlir::OpaqueLoc::get(this, Line(7))) == locations.Import(Line(7)));
  CHECK_FALSE(locations.Import(mlir::OpaqueLoc::get(this, &context)).known());
}

TEST_CASE_METHOD(Fixture, "open guards do not leak into a conversion") {
  const TraceGuard active(traces);
  const TraceGuard call(CallSite{locations.Import(Line(1)), "host"});
  CHECK(Exported(locations.Import(Line(2))) == R"(loc("a.py":2:1))");
}

TEST_CASE_METHOD(Fixture, "a chain of 100,000 calls needs no stack") {
  mlir::Location chain = Line(1);
  for (unsigned i = 2; i <= 100'000; ++i) {
    chain = i % 2 == 0 ? mlir::CallSiteLoc::get(chain, Line(i))
                       : mlir::CallSiteLoc::get(Line(i), chain);
  }
  const bool same = locations.Export(locations.Import(chain)) == chain;
  CHECK(same);
}

TEST_CASE_METHOD(Fixture, "sharing is kept, so 2^200 paths cost 200 steps") {
  mlir::Location doubled = Line(1);
  for (int i = 0; i < 200; ++i) doubled = mlir::CallSiteLoc::get(doubled, doubled);
  const DebugInfo info = locations.Import(doubled);
  const ProvenanceStep step = Inspect(traces, info);
  CHECK(step.parents == std::vector{step.caller});
  const bool same = locations.Export(info) == doubled;
  CHECK(same);
}

TEST_CASE_METHOD(Fixture, "provenance that guards recorded is exported") {
  const TraceGuard active(traces);
  const SourceId file = traces.AddSource("a.py");
  const DebugInfo body = locations.Import(Line(1));
  DebugInfo inlined;
  {
    const TraceGuard call(CallSite{locations.Import(Line(9)), "f"});
    inlined = Derive(kOptimize, Derive(kInline, body));
  }
  CHECK(Exported(Derive(kOptimize, body)) == R"(loc("a.py":1:1))");
  CHECK(Exported(inlined) == R"(loc(callsite("f"("a.py":1:1) at "a.py":9:1)))");
  CHECK(Exported(Relocate(inlined, Location(file, {4, 2}))) ==
        R"(loc(callsite("f"("a.py":4:2) at "a.py":9:1)))");
  CHECK(Exported(DebugInfo::FromBits(0xfffff)) == "loc(unknown)");
}

}  // namespace
}  // namespace irtrace
