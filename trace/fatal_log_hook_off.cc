// Stands in for fatal_log_hook.cc where Abseil has no log, and so no fatal message to hook.

#include "irtrace/trace/crash_hooks.h"

namespace irtrace {

void InstallFatalLogHook() {}

}  // namespace irtrace
