// A report is never lost and is shown once, however the process or its objects end.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/diag.h"
#include "irtrace/diag/engine.h"
#include "irtrace/diag/html/render_html.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/diag/testing/sample_failure.h"
#include "irtrace/diag/throwing.h"
#include "irtrace/trace/crash_hooks.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/testing/isolation.h"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using testing::kMismatch;
using testing::kUnused;
using testing::NewFolder;
using testing::RunInChild;
using testing::TextOfFile;

size_t Occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

std::vector<fs::path> DumpsIn(const fs::path& folder) {
  std::vector<fs::path> dumps;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().filename() == "analyze_fail.ir") dumps.push_back(entry.path().parent_path());
  }
  return dumps;
}

// A host as the docs have it.
struct Host {
  explicit Host(const fs::path& folder)
      : sarif(folder / "log.sarif"), context({.dump = {.directory = folder}}) {
    context.AddSink(terminal);
    context.AddSink(sarif);
  }

  TextSink terminal;
  SarifSink sarif;
  DiagnosticContext context;
  DiagnosticScope current{context};
};

// A context that prints into a string, and writes no dump.
struct Printing {
  Printing() { context.AddSink(terminal); }

  std::string text;
  TextSink terminal{{}, [this](std::string_view piece) { text += piece; }};
  DiagnosticContext context{{.dump = {.enabled = false}}};
  DiagnosticScope current{context};
};

void EmitInTask(const ThreadContext& parent, uint64_t index) {
  const AdoptContext adopt(parent, index);
  Diagnostic(kMismatch, index, 99).Emit();
}

enum class End { kExit, kAbort, kSegfault, kUncaught };

[[noreturn]] void Die(End end) {
  if (end == End::kExit) std::exit(1);
  if (end == End::kSegfault) std::raise(SIGSEGV);
  if (end == End::kUncaught) std::terminate();
  std::abort();
}

TEST_CASE("an error is printed and dumped, however the process then ends") {
  const End end = GENERATE(End::kExit, End::kAbort, End::kSegfault, End::kUncaught);
  const bool waits = GENERATE(false, true);
  const bool hooked = GENERATE(false, true);
  CAPTURE(end, waits, hooked);
  const fs::path folder = NewFolder();
  const testing::Outcome outcome = RunInChild([&] {
    std::set_terminate(std::abort);
    if (hooked) InstallFatalSignalHook();
    const Host host(folder);
    if (!waits) Diagnostic(kMismatch, 1, 99).Emit();
    const ThreadContext parent = ThreadContext::Borrow();
    if (waits) EmitInTask(parent, 1);
    Die(end);
  });
  CAPTURE(outcome.output);
  CHECK(outcome.signal == (end == End::kExit ? 0 : (end == End::kSegfault ? SIGSEGV : SIGABRT)));
  CHECK(outcome.exit_code == (end == End::kExit ? 1 : 0));
  CHECK(Occurrences(outcome.output, "sizes 1 and 99 differ") == 1);
  CHECK(Occurrences(outcome.output, "full report: ") == 1);
  REQUIRE(DumpsIn(folder).size() == 1);
  CHECK_THAT(TextOfFile(DumpsIn(folder)[0] / "analyze_fail.sarif"), ContainsSubstring("1 and 99"));
  if (end == End::kExit || hooked || waits) {
    CHECK_THAT(TextOfFile(folder / "log.sarif"), ContainsSubstring("1 and 99"));
  }
}

TEST_CASE("a crash that leaves the sinks unusable still gives what waits, in one line each") {
  const testing::Outcome outcome = RunInChild([] {
    TextSink broken({}, [](std::string_view) { std::raise(SIGSEGV); });
    testing::Reporting reporting;
    reporting.context.AddSink(broken);
    const ThreadContext parent = ThreadContext::Borrow();
    Diagnostic(kMismatch, 1, 2).At(FrontendFrame("m.py", 3, "f")).Emit();
    std::abort();
  });
  CHECK(outcome.signal == SIGABRT);
  CHECK_THAT(outcome.output, ContainsSubstring("m.py:3: error[TST001]: sizes 1 and 2 differ\n"));
}

