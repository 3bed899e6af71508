#include "irtrace/diag/dump.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/diag.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/diag/testing/sample_failure.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/testing/isolation.h"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using testing::NewFolder;
using testing::ScopedVariable;
using testing::TextOfFile;

constexpr char kHeadline[] = "error[TST001 size-mismatch]: sizes 14 and 15 differ\n";

// The message of one failed compilation.
std::string Compile(DumpOptions dump, std::string name = "model") {
  DiagnosticContext context({.name = std::move(name), .dump = std::move(dump)});
  const DiagnosticScope current(context);
  return std::string(testing::FailInSampleModel().message());
}

// The file that the message's last line points to.
fs::path ListingIn(const std::string& message) {
  constexpr std::string_view kLead = "  full report: ";
  CAPTURE(message);
  REQUIRE(message.find(kLead) != std::string::npos);
  const std::string rest = message.substr(message.find(kLead) + kLead.size());
  return rest.substr(0, rest.find('\n'));
}

std::vector<std::string> NamesIn(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> AllFiles() {
  return {"analyze_fail.html", "analyze_fail.ir", "analyze_fail.pb", "analyze_fail.sarif"};
}

void Print(const std::string& text) { std::fputs(text.c_str(), stdout); }

TEST_CASE("a dump is four files for their owner, and its listing is the host's with comments") {
  const fs::path folder = NewFolder();
  const ScopedVariable rank("RANK", "3");
  const std::string message = Compile({.directory = folder}, "../my model");
  const fs::path dump = ListingIn(message).parent_path();
  CHECK(dump.string().starts_with((folder / "rank_3/___my_model-").string()));
  CHECK(fs::status(dump).permissions() == fs::perms::owner_all);
  REQUIRE(NamesIn(dump) == AllFiles());
  for (const std::string& name : AllFiles()) {
    CHECK(fs::status(dump / name).permissions() ==
          (fs::perms::owner_read | fs::perms::owner_write));
  }
  const absl::StatusOr<Run> stored = ParseRun(TextOfFile(dump / "analyze_fail.pb"));
  REQUIRE(stored.ok());
  CHECK(message.starts_with(RenderText(*stored->reports.at(0))));

  const std::string listing = TextOfFile(dump / "analyze_fail.ir");
  CHECK(listing.starts_with(Cat("; ", kHeadline)));
  CHECK(listing.substr(listing.find("\n\n")) == R"(

; graph 0 of the stack: main(x: f32[1,4,30,30])
graph main(x: f32[1,4,30,30]) {
  ; model.py:9 in forward: b = self.pool(x)
  b: f32[1,4,15,15] = MaxPool(x)
  ; model.py:10 in forward: c = self.pool(b)
  c: f32[1,4,7,7] = MaxPool(b)
  ; model.py:11:13 in forward, module up2: b = self.up2(c, b)
  ; ------> #1
  y = up(c, b)
}

; graph 1 of the stack: up(c: f32[1,4,7,7], skip: f32[1,4,15,15])
graph up(c: f32[1,4,7,7], skip: f32[1,4,15,15]) {
  ; model.py:3 in forward: low = self.grow(c)
  low: f32[1,4,14,14] = ConvTranspose(c)
  ; model.py:4 in forward: both = torch.cat([low, skip], dim=1)
  ; ------> #2 FAILED: error[TST001 size-mismatch]: sizes 14 and 15 differ
  both = Concat(low, skip)
}
; 1 node of this graph left out

; 2 graphs shown, 0 frames left out
)");
}

TEST_CASE("one compilation has one dump, which is on disk at once and later brought up to date") {
  const fs::path folder = NewFolder();
  DiagnosticContext context({.dump = {.directory = folder}});
  const DiagnosticScope current(context);
  Diagnostic(testing::kUnused, "x").Emit();
  context.Flush();
  CHECK(NamesIn(folder).empty());

  const fs::path listing = ListingIn(std::string(testing::FailInSampleModel().message()));
  CHECK_THAT(TextOfFile(listing), ContainsSubstring("sizes 14 and 15"));
  CHECK(ListingIn(std::string(Diagnostic(testing::kMismatch, 1, 2).Fail().message())) == listing);
  context.Flush();
  CHECK_THAT(TextOfFile(listing), ContainsSubstring("sizes 1 and 2"));
  CHECK(NamesIn(listing.parent_path().parent_path()).size() == 1);
}

TEST_CASE("the folder is the option, else a variable, else a private one") {
  const fs::path folder = NewFolder();
  const auto base = [](const std::string& option) {
    return ListingIn(Compile({.directory = option})).parent_path().parent_path().parent_path();
  };
  const fs::path own = folder / Cat("irtrace-", geteuid());
  const ScopedVariable temporary("TMPDIR", folder.c_str());
  const ScopedVariable no_outputs("TEST_UNDECLARED_OUTPUTS_DIR", nullptr);
  const ScopedVariable no_choice("IRTRACE_DUMP_DIR", nullptr);
  SECTION("in order") {
    CHECK(base("") == own);
    CHECK(fs::status(own).permissions() == fs::perms::owner_all);
    const ScopedVariable outputs("TEST_UNDECLARED_OUTPUTS_DIR", (folder / "outputs").c_str());
    CHECK(base("") == folder / "outputs");
    const ScopedVariable choice("IRTRACE_DUMP_DIR", (folder / "choice").c_str());
    CHECK(base("") == folder / "choice");
    CHECK(base(folder / "option") == folder / "option");
  }
  SECTION("a link in place of the private folder is not followed") {
    const fs::path elsewhere = NewFolder();
    fs::create_directory_symlink(elsewhere, own);
    CHECK(fs::status(base("")).permissions() == fs::perms::owner_all);
    CHECK(NamesIn(elsewhere).empty());
  }
  SECTION("a folder of that name that others can enter is not used") {
    fs::create_directory(own);
    fs::permissions(own, fs::perms::all);
    CHECK(base("") != own);
  }
}

TEST_CASE("the rank comes from the first launcher's variable that holds a number") {
  const ScopedVariable junk("RANK", "../x");
  const ScopedVariable slurm("SLURM_PROCID", "12");
  CHECK(ProcessRank() == 12);
  const ScopedVariable mpi("OMPI_COMM_WORLD_RANK", "5");
  CHECK(ProcessRank() == 5);
}

TEST_CASE("many processes dump into one folder, and none replaces another's") {
  const fs::path folder = NewFolder();
  const fs::path earlier = ListingIn(Compile({.directory = folder}));
  std::ofstream(earlier) << "mine";
  std::vector<testing::ChildProcess> children;
  children.reserve(8);
  for (int i = 0; i < 8; ++i) children.emplace_back([&] { Print(Compile({.directory = folder})); });
  for (const testing::ChildProcess& child : children) {
    CHECK(NamesIn(ListingIn(child.Wait().output).parent_path()) == AllFiles());
  }
  CHECK(NamesIn(earlier.parent_path().parent_path()).size() == 9);
  CHECK(TextOfFile(earlier) == "mine");
}

TEST_CASE("a dump that is off, over the cap or unwritable never hides the failure") {
  const fs::path folder = NewFolder();
  const std::string plain = Compile({.enabled = false, .directory = folder});
  CHECK(plain.starts_with(kHeadline));
  CHECK(NamesIn(folder).empty());

  // However many dumps the tests before this one made, there has been one after this line.
  Compile({.directory = folder});
  CHECK(Compile({.directory = folder, .max_per_process = 1}) ==
        plain + "  no dump was written: this process has reached its limit of 1 dump\n");

  // Permissions would not stop a test that runs as root.
  const ScopedVariable rank("RANK", "0");
  std::ofstream(folder / "file") << "in the way";
  CHECK(Compile({.directory = folder / "file"}) == Cat(plain, "  no dump was written: cannot make ",
                                                       folder.string(),
                                                       "/file/rank_0: Not a directory\n"));
}

TEST_CASE("a full disk costs one line, and leaves no half-written file") {
  const fs::path folder = NewFolder();
  const testing::Outcome outcome = testing::RunInChild([&] {
    const rlimit limit{100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    Print(Compile({.directory = folder}));
  });
  CHECK(outcome.signal == 0);
  CHECK(outcome.output.starts_with(Compile({.enabled = false}) + "  the dump is incomplete: "));
  CHECK(outcome.output.ends_with("analyze_fail.ir: File too large\n"));
  for (const auto& entry : fs::recursive_directory_iterator(folder)) CHECK(entry.is_directory());
}

TEST_CASE("a flush prints the message before it writes the dump, and the dump's place after") {
  const fs::path folder = NewFolder();
  std::vector<std::pair<std::string, bool>> printed;
  TextSink terminal(
      {}, [&](std::string_view text) { printed.emplace_back(text, !fs::is_empty(folder)); });
  DiagnosticContext context({.dump = {.directory = folder}});
  context.AddSink(terminal);
  const DiagnosticScope current(context);
  Diagnostic(kUnreadableInput, "no such file").Emit();
  context.Flush();
  REQUIRE(printed.size() == 2);
  CHECK_THAT(printed[0].first, ContainsSubstring("no such file"));
  CHECK(!printed[0].second);
  CHECK(NamesIn(ListingIn(printed[1].first).parent_path()) == AllFiles());
}

TEST_CASE("the stacks can be dumped to a given path though nothing has failed") {
  const fs::path path = NewFolder() / "now.ir";
  const GraphFrame graph("lower", {});
  REQUIRE(DumpEvalStacks(path).ok());
  CHECK(TextOfFile(path).starts_with("// graph stack, outermost first:\n//   #0 lower()\n"));
  CHECK_THAT(std::string(DumpEvalStacks(path / "x").message()), ContainsSubstring("cannot write"));
}

TEST_CASE("a file appears only when it is committed") {
  const fs::path folder = NewFolder();
  REQUIRE(WriteFile(folder / "log", "old").ok());
  fs::create_symlink("log", folder / "link");
  AtomicFile(folder / "log").Append("abandoned");
  AtomicFile file(folder / "link");
  file.Append("new");
  CHECK(FileBytes::Open(folder / "log")->view() == "old");
  REQUIRE(file.Commit().ok());
  CHECK(TextOfFile(folder / "log") == "new");
  CHECK(NamesIn(folder) == std::vector<std::string>{"link", "log"});
}

TEST_CASE("standard output is added to, even where it leads to a regular file") {
  const fs::path path = NewFolder() / "out";
  testing::RunInChild([&] {
    if (std::freopen(path.c_str(), "a", stdout) == nullptr) return;
    Print("before ");
    std::fflush(stdout);
    WriteFile("/dev/stdout", "log").IgnoreError();
    Print(" after");
  });
  CHECK(TextOfFile(path) == "before log after");
}

}  // namespace
}  // namespace irtrace
