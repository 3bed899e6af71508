// Loads libraries one after another, as Python loads extensions, and then calls their Check and
// Compile functions. It knows nothing of irtrace, and needs no C++ runtime.
//
//   loader [--global] LIBRARY...

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

constexpr const char* kFunctions[] = {"Check", "Compile"};

int main(int argc, char** argv) {
  const bool global = argc > 1 && strcmp(argv[1], "--global") == 0;
  const int first = global ? 2 : 1;
  for (int i = first; i < argc; ++i) {
    if (dlopen(argv[i], RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL)) == nullptr) {
      fprintf(stderr, "%s\n", dlerror());
      return 2;
    }
  }
  int called = 0;
  for (int i = first; i < argc; ++i) {
    void* library = dlopen(argv[i], RTLD_NOW | RTLD_NOLOAD);
    for (const char* name : kFunctions) {
      void* function = dlsym(library, name);
      if (function == nullptr) continue;
      if (!reinterpret_cast<bool (*)()>(function)()) return 1;
      ++called;
    }
  }
  return called > 0 ? 0 : 1;
}
