#include <unistd.h>

#include <csignal>
#include <iostream>
#include <mutex>
#include <new>

#include "irtrace/diag/render_text.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/tools/cli/user_directory.h"
#include "irtrace/trace/crash_hooks.h"

namespace {

// Abseil's and protobuf's containers do not survive std::bad_alloc, so it is never thrown.
[[noreturn]] void OutOfMemory() {
  // Other threads that run out wait here for the exit, so the line comes once.
  static std::mutex first;
  first.lock();
  std::cerr << "irtrace: there is not enough memory\n";
  _exit(irtrace::cli::kExitUnusable);
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe or a full quota must not end the process before its message and dump are out.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler(OutOfMemory);
  irtrace::InstallFatalSignalHook();
  irtrace::cli::EnterUserDirectory();
  return irtrace::cli::Main({argv + 1, argv + argc},
                            {std::cin, std::cout, std::cerr, irtrace::WantsColor(STDOUT_FILENO),
                             irtrace::WantsColor(STDERR_FILENO), isatty(STDERR_FILENO) != 0});
}