TEST_CASE("an exception that was reported and is never caught has been printed") {
  const testing::Outcome outcome = RunInChild([] {
    std::set_terminate(std::abort);
    const Host host(NewFolder());
    [&]() noexcept {
      CatchUnder(Diagnostic(kMismatch, 1, 2), [] { throw std::range_error("foreign"); });
    }();
  });
  CHECK(outcome.signal == SIGABRT);
  CHECK(Occurrences(outcome.output, "caused by: std::range_error: foreign") == 1);
}

TEST_CASE("an exception that FailOrThrow rethrows and nobody catches has been printed") {
  const testing::Outcome outcome = RunInChild([] {
    std::set_terminate(std::abort);
    const Host host(NewFolder());
    try {
      throw std::range_error("foreign");
    } catch (...) {
      [&]() noexcept { FailOrThrow(BlameCurrentException(Diagnostic(kMismatch, 1, 2))); }();
    }
  });
  CHECK(outcome.signal == SIGABRT);
  CHECK(Occurrences(outcome.output, "caused by: std::range_error: foreign") == 1);
  CHECK(Occurrences(outcome.output, "full report: ") == 1);
}

TEST_CASE_METHOD(Printing, "a report is printed as soon as nothing can come before it") {
  Diagnostic(kUnused, "before").Emit();
  CHECK_THAT(text, ContainsSubstring("before"));
  {
    const ThreadContext parent = ThreadContext::Borrow();
    EmitInTask(parent, 2);
    Diagnostic(kUnused, "meanwhile").Emit();
    EmitInTask(parent, 0);
    EmitInTask(parent, 1);
    CHECK(Occurrences(text, "differ") == 1);
    CHECK_THAT(text, ContainsSubstring("sizes 0 and") && !ContainsSubstring("meanwhile"));
  }
  CHECK(text.find("sizes 1 and") < text.find("sizes 2 and"));
  CHECK(text.find("sizes 2 and") < text.find("meanwhile"));
  CHECK_THAT(text, ContainsSubstring("meanwhile"));
}

TEST_CASE("tasks from before a context or its last flush do not hold it up") {
  const ThreadContext pool = ThreadContext::Capture();
  {
    const AdoptContext job(pool, 7);
    Printing in_task;
    Diagnostic(kUnused, "x").Emit();
    CHECK_FALSE(in_task.text.empty());
  }
  Printing host;
  const ThreadContext kept = ThreadContext::Capture();
  host.context.Flush();
  Diagnostic(kUnused, "x").Emit();
  CHECK_FALSE(host.text.empty());
}

TEST_CASE(
    "a terminal gets the same bytes for any number of threads, while the parent reports too") {
  const auto output_with = [](size_t threads) {
    Printing host;
    {
      const ThreadContext parent = ThreadContext::Borrow();
      std::atomic<int> next = 12;
      std::vector<std::thread> workers(threads);
      for (std::thread& worker : workers) {
        worker = std::thread([&] {
          for (int task = 0; (task = --next) >= 0;) {
            const AdoptContext adopt(parent, task);
            const ThreadContext nested = ThreadContext::Borrow();
            for (const int inner : {1, 0}) EmitInTask(nested, 2 * (task % 11) + inner);
          }
        });
      }
      Diagnostic(kUnused, "meanwhile").Emit();
      for (std::thread& worker : workers) worker.join();
    }
    host.context.Flush();
    return host.text;
  };
  const std::string serial = output_with(1);
  CHECK_THAT(serial, ContainsSubstring("... and 2 more errors"));
  for (int round = 0; round < 20; ++round) REQUIRE(output_with(4) == serial);
}

