cmake_minimum_required(VERSION 3.16)
project(tiny_compiler CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Werror)

if(MLIR_DIR)
  enable_language(C)
  find_package(MLIR CONFIG REQUIRED)
endif()

include(FetchContent)
FetchContent_Declare(irtrace GIT_REPOSITORY IRTRACE_URL GIT_TAG IRTRACE_COMMIT)
FetchContent_MakeAvailable(irtrace)

add_executable(tiny_host main.cc tiny_ir.cc)
target_link_libraries(tiny_host PRIVATE irtrace::irtrace)

add_subdirectory(static_plugin)
if(MLIR_DIR)
  add_subdirectory(mlir_host)
  add_subdirectory("${irtrace_SOURCE_DIR}/examples/mlir_dialect" mlir_dialect)
endif()
