#include "irtrace/tools/cli/workers.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"

namespace irtrace::cli {
namespace {

constexpr int kExitNoMemory = 101;
constexpr int kExitFileCut = 102;

bool Send(int socket, const void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        send(socket, static_cast<const char*>(bytes) + done, size - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += count;
  }
  return true;
}

bool Receive(int socket, void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = read(socket, static_cast<char*>(bytes) + done, size - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}

// An exception must not reach the frames that the child shares with its parent.
// NOLINTNEXTLINE(bugprone-exception-escape)
[[noreturn]] void Serve(int socket, const Workers::Job& job) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::set_new_handler([] { _exit(kExitNoMemory); });
  std::signal(SIGBUS, [](int) { _exit(kExitFileCut); });
  for (size_t index = 0; Receive(socket, &index, sizeof(index));) {
    const std::string result = job(index);
    const size_t size = result.size();
    if (!Send(socket, &size, sizeof(size)) || !Send(socket, result.data(), size)) break;
  }
  _exit(0);
}

// Returns the status that waitpid gives.
int Dismiss(pid_t child, int socket) {
  close(socket);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

absl::Status WhyEnded(int status) {
  if (WIFEXITED(status) && WEXITSTATUS(status) == kExitNoMemory)
    return absl::ResourceExhaustedError("there is not enough memory");
  if (WIFEXITED(status) && WEXITSTATUS(status) == kExitFileCut)
    return absl::DataLossError("it or a file that it names was cut short while it was being read");
  if (!WIFSIGNALED(status))
    return absl::InternalError(
        absl::StrCat("its check ended with the exit code ", WEXITSTATUS(status)));
  if (WTERMSIG(status) == SIGKILL)
    return absl::ResourceExhaustedError(
        "its check was killed, as happens when there is not enough memory");
  return absl::InternalError(
      absl::StrCat("its check was ended by a signal: ", strsignal(WTERMSIG(status))));
}

}  // namespace

Workers::Workers(size_t jobs, size_t max_children, Job job)
    : max_children_(max_children), job_(std::move(job)), results_(jobs) {}

Workers::~Workers() {
  for (const Child& child : children_) Dismiss(child.id, child.socket);
}

void Workers::StartChildren() {
  while (children_.size() < max_children_ && next_ < results_.size()) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return;
    const pid_t id = fork();
    if (id == 0) {
      // A child learns that it is dismissed only once all copies of the other end are closed.
      close(ends[0]);
      for (const Child& sibling : children_) close(sibling.socket);
      Serve(ends[1], job_);
    }
    close(ends[1]);
    if (id < 0) {
      close(ends[0]);
      return;
    }
    Assign(children_.emplace_back(Child{id, ends[0]}));
  }
}

void Workers::Assign(Child& child) {
  child.job = next_++;
  // If the child is gone, Collect finds that out.
  Send(child.socket, &child.job, sizeof(child.job));
}

bool Workers::Collect(Child& child) {
  size_t size = 0;
  std::string result;
  bool whole = Receive(child.socket, &size, sizeof(size));
  if (whole) {
    result.resize(size);
    whole = Receive(child.socket, result.data(), size);
  }
  if (!whole) {
    results_[child.job] = WhyEnded(Dismiss(child.id, child.socket));
    return false;
  }
  results_[child.job] = std::move(result);
  if (next_ == results_.size()) {
    Dismiss(child.id, child.socket);
    return false;
  }
  Assign(child);
  return true;
}

absl::StatusOr<std::string> Workers::Take(size_t index) {
  while (!results_[index]) {
    StartChildren();
    if (children_.empty()) return job_(next_++);
    std::vector<pollfd> sockets;
    sockets.reserve(children_.size());
    for (const Child& child : children_) sockets.push_back({.fd = child.socket, .events = POLLIN});
    if (poll(sockets.data(), sockets.size(), -1) <= 0) continue;
    for (size_t i = sockets.size(); i-- > 0;) {
      if (sockets[i].revents != 0 && !Collect(children_[i]))
        children_.erase(children_.begin() + static_cast<ptrdiff_t>(i));
    }
  }
  return *std::exchange(results_[index], std::nullopt);
}

}  // namespace irtrace::cli
