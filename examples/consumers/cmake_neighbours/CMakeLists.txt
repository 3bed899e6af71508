# Hosts that use the system's protobuf and RE2 beside the package, which carries other releases.

cmake_minimum_required(VERSION 3.16)
project(neighbours CXX)

find_package(irtrace 0.1 REQUIRED)

add_library(uses_irtrace OBJECT plugin.cc)
target_link_libraries(uses_irtrace PRIVATE irtrace::irtrace)
add_library(uses_own OBJECT neighbour.cc)
add_library(calls_both OBJECT program.cc)
set_target_properties(uses_irtrace uses_own PROPERTIES POSITION_INDEPENDENT_CODE ON)

# Each program exports all that it has, as a Python interpreter does.
function(program name)
  add_executable(${name})
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(${name} PRIVATE calls_both uses_irtrace uses_own ${ARGN})
endfunction()

program(shared_first protobuf re2 irtrace::irtrace)
program(shared_last irtrace::irtrace protobuf re2)
program(static_first libprotobuf.a libre2.a z irtrace::irtrace)
program(static_last irtrace::irtrace libprotobuf.a libre2.a z)

add_library(plugin MODULE)
target_link_libraries(plugin PRIVATE uses_irtrace irtrace::irtrace)
add_library(neighbour MODULE)
target_link_libraries(neighbour PRIVATE uses_own protobuf re2)

add_executable(loader loader.cc)
target_link_libraries(loader PRIVATE ${CMAKE_DL_LIBS})
target_link_options(loader PRIVATE -static-libstdc++)

add_executable(native_stack native_stack.cc)
target_compile_options(native_stack PRIVATE -g1)
target_link_libraries(native_stack PRIVATE irtrace::irtrace)
