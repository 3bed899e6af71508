cmake_minimum_required(VERSION 3.16)
project(tiny_compiler CXX)

find_package(absl REQUIRED)
find_package(irtrace 0.1 REQUIRED)

add_executable(tiny_host main.cc tiny_ir.cc)
target_link_libraries(tiny_host PRIVATE irtrace::without_abseil absl::statusor absl::strings)
