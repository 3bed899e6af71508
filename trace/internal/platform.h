// All that trace/ asks of the system beyond standard C++ and POSIX.

#ifndef IRTRACE_TRACE_INTERNAL_PLATFORM_H_
#define IRTRACE_TRACE_INTERNAL_PLATFORM_H_

#include <cstddef>
#include <cstdint>
#include <exception>

// A shared object reaches an initial-exec variable with one load, but the loader then needs room
// for all the thread-local data of that object, and has little to give under dlopen. So a build
// defines IRTRACE_STATIC_TLS only where irtrace is a shared library of its own, or lies in the
// program. `__thread` promises a constant initial value, which spares each use a check.
#if defined(IRTRACE_STATIC_TLS) && defined(__GLIBC__)
#define IRTRACE_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define IRTRACE_THREAD_LOCAL __thread
#endif

namespace irtrace::internal {

inline constexpr size_t kHugePageBytes = size_t{2} << 20;

// Zeroed memory whose pages are made as they are touched. Null if there is none.
std::byte* MapZeroed(size_t bytes);

// Makes pages that are about to be filled. Page faults cost more than stamping does, so where the
// system can, it takes them all at once.
void Populate(std::byte* memory, size_t bytes);

// kHugePageBytes of zeroed memory, in one page where the system can. Null if there is none.
std::byte* MapHugePage();

void Unmap(void* memory, size_t bytes);

// The object that an exception_ptr keeps alive.
void* ThrownObject(const std::exception_ptr& exception);

// Where the C++ runtime keeps the function that destroys a thrown object. Null if the runtime does
// not lay out its exceptions as the Itanium C++ ABI says.
using Destructor = void (*)(void*);
Destructor* DestructorOf(const std::exception_ptr& exception);

// fork() for a signal handler: it takes no lock and runs no handlers.
int ForkAtOnce();

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_PLATFORM_H_
