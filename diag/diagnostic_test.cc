#include "irtrace/diag/diagnostic.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/diag.h"
#include "irtrace/diag/markdown.h"
#include "irtrace/diag/testing/sample_failure.h"
#include "irtrace/diag/throwing.h"
#include "irtrace/trace/testing/isolation.h"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::kMismatch;
using testing::kUnused;
using testing::Reporting;

TEST_CASE("arguments fill placeholders in the order in which they first appear") {
  const Rule rule{.id = "R1", .name = "sets", .message = "{{{a}}} is not {b}, but {a}"};
  CHECK(Diagnostic(rule, 1, "two").message() == "{1} is not two, but 1");
  CHECK_THAT(Diagnostic(rule, 1).message(),
             ContainsSubstring("rule R1 (sets) takes 2 arguments, but was given 1"));
  CHECK(Diagnostic(kMismatch, 1, 2).SetMessage("mine").message() == "mine");
}

TEST_CASE("rules are declared statically or listed at run time, and found by id or name") {
  RuleSet rules = {&kMismatch};
  {
    const std::string id = "DYN001";
    const auto listed = RuleSet::FromList(std::array{Rule{id, "late", Level::kNote, "m"}});
    REQUIRE(listed.ok());
    rules.Add(*listed);
  }
  CHECK(rules.Find("size-mismatch") == &kMismatch);
  CHECK(rules.Find("tst001") == &kMismatch);
  CHECK(rules.Find("late")->id == "DYN001");
  CHECK(rules.Find("TST") == nullptr);

  const auto error = [](const std::vector<Rule>& list) {
    return std::string(RuleSet::FromList(list).status().message());
  };
  CHECK(error({{"A", "x"}, {"B", "x"}}) == "rule B (x) has the id or name of an earlier rule");
  CHECK(error({{"", "x"}}) == "rule x has no id");
  CHECK(error({{"A", "x", Level::kError, "{a"}}) ==
        "rule A (x) has an unmatched brace in its message");
}

TEST_CASE("a failure reads from the user's own line outwards, after the IR is gone") {
  CHECK(RenderText(*testing::SampleRun().reports[0]) ==
        R"(error[TST001 size-mismatch]: sizes 14 and 15 differ
 --> model.py:4 in forward, module up2 (Up)
  |
4 |         both = torch.cat([low, skip], dim=1)
  |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  both = Concat(low: f32[1,4,14,14], skip: f32[1,4,15,15])
  call stack, outermost first:
    #0 model.py:11:13 in forward   b = self.up2(c, b)
    ... 1 library frame
    #2 model.py:4 in forward       both = torch.cat([low, skip], dim=1)
  graphs, outermost first:
    #0 main(x: f32[1,4,30,30]) at model.py:8
    #1 up(c: f32[1,4,7,7], skip: f32[1,4,15,15]) at model.py:2
  how axis 2 came to differ:
    x 30 -> MaxPool 15 -> skip
    x 30 -> MaxPool 15 -> MaxPool 7 -> ConvTranspose 14 -> low
  note: an odd size is rounded down here
    model.py:10 in forward: c = self.pool(b)
  help: the model was exported for x = [1,4,32,32]
)");
}

TEST_CASE("library frames and colour are there on request") {
  const Run run = testing::SampleRun();
  CHECK_THAT(RenderText(*run.reports[0], {.all_frames = true}),
             ContainsSubstring("#1 torch/nn/module.py:1750 in _call_impl"));
  CHECK(RenderText(*run.reports[0], {.color = true}).starts_with("\x1b[1;31merror[TST001"));
}

TEST_CASE("colour needs a terminal, and yields to NO_COLOR") {
  const testing::ScopedVariable term("TERM", "xterm");
  const testing::ScopedVariable unset("NO_COLOR", nullptr);
  CHECK_FALSE(WantsColor(-1));
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0) SKIP("this sandbox has no terminals");
  CHECK(WantsColor(terminal));
  const testing::ScopedVariable no_color("NO_COLOR", "1");
  CHECK_FALSE(WantsColor(terminal));
  close(terminal);
}

