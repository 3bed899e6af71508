// Managers, guards, frames and contexts that end in an awkward order.

#include <algorithm>
#include <array>
#include <coroutine>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

std::string Here() {
  const TraceManager* traces = TraceManager::Current();
  return traces != nullptr ? RenderPlace(UserFrame(*traces, Stamp())) : "no manager";
}

struct Session {
  explicit Session(const std::string& path) : file(traces.AddSource(path)) {}

  TraceManager traces;
  TraceGuard active{traces};
  SourceId file;
  SourcePhase phase;
  TraceGuard at{Location(file, {1})};
  NodeFrame frame{"infer", Stamp()};
};

TEST_CASE("a session can be replaced by the next") {
  std::unique_ptr<Session> session;
  for (const std::string path : {"a.py", "b.py", "c.py"}) {
    session = std::make_unique<Session>(path);
    CHECK(Here() == path + ":1");
    CHECK(RenderStacks(TakeSnapshot()) == "call stack, outermost first:\n  #0 " + path + ":1\n");
  }
  session.reset();
  CHECK(Here() == "no manager");
  CHECK(InnermostFrame() == nullptr);
  CHECK_FALSE(SourcePhase::Open());
}

TEST_CASE("a second guard of one manager keeps it current when the first ends") {
  TraceManager traces;
  auto first = std::make_unique<TraceGuard>(traces);
  auto second = std::make_unique<TraceGuard>(traces);
  const TraceGuard at(Location(traces.AddSource("m.py"), {3}));
  first.reset();
  CHECK(Here() == "m.py:3");
  second.reset();
  CHECK(Here() == "no manager");
}

TEST_CASE("a manager may end before its guard, its frames and a context that names it") {
  auto traces = std::make_unique<TraceManager>();
  const TraceGuard active(*traces);
  const TraceGuard far_apart(Location(traces->AddSource("m.py"), {1}, {100'000}));
  const NodeFrame frame("infer", Stamp());
  const ThreadContext context = ThreadContext::Borrow();
  traces.reset();
  CHECK(Here() == "no manager");
  CHECK_FALSE(Stamp("x").known());
  const AdoptContext adopt(context, 0);
  CHECK(RenderStacks(TakeSnapshot()) == "call stack, outermost first:\n  #0 infer\n");
}

TEST_CASE("in any order of ending, the innermost open guards count, and nothing is left over") {
  std::mt19937 random(14);
  std::array<TraceManager, 3> managers;
  for (int round = 0; round < 300; ++round) {
    struct Open {
      std::unique_ptr<TraceGuard> guard;
      TraceManager* manager;
    };
    std::vector<Open> open;
    for (int step = 0; step < 30 || !open.empty(); ++step) {
      TraceManager* current = TraceManager::Current();
      if (const unsigned choice = random() % 5; step < 30 && choice == 0) {
        TraceManager& manager = managers[random() % managers.size()];
        open.push_back({std::make_unique<TraceGuard>(manager), &manager});
      } else if (step < 30 && choice < 3 && current != nullptr) {
        const uint32_t line = step + 1;
        open.push_back(
            {std::make_unique<TraceGuard>(Location(current->AddSource("m.py"), {line}))});
        REQUIRE(Here() == "m.py:" + std::to_string(line));
      } else if (!open.empty()) {
        open.erase(open.begin() + static_cast<ptrdiff_t>(random() % open.size()));
      }
      const auto innermost =
          std::find_if(open.rbegin(), open.rend(), [](const Open& each) { return each.manager; });
      REQUIRE(TraceManager::Current() == (innermost != open.rend() ? innermost->manager : nullptr));
    }
    const TraceGuard again(managers[0]);
    REQUIRE(Here() == "<unknown>");
  }
}

TEST_CASE("scopes may outlive the adoption or the thread that they were opened under") {
  const Session session("m.py");
  std::unique_ptr<TraceGuard> guard;
  std::unique_ptr<NodeFrame> frame;
  std::unique_ptr<SourcePhase> phase;
  const auto open = [&] {
    guard = std::make_unique<TraceGuard>(Location(session.file, {2}));
    frame = std::make_unique<NodeFrame>("inner", Stamp());
    phase = std::make_unique<SourcePhase>();
  };
  SECTION("adoptions") {
    auto outer = std::make_unique<AdoptContext>(ThreadContext::Borrow(), 0);
    auto inner = std::make_unique<AdoptContext>(ThreadContext::Capture(), 0);
    open();
    outer.reset();
    CHECK(Here() == "m.py:2");
    inner.reset();
  }
  SECTION("a thread") { std::thread(open).join(); }
  guard.reset();
  frame.reset();
  phase.reset();
  CHECK(Here() == "m.py:1");
  CHECK(InnermostFrame() == &session.frame);
  CHECK_FALSE(InTask());
}

struct Coroutine {
  struct promise_type {
    Coroutine get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };

  std::coroutine_handle<promise_type> handle;
};

Coroutine Compile(const char* path, std::vector<std::string>* seen) {
  const Session session(path);
  const AdoptContext nested(ThreadContext::Borrow(), 0);
  const TraceGuard at(Location(session.file, {2}));
  const NodeFrame frame("infer", Stamp());
  co_await std::suspend_always();
  seen->push_back(Here() + "\n" + RenderStacks(TakeSnapshot()));
}

Coroutine CompileAlone(const char* path) {
  const Session session(path);
  co_await std::suspend_always();
  const TraceGuard at(Location(session.file, {2}));
  co_await std::suspend_always();
  RenderStacks(TakeSnapshot());
}

TEST_CASE("two coroutines that share a thread's stacks do no harm") {
  const std::array both = {CompileAlone("a.py"), CompileAlone("b.py")};
  for (int turn = 0; turn < 3; ++turn) {
    for (const Coroutine& each : both) each.handle.resume();
  }
  for (const Coroutine& each : both) each.handle.destroy();
  CHECK(Here() == "no manager");
  CHECK(InnermostFrame() == nullptr);
}

TEST_CASE("a coroutine with a context of its own keeps its stacks, on any thread") {
  std::vector<std::string> seen;
  const std::array all = {Compile("a.py", &seen), Compile("b.py", &seen), Compile("c.py", &seen)};
  const ThreadContext parent = ThreadContext::Capture();
  std::array<CoroutineContext, 3> contexts = {{{parent, 0}, {parent, 1}, {parent, 2}}};
  const auto resume = [&](size_t i) {
    const ResumeContext within(contexts[i]);
    all[i].handle.resume();
  };
  for (size_t i = 0; i < all.size(); ++i) resume(i);
  CHECK(Here() == "no manager");
  resume(0);
  std::thread(resume, 1).join();
  // The third is destroyed while it is suspended.
  for (const Coroutine& each : all) each.handle.destroy();
  CHECK(seen == std::vector<std::string>{
                    "a.py:2\ncall stack, outermost first:\n  #0 a.py:1\n  #1 a.py:2\n",
                    "b.py:2\ncall stack, outermost first:\n  #0 b.py:1\n  #1 b.py:2\n"});
  CHECK(Here() == "no manager");
}

TEST_CASE("a fusion of a list in braces may be kept") {
  const Session session("m.py");
  const Fusion fusion{{Stamp(), Stamp(), Stamp()}};
  const TraceGuard fusing(fusion);
  CHECK(FusedOrigins(session.traces, Stamp()).total == 3);
}

}  // namespace
}  // namespace irtrace
