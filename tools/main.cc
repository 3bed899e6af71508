#include <unistd.h>

#include <csignal>
#include <iostream>

#include "irtrace/diag/render_text.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/tools/cli/user_directory.h"
#include "irtrace/trace/crash_hooks.h"

int main(int argc, char** argv) {
  // A closed pipe or a full quota must not end the process before its message and dump are out.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  irtrace::InstallFatalSignalHook();
  irtrace::cli::EnterUserDirectory();
  return irtrace::cli::Main({argv + 1, argv + argc},
                            {std::cin, std::cout, std::cerr, irtrace::WantsColor(STDOUT_FILENO),
                             irtrace::WantsColor(STDERR_FILENO), isatty(STDERR_FILENO) != 0});
}