TEST_CASE_METHOD(Printing, "identical reports are shown once, with a count") {
  for (int i = 0; i < 8; ++i) Diagnostic(kMismatch, 1, 2).At(FrontendFrame("m.py", 3, "f")).Emit();
  Diagnostic(kMismatch, 1, 2).At(FrontendFrame("m.py", 4, "f")).Emit();
  context.Flush();
  CHECK(text == R"(error[TST001 size-mismatch]: sizes 1 and 2 differ
 --> m.py:3 in f

error[TST001 size-mismatch]: sizes 1 and 2 differ
 --> m.py:4 in f

... 8 times in all: error TST001 at m.py:3, sizes 1 and 2 differ
)");
  for (const std::string& output : {RenderListing(context.run()), RenderHtml(context.run())}) {
    CHECK(Occurrences(output, "m.py:3 in f") == 1);
    CHECK_THAT(output, ContainsSubstring("this was reported 8 times"));
  }
}

TEST_CASE("a failure that comes again in the next compilation is shown again") {
  std::string text;
  TextSink terminal({}, [&](std::string_view piece) { text += piece; });
  DiagnosticContext context({.dump = {.enabled = false}});
  context.AddSink(terminal);
  for (int cell = 0; cell < 30; ++cell) {
    const DiagnosticScope current(context);
    Diagnostic(kMismatch, 1, 2).Emit();
  }
  CHECK(Occurrences(text, "error[") == 30);
}

TEST_CASE("closing a SARIF log takes in what has not been flushed") {
  std::string log;
  SarifSink sarif([&](std::string_view piece) { log += piece; });
  testing::Reporting reporting;
  reporting.context.AddSink(sarif);
  const ThreadContext parent = ThreadContext::Borrow();
  EmitInTask(parent, 1);
  REQUIRE(sarif.Close().ok());
  CHECK(Occurrences(log, "sizes 1 and 99") == 1);
}

TEST_CASE("while an engine lives, an error with no context is printed, once") {
  const testing::Outcome outcome = RunInChild([] {
    Engine engine({.dump = {.enabled = false}});
    std::thread([] { Diagnostic(kMismatch, 1, 2).Emit(); }).join();
    std::fputs("still alive\n", stderr);
    TextSink terminal;
    engine.background().AddSink(terminal);
    Diagnostic(kMismatch, 3, 4).Emit();
  });
  CHECK(outcome.output ==
        "error[TST001 size-mismatch]: sizes 1 and 2 differ\nstill alive\n"
        "error[TST001 size-mismatch]: sizes 3 and 4 differ\n");
}

TEST_CASE_METHOD(Printing, "hiding or lowering an error does not make it a success") {
  SECTION("suppressed") { REQUIRE(context.Suppress("TST.*").ok()); }
  SECTION("a warning") { REQUIRE(context.SetLevel("TST.*", Level::kWarning).ok()); }
  SECTION("a record") { REQUIRE(context.SetLevel("TST.*", Level::kNone).ok()); }
  CHECK_FALSE(Diagnostic(kMismatch, 1, 2).WillBeError());
  CHECK_THAT(Diagnostic(kMismatch, 1, 2).Fail().ToString(), ContainsSubstring("sizes 1 and 2"));
  CHECK_FALSE(Diagnostic(kMismatch, 1, 2).SetLevel(Level::kNote).Fail().ok());
  CHECK(Diagnostic(kUnused, "x").Fail().ok());
  try {
    throw std::range_error("foreign");
  } catch (...) {
    CHECK_THROWS_AS(FailOrThrow(BlameCurrentException(Diagnostic(kMismatch, 1, 2))),
                    std::range_error);
  }
  const TrialScope trial;
  CHECK_FALSE(Diagnostic(kMismatch, 1, 2).Fail().ok());
  CHECK(trial.failed());
  CHECK(context.count(Level::kError) == 0);
}

