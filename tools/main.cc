#include <unistd.h>

#include <csignal>
#include <iostream>
#include <new>
#include <string_view>

#include "irtrace/diag/render_text.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/tools/cli/user_directory.h"
#include "irtrace/trace/crash_hooks.h"

namespace {

// Abseil's and protobuf's containers do not survive std::bad_alloc, so it is never thrown.
[[noreturn]] void OutOfMemory() {
  std::cerr << "irtrace: there is not enough memory\n";
  _exit(irtrace::cli::kExitUnusable);
}

// Inputs are mapped, and reading a page that a file no longer has raises SIGBUS.
[[noreturn]] void InputCutShort(int /*signal*/) {
  constexpr std::string_view kLine = "irtrace: an input was cut short while it was being read\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kLine.data(), kLine.size());
  _exit(irtrace::cli::kExitUnusable);
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe or a full quota must not end the process before its message and dump are out.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler(OutOfMemory);
  irtrace::InstallFatalSignalHook();
  std::signal(SIGBUS, InputCutShort);
  // If the caller ignores it, the reason why a worker ended is lost.
  std::signal(SIGCHLD, SIG_DFL);
  std::ios::sync_with_stdio(false);
  irtrace::cli::EnterUserDirectory();
  return irtrace::cli::Main({argv + 1, argv + argc},
                            {std::cin, std::cout, std::cerr, irtrace::WantsColor(STDOUT_FILENO),
                             irtrace::WantsColor(STDERR_FILENO), isatty(STDERR_FILENO) != 0});
}
