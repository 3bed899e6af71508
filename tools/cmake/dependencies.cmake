# Gives each library that irtrace links its usual target name. A target that the host has made wins
# over the system's. The installed package file reads this too.

# Distributions ship these two without a CMake package.
function(irtrace_find_plain name header)
  find_package(${name} CONFIG QUIET)
  if(TARGET ${name}::${name})
    return()
  endif()
  find_path(IRTRACE_${name}_INCLUDE_DIR ${header})
  find_library(IRTRACE_${name}_LIBRARY ${name})
  if(NOT IRTRACE_${name}_INCLUDE_DIR OR NOT IRTRACE_${name}_LIBRARY)
    message(FATAL_ERROR "irtrace needs ${name}: install it (lib${name}-dev on Debian), add its "
                        "prefix to CMAKE_PREFIX_PATH, or make the target ${name}::${name} first")
  endif()
  add_library(${name}::${name} UNKNOWN IMPORTED)
  set_target_properties(${name}::${name} PROPERTIES
    IMPORTED_LOCATION "${IRTRACE_${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${IRTRACE_${name}_INCLUDE_DIR}")
endfunction()

if(NOT TARGET Threads::Threads)
  find_package(Threads REQUIRED)
endif()
if(NOT TARGET absl::strings)
  find_package(absl CONFIG REQUIRED)
endif()
if(NOT TARGET re2::re2)
  irtrace_find_plain(re2 re2/re2.h)
endif()
if(NOT TARGET utf8proc::utf8proc)
  irtrace_find_plain(utf8proc utf8proc.h)
endif()
if(NOT TARGET ZLIB::ZLIB)
  find_package(ZLIB REQUIRED)
endif()

# Either runtime serves, but a process must not get both.
set(irtrace_protobuf protobuf::libprotobuf)
if(IRTRACE_PROTOBUF_LITE)
  set(irtrace_protobuf protobuf::libprotobuf-lite)
endif()
if(IRTRACE_DUMPS AND NOT TARGET ${irtrace_protobuf})
  # Only protobuf's own package file knows that releases from 22 on need Abseil.
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf MODULE REQUIRED)
  endif()
endif()

if(IRTRACE_NATIVE_STACK AND NOT TARGET cpptrace::cpptrace)
  find_package(cpptrace CONFIG REQUIRED)
endif()
