cmake_minimum_required(VERSION 3.16)
project(mlir_host C CXX)

# By itself, this folder takes an installed irtrace.
if(NOT TARGET irtrace::mlir)
  find_package(MLIR CONFIG REQUIRED)
  find_package(irtrace 0.1 REQUIRED)
endif()

add_executable(mlir_host main.cc)
target_link_libraries(mlir_host PRIVATE irtrace::mlir)
