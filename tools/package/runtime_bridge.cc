// What code from the pinned GCC may call that the libstdc++ of GCC 11 lacks. With these, the
// package runs on whichever libstdc++ the process has, and never brings a second one. See
// `isolate`.

#include <cxxabi.h>
#include <pthread.h>

#include <condition_variable>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <ios>
#include <mutex>
#include <string>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the runtime's names.

extern "C" [[noreturn]] void __cxa_call_terminate(void* exception) noexcept {
  if (exception != nullptr) abi::__cxa_begin_catch(exception);
  std::terminate();
}

template void std::string::_M_replace_cold(char*, size_t, const char*, size_t, size_t);

void std::condition_variable::wait(unique_lock<mutex>& lock) {
  pthread_cond_wait(native_handle(), lock.mutex()->native_handle());
}

void std::__glibcxx_assert_fail(const char* file, int line, const char* function,
                                const char* condition) noexcept {
  std::fprintf(stderr, "%s:%d: %s: Assertion '%s' failed.\n", file, line, function, condition);
  std::abort();
}

// Newer runtimes set up the standard streams by themselves, and <iostream> asks for one by this
// name.
extern "C" void _ZSt21ios_base_library_initv() {}
const std::ios_base::Init kStreams;

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
