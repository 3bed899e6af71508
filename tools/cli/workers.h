// Runs numbered jobs in child processes, so that a job which crashes, exhausts memory or has a
// mapped file cut short under it costs only itself.
//
//   Workers workers(models.size(), cores, [&](size_t i) { return Check(models[i]); });
//   for (size_t i = 0; i < models.size(); ++i) Show(workers.Take(i));
//
// A child does one job after another, since a fork costs as much as a small model. The children are
// forked, so the process must have no other threads.

#ifndef IRTRACE_TOOLS_CLI_WORKERS_H_
#define IRTRACE_TOOLS_CLI_WORKERS_H_

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace irtrace::cli {

class Workers {
 public:
  using Job = std::function<std::string(size_t index)>;

  // If the system allows no child at all, the jobs run in this process.
  Workers(size_t jobs, size_t max_children, Job job);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Waits for a job, and gives its result or what ended it. Call it once for each, in order.
  absl::StatusOr<std::string> Take(size_t index);

 private:
  struct Child {
    pid_t id;
    int socket;
    size_t job = 0;
  };

  void StartChildren();
  void Assign(Child& child);
  // False if the child has ended.
  bool Collect(Child& child);

  const size_t max_children_;
  const Job job_;
  std::vector<std::optional<absl::StatusOr<std::string>>> results_;
  size_t next_ = 0;
  // Each has a job.
  std::vector<Child> children_;
};

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_WORKERS_H_