TEST_CASE("no field of a report can steer a terminal or form HTML in Markdown") {
  for (const auto& report : testing::AwkwardRun(testing::NewFolder()).reports) {
    const std::string text = RenderText(*report, {.all_frames = true});
    CHECK(text.find_first_of("\x1b\r\a\xFF") == std::string::npos);
    CHECK_THAT(RenderLogAsMarkdown(*report), !ContainsSubstring("<int>"));
  }
  CHECK(EscapeMarkdown("# a[i](2) <b>\n- *x*") == "\\# a\\[i\\](2) \\<b\\>  \n\\- \\*x\\*");
  CHECK(MarkdownBlock("```\n").starts_with("``````text\n"));
}

TEST_CASE_METHOD(Reporting, "a report says when a module is a guess and when a file has changed") {
  SourceFrame frame = FrontendFrame("m.py", 3, "f", "y = old(x)");
  frame.excerpt.source = TextSource::kChanged;
  Diagnostic(kUnused, "x").At(frame).SetInferredModule("enc.fc", "weight enc.fc.bias").Emit();
  CHECK(RenderText(Last()) == R"(warning[TST002 unused-input]: input x is never used
 --> m.py:3 in f, module enc.fc (inferred from weight enc.fc.bias)
  |
3 | y = old(x)
  | ^^^^^^^^^^
  note: m.py has changed since it was traced; this is the line as it was then
)");
}

TEST_CASE_METHOD(Reporting, "a diagnostic at a fused node lists the origins") {
  TraceManager traces;
  const TraceGuard active(traces);
  const SourceId file = traces.AddSource("m.py", "y = conv(x)\nz = relu(y)\n");
  const auto at = [&](uint32_t line) { return Relocate(Stamp(), Location(file, {line})); };
  Diagnostic(kUnused, "x").At(Fuse(at(1), at(2))).Emit();
  CHECK(RenderText(Last()).ends_with(
      "  fused from:\n    m.py:1: y = conv(x)\n    m.py:2: z = relu(y)\n"));
}

TEST_CASE_METHOD(Reporting, "the log keeps what the verbosity asks for, and computes no more") {
  int calls = 0;
  const auto costly = [&] { return ++calls; };
  Diagnostic diagnostic(kUnused, "x");
  diagnostic.Log(Verbosity::kDebug, "dropped ", costly);
  {
    const Diagnostic::Section outer(diagnostic, Verbosity::kInfo, "Overloads");
    const Diagnostic::Section hidden(diagnostic, Verbosity::kDebug, costly);
    const Diagnostic::Section inner(diagnostic, Verbosity::kWarning, "add");
    diagnostic.Log(Verbosity::kError, "kept ", costly);
  }
  {
    const Diagnostic::Section next(diagnostic, Verbosity::kInfo, "Result");
  }
  diagnostic.Emit();
  CHECK(RenderLogAsMarkdown(Last()) ==
        "## Additional Message\n\n## Overloads\n\n### add\n\nkept 1\n\n## Result\n");
  CHECK(RenderText(Last()).ends_with(
      "  log:\n    Overloads:\n      add:\n        kept 1\n    Result:\n"));
  CHECK(calls == 1);
}

TEST_CASE("IRTRACE_VERBOSITY overrides the verbosity, and only it has lines echoed") {
  const auto output_with = [](const char* value) {
    return testing::RunInChild([&] {
             const testing::ScopedVariable variable("IRTRACE_VERBOSITY", value);
             const Reporting reporting;
             Diagnostic(kUnused, "x")
                 .Log(Verbosity::kDebug, "fine")
                 .Log(Verbosity::kError, "bad")
                 .Emit();
           })
        .output;
  };
  CHECK(output_with(nullptr).empty());
  CHECK_THAT(output_with("debug"), ContainsSubstring("TST002: fine"));
  CHECK_THAT(output_with("ERROR"), ContainsSubstring("TST002: bad") && !ContainsSubstring("fine"));
}