TEST_CASE("sinks may be declared after their context") {
  const fs::path folder = NewFolder();
  struct Own final : Sink {
    void Write(const Run& run, const std::string& /*note*/) override {
      for (const auto& report : run.reports)
        std::fputs(Cat("own: ", report->message, "\n").c_str(), stderr);
    }
  };
  const testing::Outcome outcome = RunInChild([&] {
    DiagnosticContext context({.dump = {.directory = folder}});
    const DiagnosticScope current(context);
    {
      Own own;
      TextSink terminal;
      SarifSink sarif(folder / "log.sarif");
      for (Sink* sink : std::vector<Sink*>{&own, &terminal, &sarif}) context.AddSink(*sink);
      Diagnostic(kMismatch, 1, 2).Emit();
    }
    Diagnostic(kMismatch, 3, 4).Emit();
  });
  CAPTURE(outcome.output);
  CHECK(outcome.signal == 0);
  CHECK(Occurrences(outcome.output, "own: sizes 1 and 2") == 1);
  CHECK(Occurrences(outcome.output, "]: sizes 1 and 2") == 1);
  CHECK(Occurrences(outcome.output, "sizes 3 and 4") == 1);
  CHECK_THAT(TextOfFile(folder / "log.sarif"), ContainsSubstring("sizes 1 and 2"));
}

TEST_CASE("an object with a context and its scope can be replaced by the next") {
  std::unique_ptr<Printing> session;
  for (int i = 0; i < 3; ++i) {
    session = std::make_unique<Printing>();
    Diagnostic(kUnused, i).Emit();
    CHECK(session->text == Cat("warning[TST002 unused-input]: input ", i, " is never used\n"));
  }
  session.reset();
  CHECK(DiagnosticContext::Current() == nullptr);
}

TEST_CASE("a scope and a diagnostic may outlive their context") {
  const testing::Outcome outcome = RunInChild([] {
    auto context = std::make_unique<DiagnosticContext>();
    const DiagnosticScope current(*context);
    Diagnostic early(kMismatch, 1, 2);
    context.reset();
    early.Emit();
    Diagnostic(kMismatch, 3, 4).Emit();
  });
  CHECK(outcome.output ==
        "error[TST001 size-mismatch]: sizes 1 and 2 differ\n"
        "error[TST001 size-mismatch]: sizes 3 and 4 differ\n");
}

TEST_CASE("the child of a fork leaves its parent's messages, log and dump alone") {
  const fs::path folder = NewFolder();
  const testing::Outcome outcome = RunInChild([&] {
    auto host = std::make_unique<Host>(folder);
    for (int i = 0; i < 2; ++i) Diagnostic(kMismatch, 1, 2).Emit();
    const ThreadContext parent = ThreadContext::Borrow();
    EmitInTask(parent, 3);
    for (const bool unwinds : {true, false}) {
      if (const pid_t child = fork(); child != 0) {
        waitpid(child, nullptr, 0);
        continue;
      }
      Diagnostic(kMismatch, "child", unwinds).Emit();
      if (unwinds) host.reset();
      std::exit(0);
    }
    if (fs::exists(folder / "log.sarif")) std::fputs("closed too soon", stderr);
    host.reset();
  });
  CAPTURE(outcome.output);
  for (const char* once :
       {"]: sizes 1 and 2", "2 times in all", "sizes 3 and 99", "child and 0", "child and 1"}) {
    CHECK(Occurrences(outcome.output, once) == 1);
  }
  CHECK_THAT(outcome.output,
             !ContainsSubstring("closed too soon") && !ContainsSubstring("irtrace: "));
  CHECK_THAT(TextOfFile(folder / "log.sarif"),
             ContainsSubstring("3 and 99") && !ContainsSubstring("child"));
  CHECK(DumpsIn(folder).size() == 3);
  for (const fs::path& dump : DumpsIn(folder)) {
    const std::string listing = TextOfFile(dump / "analyze_fail.ir");
    CHECK((Occurrences(listing, "sizes child") > 0) != (Occurrences(listing, "sizes 1 and 2") > 0));
  }
}

TEST_CASE("the child of a fork can report, whatever another thread was holding") {
  // The other thread stops inside a sink, with the context's and the sink's locks held.
  std::atomic<bool> inside = false;
  std::atomic<bool> go_on = false;
  const pid_t parent = getpid();
  TextSink terminal({}, [&](std::string_view text) {
    if (getpid() != parent) std::fputs(std::string(text).c_str(), stdout);
    inside = true;
    while (getpid() == parent && !go_on) std::this_thread::yield();
  });
  Engine engine({.dump = {.enabled = false}});
  engine.background().AddSink(terminal);
  std::thread other([] { Diagnostic(kMismatch, 1, 2).Emit(); });
  while (!inside) std::this_thread::yield();
  const testing::Outcome outcome = RunInChild([] {
    alarm(20);
    Diagnostic(kMismatch, 3, 4).Emit();
  });
  go_on = true;
  other.join();
  CHECK(outcome.output == "error[TST001 size-mismatch]: sizes 3 and 4 differ\n");
}

