# Builds trace/, diag/ and the MLIR adapter on the host's own libraries. docs/embedding.md is the
# guide. The `irtrace` command is built with Bazel.

cmake_minimum_required(VERSION 3.16...3.31)

file(STRINGS MODULE.bazel version REGEX "^    version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(irtrace VERSION ${version} LANGUAGES C CXX)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(IRTRACE_DUMPS "Write dumps, stored reports and debug tables, which need protobuf" ON)
option(IRTRACE_PROTOBUF_LITE "Link protobuf's lite runtime, for a host that does" OFF)
option(IRTRACE_NATIVE_STACK "Build irtrace::native_stack, which needs cpptrace" OFF)
option(IRTRACE_INSTALL "Install the libraries, their headers and a package file" ${is_top_level})
option(IRTRACE_TESTS "Build the library's tests, which need Catch2 3 and nlohmann_json" OFF)

if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)
include(tools/cmake/dependencies.cmake)
include(tools/cmake/targets.cmake)

irtrace_glob(sources trace/*.cc diag/*.cc)
list(FILTER sources EXCLUDE REGEX "_test\\.cc$|/testing/|/native_stack\\.cc$")
if(TARGET absl::log_sink_registry)
  list(REMOVE_ITEM sources trace/fatal_log_hook_off.cc)
  set(abseil_log absl::log_entry absl::log_sink absl::log_sink_registry)
else()
  list(REMOVE_ITEM sources trace/fatal_log_hook.cc)
  set(abseil_log "")
endif()
if(IRTRACE_DUMPS)
  list(REMOVE_ITEM sources diag/internal/dump_files_off.cc)
else()
  list(FILTER sources EXCLUDE REGEX "^(diag/html|diag/store|trace/table)/|/dump_files\\.cc$")
  list(APPEND sources trace/table/checksum.cc)
endif()

irtrace_library(irtrace ${sources})
target_link_libraries(irtrace
  PUBLIC
    absl::base absl::core_headers absl::flat_hash_map absl::flat_hash_set absl::function_ref
    absl::hash absl::node_hash_map absl::span absl::status absl::statusor absl::strings
    Threads::Threads
  PRIVATE absl::cleanup absl::cord absl::inlined_vector ${abseil_log} re2::re2
    utf8proc::utf8proc ZLIB::ZLIB)
if(BUILD_SHARED_LIBS)
  # See trace/internal/platform.h.
  target_compile_definitions(irtrace PUBLIC IRTRACE_STATIC_TLS)
endif()

# In the prebuilt package this name leaves out the package's Abseil. Here there is none to leave out.
add_library(irtrace::without_abseil ALIAS irtrace)

if(IRTRACE_DUMPS)
  include(tools/cmake/generated.cmake)
endif()

if(IRTRACE_NATIVE_STACK)
  irtrace_library(native_stack diag/native_stack.cc)
  target_link_libraries(irtrace_native_stack PUBLIC irtrace PRIVATE cpptrace::cpptrace)
endif()

include(tools/cmake/mlir.cmake)

if(IRTRACE_INSTALL)
  include(tools/cmake/install.cmake)
endif()

if(IRTRACE_TESTS)
  enable_testing()
  include(tools/cmake/tests.cmake)
endif()
