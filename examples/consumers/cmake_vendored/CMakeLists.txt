cmake_minimum_required(VERSION 3.16)
project(tiny_compiler CXX)

# This host's own choices. irtrace takes them over, but for the standard of its own sources.
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-std=c++17)
add_compile_definitions(_GLIBCXX_USE_CXX11_ABI=0)

set(protobuf_BUILD_TESTS OFF CACHE BOOL "")
set(IRTRACE_PROTOBUF_LITE ON CACHE BOOL "")

add_subdirectory(third_party/abseil EXCLUDE_FROM_ALL)
add_subdirectory(third_party/protobuf EXCLUDE_FROM_ALL)
add_subdirectory(third_party/re2 EXCLUDE_FROM_ALL)
add_subdirectory(third_party/irtrace)

add_executable(tiny_host main.cc tiny_ir.cc)
target_link_libraries(tiny_host PRIVATE irtrace::irtrace)