TEST_CASE("each failure is in the dump that it names, and the work stays linear") {
  const fs::path folder = NewFolder();
  constexpr int kFailures = 2000;
  fs::path dump;
  size_t rewrites = 0;
  uintmax_t size = 0;
  {
    DiagnosticContext context({.dump = {.directory = folder}});
    const DiagnosticScope current(context);
    for (int i = 0; i < kFailures; ++i) {
      Diagnostic(kMismatch, i, "another").Fail().IgnoreError();
      if (i == 0) dump = DumpsIn(folder).at(0);
      if (i < 3 || i == kFailures - 1) {
        const char* file = i < 3 ? "analyze_fail.sarif" : "analyze_fail.ir";
        CHECK_THAT(TextOfFile(dump / file), ContainsSubstring(Cat("sizes ", i, " and")));
      }
      context.Flush();
      const uintmax_t now = fs::file_size(dump / "analyze_fail.pb");
      rewrites += now != std::exchange(size, now) ? 1 : 0;
    }
  }
  CHECK(rewrites < 110);
  CHECK(Occurrences(TextOfFile(DumpsIn(folder).at(0) / "analyze_fail.sarif"), "ruleId") ==
        kFailures);
}

TEST_CASE("a long-lived context keeps only so many reports, and each is in one of its dumps") {
  const fs::path folder = NewFolder();
  const bool flushes = GENERATE(true, false);
  {
    DiagnosticContext context({.dump = {.directory = folder}, .max_retained = 4});
    const DiagnosticScope current(context);
    for (int i = 0; i < 120; ++i) {
      const absl::Status status = Diagnostic(kMismatch, i, 0).SetPayload(i).Fail();
      if (flushes) context.Flush();
      REQUIRE(*context.Payload<int>(*context.Find(status)) == i);
      REQUIRE(context.run().reports.size() <= (flushes ? 6 : 50));
    }
    CHECK(context.count(Level::kError) == 120);
  }
  size_t results = 0;
  for (const fs::path& dump : DumpsIn(folder)) {
    results += Occurrences(TextOfFile(dump / "analyze_fail.sarif"), "ruleId");
  }
  CHECK(results == 120);
}

TEST_CASE("dumps are limited by their bytes, and not by their number") {
  const fs::path folder = NewFolder();
  const auto fail = [&] {
    DiagnosticContext context({.dump = {.directory = folder}});
    const DiagnosticScope current(context);
    return Diagnostic(kMismatch, 1, 2).Fail().ToString();
  };
  for (int i = 0; i < 40; ++i) fail();
  CHECK(DumpsIn(folder).size() == 40);
  {
    const testing::ScopedVariable budget("IRTRACE_DUMP_MAX_BYTES", "2k");
    CHECK_THAT(fail(), ContainsSubstring("no dump was written: this process has used up its 2048 "
                                         "bytes for dumps, which IRTRACE_DUMP_MAX_BYTES sets"));
  }
  const testing::ScopedVariable budget("IRTRACE_DUMP_MAX_BYTES", "plenty");
  CHECK_THAT(fail(), ContainsSubstring("full report: ") &&
                         ContainsSubstring("is 'plenty', and not a size"));
}

TEST_CASE("a dump's SARIF has more results than GitHub would take") {
  testing::Reporting reporting;
  Diagnostic(kUnused, "x").Emit();
  Run run = reporting.context.run();
  run.reports.resize(25'001, run.reports[0]);
  const fs::path folder = NewFolder();
  REQUIRE(WriteWholeSarif(folder / "all.sarif", run).ok());
  CHECK(Occurrences(TextOfFile(folder / "all.sarif"), "ruleId") == run.reports.size());
}

}  // namespace
}  // namespace irtrace
