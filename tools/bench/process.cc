#include "irtrace/tools/bench/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace irtrace::bench {
namespace {

double Nanoseconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_usec) * 1e3;
}

}  // namespace

std::optional<Cost> RunProcess(const Command& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& each : command.arguments)
    arguments.push_back(const_cast<char*>(each.c_str()));
  arguments.push_back(nullptr);
  // A child of posix_spawn would report our own peak memory as its own.
  const pid_t child = fork();
  if (child == 0) {
    dup2(open(command.input.c_str(), O_RDONLY), STDIN_FILENO);
    dup2(open(command.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666), STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    execv(arguments[0], arguments.data());
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child || !WIFEXITED(status) ||
      WEXITSTATUS(status) != command.exit_code) {
    return std::nullopt;
  }
  return Cost{Nanoseconds(usage.ru_utime) + Nanoseconds(usage.ru_stime),
              static_cast<double>(usage.ru_maxrss) * 1024};
}

}  // namespace irtrace::bench
