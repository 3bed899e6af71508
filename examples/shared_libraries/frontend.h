// The shared library that the program links.

#ifndef IRTRACE_EXAMPLES_SHARED_LIBRARIES_FRONTEND_H_
#define IRTRACE_EXAMPLES_SHARED_LIBRARIES_FRONTEND_H_

#include "irtrace/trace/trace.h"

// Has the plugin lower a node of `file`. False if the plugin cannot be loaded.
[[gnu::visibility("default")]] bool CompileWithPlugin(const char* path, irtrace::SourceId file);

#endif  // IRTRACE_EXAMPLES_SHARED_LIBRARIES_FRONTEND_H_
