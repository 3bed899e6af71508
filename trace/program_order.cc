#include "irtrace/trace/program_order.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "irtrace/trace/internal/thread_state.h"
#include "irtrace/trace/process.h"

namespace irtrace {
namespace {

// Only ticks of one task are ever compared, and those are in program order.
uint64_t Tick() {
  static constinit std::atomic<uint64_t> clock = 0;
  return clock.fetch_add(1, std::memory_order_relaxed);
}

// Tasks that each start the next form a chain of any length, which must not unwind by recursion.
template <typename Link>
void ReleaseChain(std::shared_ptr<Link>& outer) {
  thread_local std::vector<std::shared_ptr<Link>>* pending = nullptr;
  if (outer == nullptr) return;
  if (pending != nullptr) return pending->push_back(std::move(outer));
  std::vector<std::shared_ptr<Link>> own;
  pending = &own;
  outer.reset();
  while (!own.empty()) {
    const std::shared_ptr<Link> next = std::move(own.back());
    own.pop_back();
  }
  pending = nullptr;
}

}  // namespace

namespace internal {

// A thread's own work is a task without a parent.
struct Task {
  using Retries = std::map<const void*, std::function<void()>>;

  ~Task() { ReleaseChain(parent); }

  std::shared_ptr<Task> parent;
  uint64_t branched_at = 0;
  uint64_t index = 0;
  size_t depth = 0;
  // By their ticks, under a ShortLock.
  std::map<uint64_t, Retries> open_branches;
};

struct OpenBranch {
  ~OpenBranch() {
    const Task::Retries retries = [this] {
      const ShortLock lock(task.get());
      return std::move(task->open_branches.extract(tick).mapped());
    }();
    for (const auto& [observer, retry] : retries) retry();
    ReleaseChain(outer);
  }

  std::shared_ptr<Task> task;
  uint64_t tick = 0;
  std::shared_ptr<OpenBranch> outer;
};

std::shared_ptr<OpenBranch> Branch() {
  ThreadState& state = State();
  if (state.task == nullptr) state.task = std::make_shared<Task>();
  auto branch = std::make_shared<OpenBranch>();
  branch->task = state.task;
  branch->tick = Tick();
  branch->outer = state.branch;
  const ShortLock lock(state.task.get());
  state.task->open_branches[branch->tick];
  return branch;
}

void StartTask(std::shared_ptr<OpenBranch> branch, uint64_t index, ThreadState& state) {
  state.task = std::make_shared<Task>();
  state.task->parent = branch->task;
  state.task->branched_at = branch->tick;
  state.task->index = index;
  state.task->depth = branch->task->depth + 1;
  state.branch = std::move(branch);
}

}  // namespace internal

using internal::Task;

Moment::Moment(std::shared_ptr<Task> task, uint64_t tick) : task_(std::move(task)), tick_(tick) {}

Moment Moment::Now() { return {internal::State().task, Tick()}; }

Moment Moment::Later() const { return {task_, Tick()}; }

OrderKey Moment::key() const {
  OrderKey key = {tick_};
  for (const Task* task = task_.get(); task != nullptr && task->depth > 0;
       task = task->parent.get()) {
    key.push_back(task->index);
    key.push_back(task->branched_at);
  }
  std::ranges::reverse(key);
  return key;
}

bool Moment::IsSettled(const Moment& since, const void* observer,
                       std::function<void()> retry) const {
  const auto waits_for = [&](Task& task, uint64_t first_tick, uint64_t end_tick) {
    const ShortLock lock(&task);
    const auto open = task.open_branches.lower_bound(first_tick);
    if (open == task.open_branches.end() || open->first >= end_tick) return false;
    open->second[observer].swap(retry);
    return true;
  };
  const Task* observers = since.task_.get();
  uint64_t tick = tick_;
  for (Task* task = task_.get(); task != nullptr; task = task->parent.get()) {
    if (waits_for(*task, since.tick_, tick)) return false;
    while (observers != nullptr && observers->depth > task->depth) {
      observers = observers->parent.get();
    }
    if (task == observers || task->depth == 0) break;
    // Any index may still be adopted, or adopted again, and only 0 has none before it.
    tick = task->branched_at;
    if (task->index != 0 && waits_for(*task->parent, tick, tick + 1)) return false;
  }
  return true;
}

OrderKey NextOrderKey() { return Moment::Now().key(); }

bool InTask() { return internal::State().branch != nullptr; }

}  // namespace irtrace