TEST_CASE_METHOD(Reporting, "a frontend's stack gives the location, and a call is a step") {
  const SourceFrame top = FrontendFrame("m.py", 2, "f", "return x + y");
  Diagnostic(kUnused, "x")
      .AddStack("Python stack", {FrontendFrame("run.py", 9, "<module>", "f(a)"), top})
      .AddCall("f", top, {{"x", "f32[2]"}})
      .AddTag("shapes")
      .AddTag("shapes")
      .Emit();
  CHECK(*PlacesOf(Last()).primary == top);
  CHECK(Last().tags == std::vector<std::string>{"shapes"});
  CHECK(RenderText(Last()).ends_with(R"(  Python stack, outermost first:
    #0 run.py:9 in <module>   f(a)
    #1 m.py:2 in f            return x + y
  steps:
    1. call to f at m.py:2, x = f32[2]
)"));
}

TEST_CASE_METHOD(Reporting, "a lazy stack is resolved once, and not before it is shown") {
  int resolved = 0;
  const auto resolve = [&] {
    ++resolved;
    return Stack::Frames{{FrontendFrame("a.cc", 1, "main")}};
  };
  Diagnostic(kUnused, "x")
      .At(FrontendFrame("m.py", 1, "f"))
      .AddStack(Stack::Lazy("late", resolve))
      .Emit();
  CHECK(resolved == 0);
  CHECK(PlacesOf(Last()).related.at(0).source.file == "a.cc");
  CHECK_THAT(RenderText(Last()), ContainsSubstring("#0 a.cc:1 in main"));
  CHECK(resolved == 1);
}

TEST_CASE_METHOD(Reporting, "Fail gives the original cause, else a status that finds its report") {
  const absl::Status cause = absl::NotFoundError("no kernel");
  CHECK(Diagnostic(kMismatch, 1, 2).SetCause(cause).Fail() == cause);
  CHECK(Last().causes == std::vector<Cause>{{"NOT_FOUND", "no kernel"}});
  CHECK(Diagnostic(kUnused, "x").SetCause(cause).Fail().ok());

  const NodeFrame frame("infer", {});
  const absl::Status inner = Diagnostic(kMismatch, 3, 4).Fail();
  CHECK(inner.message() == RenderText(Last()));
  CHECK(context.Find(inner).get() == &Last());
  CHECK(context.Find(cause) == nullptr);

  CHECK(Diagnostic(kMismatch, 5, 6).SetCause(inner).Fail() == inner);
  CHECK(Last().causes == std::vector<Cause>{{"TST001", "sizes 3 and 4 differ"}});
  CHECK(Last().stacks.at(0).frames().at(0).label == "infer");
}

TEST_CASE_METHOD(Reporting, "an exception is recorded with its causes and stack, then rethrown") {
  const auto foreign = [] {
    try {
      WithFrame(NodeFrame("infer", {}), [] { throw std::out_of_range("axis 9"); });
    } catch (...) {
      std::throw_with_nested(std::runtime_error("in Concat"));
    }
  };
  try {
    foreign();
  } catch (...) {
    Diagnostic failure(kMismatch, 1, 2);
    CHECK_THROWS_WITH(FailOrThrow(BlameCurrentException(failure)), "in Concat");
  }
  CHECK(Last().causes ==
        std::vector<Cause>{{"std::runtime_error", "in Concat"}, {"std::out_of_range", "axis 9"}});
  CHECK(Last().snapshot.frames.at(0).label == "infer");
}

TEST_CASE_METHOD(Reporting, "without a cause, the exception carries the diagnostic") {
  Diagnostic warning(kUnused, "x");
  CHECK_NOTHROW(FailOrThrow(warning));
  absl::Status carried;
  try {
    Diagnostic error(kMismatch, 1, 2);
    FailOrThrow(error);
  } catch (const DiagnosticError& error) {
    carried = error.status();
  }
  CHECK(context.Find(carried).get() == &Last());
}

TEST_CASE("with no context, a message is printed unless the status carries it") {
  const testing::Outcome outcome = testing::RunInChild([] {
    Diagnostic(kUnused, "x").Emit();
    Diagnostic(kUnused, "y").SetLevel(Level::kNone).Emit();
    Diagnostic(kMismatch, 1, 2).Fail().IgnoreError();
    Diagnostic(kMismatch, 3, 4).SetCause(absl::AbortedError("why")).Fail().IgnoreError();
  });
  CHECK(outcome.output ==
        "warning[TST002 unused-input]: input x is never used\n"
        "error[TST001 size-mismatch]: sizes 3 and 4 differ\n  caused by: ABORTED: why\n");
}

}  // namespace
}  // namespace irtrace
