#include "irtrace/diag/context.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/diag.h"
#include "irtrace/diag/engine.h"
#include "irtrace/diag/testing/matchers.h"
#include "irtrace/diag/testing/sample_failure.h"
#include "irtrace/diag/throwing.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::kMismatch;
using testing::kUnused;
using testing::Reported;
using testing::ReportedAll;
using testing::ReportedNothing;
using testing::ReportedOnly;
using testing::Reporting;

// Each call of Write as one line of messages.
struct Recorder : Sink {
  void Write(const Run& run, const std::string& /*dump_note*/) override {
    Append(text, run.category, "[");
    for (const auto& report : run.reports) Append(text, report->message, ";");
    text += "]";
  }

  std::string text;
};

void Say(const std::string& message) { Diagnostic(kUnused, "").SetMessage(message).Emit(); }

TEST_CASE_METHOD(Reporting, "matchers tell what was reported from what was not") {
  CHECK_THAT(context, ReportedNothing());
  Diagnostic(kMismatch, 1, 2).Emit();
  Diagnostic(kUnused, "x").Emit();
  CHECK_THAT(context, Reported(kUnused, Level::kWarning));
  CHECK_THAT(context, !Reported(kUnused, Level::kError));
  CHECK_THAT(context, ReportedAll({{kMismatch}}));
  CHECK_THAT(context, !ReportedAll({{kMismatch}, {kLostLocation}}));
  CHECK_THAT(context, ReportedOnly({{kMismatch}, {kUnused}}));
  CHECK_THAT(context, !ReportedOnly({{kMismatch}}));
  CHECK_THAT(context, !ReportedNothing());
  CHECK(ReportedOnly({{kMismatch}}).describe() == "reported error TST001 and nothing else");
  CHECK(Catch::StringMaker<DiagnosticContext>::convert(context) ==
        "a context with\n"
        "  error[TST001 size-mismatch]: sizes 1 and 2 differ\n"
        "  warning[TST002 unused-input]: input x is never used\n");
}

TEST_CASE_METHOD(Reporting, "the last pattern that matches a whole id or name sets the level") {
  REQUIRE(context.Suppress("TST.*").ok());
  REQUIRE(context.SetLevel("size-.*", Level::kNote).ok());
  REQUIRE(context.SetLevel("unused", Level::kError).ok());
  Diagnostic(kMismatch, 1, 2).Emit();
  Diagnostic(kUnused, "x").Emit();
  CHECK_THAT(context, ReportedOnly({{kMismatch, Level::kNote}}));
  CHECK(context.count(Level::kNote) == 1);
  CHECK(std::string(context.Suppress("(").message()).starts_with("'(' is not a valid pattern"));
}

TEST_CASE("warnings can be errors") {
  DiagnosticContext context({.warnings_as_errors = true, .dump = {.enabled = false}});
  const DiagnosticScope current(context);
  CHECK(std::string(Diagnostic(kUnused, "x").Fail().message()).starts_with("error[TST002"));
  CHECK(Diagnostic(kUnused, "x").SetLevel(Level::kNote).Fail().ok());
}

TEST_CASE("a payload comes back by its type, and a context can insist on one") {
  DiagnosticContext context({.payload_type = PayloadTypeOf<int>(), .dump = {.enabled = false}});
  const DiagnosticScope current(context);
  const absl::Status first = Diagnostic(kMismatch, 1, 2).SetPayload(7).Fail();
  const absl::Status same_text = Diagnostic(kMismatch, 1, 2).SetPayload(8).Fail();
  CHECK(*context.Payload<int>(*context.Find(first)) == 7);
  CHECK(*context.Payload<int>(*context.Find(same_text)) == 8);
  CHECK(context.Payload<float>(*context.Find(first)) == nullptr);
  CHECK_THAT(context, ReportedOnly({{kMismatch}}));

  Diagnostic(kUnused, "x").SetPayload(1.5F).Emit();
  CHECK_THAT(context, ReportedAll({{kUnused}, {kWrongPayload}}));
}

