// Threads for an MLIRContext, on which diagnostics keep their order however deeply work nests.
//
//   MlirThreadPool workers;
//   mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
//   context.setThreadPool(workers);
//
// MLIR orders a diagnostic, and MlirScope finds its pass, by the thread that emits it. In LLVM's
// own pool a worker that waits for its tasks runs anyone's meanwhile, and so passes their
// diagnostics off as its own. Here it runs only the tasks that it waits for.

#ifndef IRTRACE_IR_MLIR_THREAD_POOL_H_
#define IRTRACE_IR_MLIR_THREAD_POOL_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "llvm/Support/ThreadPool.h"

namespace irtrace {

class MlirThreadPool final : public llvm::ThreadPoolInterface {
 public:
  // 0 is one thread for each core. None is started until there is work for it.
  explicit MlirThreadPool(unsigned threads = 0);

  void wait() override;
  void wait(llvm::ThreadPoolTaskGroup& group) override;
  unsigned getMaxConcurrency() const override { return threads_.getMaxConcurrency(); }

 private:
  struct Tasks {
    std::deque<std::function<void()>> waiting;
    size_t running = 0;
  };

  void asyncEnqueue(std::function<void()> task, llvm::ThreadPoolTaskGroup* group) override;

  // Says whether the group had a task waiting.
  bool RunOneOf(llvm::ThreadPoolTaskGroup* group);

  std::mutex mutex_;
  std::condition_variable group_ended_;
  // The groups that have tasks.
  std::map<llvm::ThreadPoolTaskGroup*, Tasks> groups_;
  // Last, so that the threads end first.
  llvm::DefaultThreadPool threads_;
};

}  // namespace irtrace

#endif  // IRTRACE_IR_MLIR_THREAD_POOL_H_
