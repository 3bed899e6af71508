#include "irtrace/ir/mlir/thread_pool.h"

#include <utility>

namespace irtrace {
namespace {

thread_local const MlirThreadPool* g_employer = nullptr;

}  // namespace

MlirThreadPool::MlirThreadPool(unsigned threads) : threads_(llvm::hardware_concurrency(threads)) {}

void MlirThreadPool::asyncEnqueue(std::function<void()> task, llvm::ThreadPoolTaskGroup* group) {
  {
    const std::lock_guard lock(mutex_);
    groups_[group].waiting.push_back(std::move(task));
  }
  threads_.async([this, group] {
    g_employer = this;
    RunOneOf(group);
  });
}

bool MlirThreadPool::RunOneOf(llvm::ThreadPoolTaskGroup* group) {
  std::unique_lock lock(mutex_);
  const auto found = groups_.find(group);
  if (found == groups_.end() || found->second.waiting.empty()) return false;
  Tasks& tasks = found->second;
  std::function<void()> task = std::move(tasks.waiting.front());
  tasks.waiting.pop_front();
  ++tasks.running;
  lock.unlock();
  std::exchange(task, nullptr)();
  lock.lock();
  if (--tasks.running == 0 && tasks.waiting.empty()) {
    groups_.erase(found);
    group_ended_.notify_all();
  }
  return true;
}

void MlirThreadPool::wait() { threads_.wait(); }

void MlirThreadPool::wait(llvm::ThreadPoolTaskGroup& group) {
  // Every worker may be waiting, so none can count on another.
  while (g_employer == this && RunOneOf(&group)) {
  }
  std::unique_lock lock(mutex_);
  group_ended_.wait(lock, [&] { return !groups_.contains(&group); });
}

}  // namespace irtrace