TEST_CASE("every sink gets each report once, and an empty run once") {
  Recorder early;
  Recorder late;
  {
    Reporting reporting;
    reporting.context.AddSink(early);
    reporting.context.Flush();
    reporting.context.Flush();
    reporting.context.AddSink(late);
    Say("a");
    reporting.context.Flush();
    reporting.context.RemoveSink(early);
    Say("b");
  }
  CHECK(early.text == "[][a;]");
  CHECK(late.text == "[a;][b;]");
}

TEST_CASE_METHOD(Reporting, "a flood of warnings is counted, and does not hide the error") {
  std::string text;
  TextSink sink({}, [&](std::string_view piece) { text += piece; });
  for (int i = 0; i < 50; ++i) Diagnostic(kUnused, i).Emit();
  Diagnostic(kMismatch, 1, 2).Emit();
  sink.Write(context.run(), "");
  CHECK(
      text.ends_with("input 19 is never used\n\nerror[TST001 size-mismatch]: sizes 1 and 2 "
                     "differ\n\n... and 30 more warnings\n"));
}

TEST_CASE("concurrent failures are all reported, in the same bytes for any number of threads") {
  constexpr size_t kTasks = 16;
  const auto output_with = [](size_t threads) {
    Reporting reporting;
    const NodeFrame parent("schedule", {});
    Say("before");
    const ThreadContext borrowed = ThreadContext::Borrow();
    std::vector<std::string> statuses(kTasks);
    std::atomic<int> next = kTasks;
    std::vector<std::jthread> workers(threads);
    for (std::jthread& worker : workers) {
      worker = std::jthread([&] {
        for (int task = 0; (task = --next) >= 0;) {
          const AdoptContext adopt(borrowed, task);
          const NodeFrame own("infer", {});
          statuses[task] = Diagnostic(kMismatch, task / 2, 99).Fail().ToString();
        }
      });
    }
    workers.clear();
    Say("after");
    std::string text;
    TextSink({}, [&](std::string_view piece) { text += piece; }).Write(reporting.context.run(), "");
    CHECK(reporting.context.count(Level::kError) == kTasks);
    for (const std::string& status : statuses) text += status;
    return text;
  };
  const std::string serial = output_with(1);
  CHECK(output_with(4) == serial);
  CHECK(serial.find("before") < serial.find("sizes 0 and"));
  CHECK(serial.find("sizes 0 and") < serial.find("sizes 7 and"));
  CHECK(serial.find("sizes 7 and") < serial.find("after"));
  CHECK_THAT(serial, ContainsSubstring("#0 schedule\n    #1 infer\n"));
}

struct FailingHost final : EvalHost {
  void Describe(const EvalFrame& /*frame*/, FrameDescription& out) const override {
    ++calls;
    out.name = Diagnostic(kMismatch, 8, 9).Fail().ok() ? "fine" : "failed";
  }

  mutable int calls = 0;
};

TEST_CASE_METHOD(Reporting, "a host that fails while it describes does not bury the failure") {
  const FailingHost host;
  const NodeFrame frame("infer", {}, &host);
  CHECK_FALSE(Diagnostic(kMismatch, 1, 2).Fail().ok());
  CHECK(context.count(Level::kError) == 1);
  CHECK(Last().message == "sizes 1 and 2 differ");
  CHECK(Last().snapshot.node->name == "failed");
}

TEST_CASE_METHOD(Reporting, "a trial drops its failures, its workers' too, and takes no snapshot") {
  const FailingHost host;
  const NodeFrame frame("infer", {}, &host);
  {
    const TrialScope trial;
    Say("dropped");
    CHECK_FALSE(trial.failed());
    absl::Status status;
    std::thread([&status, borrowed = ThreadContext::Borrow()] {
      const AdoptContext adopt(borrowed, 0);
      status = Diagnostic(kMismatch, 1, 2).Fail();
    }).join();
    CHECK(status.message() == "error[TST001 size-mismatch]: sizes 1 and 2 differ");
    CHECK(trial.failed());
  }
  CHECK_FALSE(TrialScope::Open());
  CHECK(host.calls == 0);
  CHECK_THAT(context, ReportedNothing());
}

