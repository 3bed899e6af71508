// Puts events on several threads into the order that one thread would have given them.
//
// An event in a task sorts where its ThreadContext was made, and then by task index. So a place in
// that order is kept open for as long as the ThreadContext, a copy of it or an adoption lives.

#ifndef IRTRACE_TRACE_PROGRAM_ORDER_H_
#define IRTRACE_TRACE_PROGRAM_ORDER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace irtrace {

// The numbers themselves differ from run to run, except that every second one is a task index.
using OrderKey = std::vector<uint64_t>;
OrderKey NextOrderKey();

// Whether this thread is working under an adopted context.
bool InTask();

namespace internal {

struct OpenBranch;
struct Task;
struct ThreadState;

// Keeps this thread's present place in the order open for tasks.
std::shared_ptr<OpenBranch> Branch();
void StartTask(std::shared_ptr<OpenBranch> branch, uint64_t index, ThreadState& state);

}  // namespace internal

// A point in program order.
class Moment {
 public:
  static Moment Now();

  OrderKey key() const;

  // The same task, from now on.
  Moment Later() const;

  // Whether no task can still have an event before this one. Only the tasks of an observer that
  // started at `since` count: not those from before that, and not its own siblings. If one still
  // can, `retry` is called when that may have changed, on the thread that ends the last such task.
  // It replaces an earlier `retry` of the same `observer`.
  bool IsSettled(const Moment& since, const void* observer, std::function<void()> retry) const;

 private:
  Moment(std::shared_ptr<internal::Task> task, uint64_t tick);

  std::shared_ptr<internal::Task> task_;
  uint64_t tick_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_PROGRAM_ORDER_H_
