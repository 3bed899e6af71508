#include "frontend.h"

#include <dlfcn.h>

#include <iostream>

bool CompileWithPlugin(const char* path, irtrace::SourceId file) {
  // Never closed, since reports refer to the text of its rules.
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* lower = plugin == nullptr ? nullptr : dlsym(plugin, "Lower");
  if (lower == nullptr) {
    std::cerr << "cannot load " << path << "\n";
    return false;
  }
  const irtrace::TraceGuard at("library", irtrace::Location(file, {2}));
  const irtrace::NodeFrame frame("analyze", irtrace::Stamp());
  reinterpret_cast<void (*)(irtrace::SourceId)>(lower)(file);
  return true;
}