TEST_CASE("in-flight diagnostics form a stack on their own thread") {
  CHECK(InFlight::Innermost().status().message() == "no diagnostic is in flight on this thread");
  Diagnostic outer(kMismatch, 1, 2);
  Diagnostic inner(kUnused, "x");
  auto entered = std::make_unique<InFlight>(outer);
  const InFlight nested(inner);
  CHECK(*InFlight::Innermost() == &inner);
  CHECK(*InFlight::Innermost(kMismatch) == &outer);

  entered.reset();
  CHECK(InFlight::Innermost(kMismatch).status().message() ==
        "no diagnostic of rule TST001 is in flight on this thread, only TST002");
  const AdoptContext task(ThreadContext::Borrow(), 0);
  CHECK_FALSE(InFlight::Innermost().ok());
}

TEST_CASE_METHOD(Reporting, "a call under a diagnostic gives one result for one failure") {
  const absl::Status cause = absl::NotFoundError("no kernel");
  const auto under = [](auto call) { return RunUnder(Diagnostic(kUnused, "x"), call); };
  SECTION("a quiet success leaves nothing") {
    CHECK(*under([] { return absl::StatusOr<int>(4); }) == 4);
    CHECK_THAT(context, ReportedNothing());
  }
  SECTION("a success that logged is a record, whatever level its rule was given") {
    REQUIRE(context.SetLevel(".*", Level::kError).ok());
    CHECK(under([] {
            (*InFlight::Innermost())->Log(Verbosity::kInfo, "chose overload 2");
            return absl::OkStatus();
          }).ok());
    CHECK_THAT(context, ReportedOnly({{kUnused, Level::kNone}}));
  }
  SECTION("a failure passes through nested calls unchanged") {
    CHECK(under([&] { return under([&] { return absl::Status(cause); }); }) == cause);
    CHECK(context.count(Level::kError) == 1);
    CHECK(Last().causes.at(0).message == "no kernel");
  }
  SECTION("a failure that was reported is not reported again") {
    CHECK_FALSE(under([] { return Diagnostic(kMismatch, 1, 2).Fail(); }).ok());
    CHECK_THAT(context, ReportedOnly({{kMismatch}}));
  }
  SECTION("an exception goes on its way") {
    const auto inner = [] {
      CatchUnder(Diagnostic(kMismatch, 1, 2), [] { throw std::range_error("r"); });
    };
    CHECK_THROWS_AS(CatchUnder(Diagnostic(kUnused, "x"), inner), std::range_error);
    CHECK_THAT(context, ReportedOnly({{kMismatch}}));
  }
  SECTION("a call that may throw may also return a failure") {
    CHECK(CatchUnder(Diagnostic(kUnused, "x"), [] { return 4; }) == 4);
    CHECK(CatchUnder(Diagnostic(kMismatch, 1, 2), [&] { return absl::Status(cause); }) == cause);
    CHECK_THAT(context, ReportedOnly({{kMismatch}}));
  }
}

TEST_CASE("an engine has a run for each context, and one for what is raised outside them") {
  auto engine = std::make_unique<Engine>(ContextOptions{.dump = {.enabled = false}});
  for (const char* name : {"encoder", "encoder"}) {
    const DiagnosticScope current(engine->NewContext(name));
    Say("inside");
  }
  std::thread([] { Say("outside"); }).join();
  Recorder recorder;
  engine->WriteTo(recorder);
  CHECK(recorder.text == "encoder-1[inside;]encoder-2[inside;]background[outside;]");
  engine->Clear();
  CHECK(engine->runs().empty());

  Engine younger;
  CHECK(DiagnosticContext::Current() == &engine->background());
  engine.reset();
  CHECK(DiagnosticContext::Current() == &younger.background());
}

}  // namespace
}  // namespace irtrace
