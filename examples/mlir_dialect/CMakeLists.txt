# An out-of-tree MLIR dialect, and its opt tool with irtrace.
#
#   cmake -B build -DMLIR_DIR=PREFIX/lib/cmake/mlir && cmake --build build --target check-units

cmake_minimum_required(VERSION 3.20)
project(units C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(MLIR CONFIG REQUIRED)
if(NOT TARGET irtrace::mlir_opt)
  add_subdirectory(../.. irtrace)
endif()

list(APPEND CMAKE_MODULE_PATH "${LLVM_CMAKE_DIR}" "${MLIR_CMAKE_DIR}")
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} "${PROJECT_BINARY_DIR}")
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options(-fno-rtti)
endif()

set(LLVM_TARGET_DEFINITIONS units.td)
mlir_tablegen(units_dialect.h.inc -gen-dialect-decls)
mlir_tablegen(units_dialect.cc.inc -gen-dialect-defs)
mlir_tablegen(units_ops.h.inc -gen-op-decls)
mlir_tablegen(units_ops.cc.inc -gen-op-defs)
add_public_tablegen_target(units_generated)

add_library(units dialect.cc check_units.cc)
add_dependencies(units units_generated)
target_link_libraries(units PUBLIC MLIRIR MLIRPass)

add_executable(units-opt units_opt.cc)
target_link_libraries(units-opt PRIVATE units irtrace::mlir_opt)

# The same tool without irtrace, which passes the same tests.
file(READ units_opt.cc main)
string(REPLACE irtrace/tools/mlir_opt/opt_main.h mlir/Tools/mlir-opt/MlirOptMain.h main "${main}")
string(REPLACE irtrace::MlirOptMain mlir::MlirOptMain main "${main}")
file(CONFIGURE OUTPUT stock_units_opt.cc CONTENT "${main}" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS units_opt.cc)
add_executable(stock-units-opt "${PROJECT_BINARY_DIR}/stock_units_opt.cc")
target_include_directories(stock-units-opt PRIVATE .)
target_link_libraries(stock-units-opt PRIVATE units MLIROptLib)

find_program(LIT lit REQUIRED)
find_program(FILECHECK FileCheck HINTS "${LLVM_TOOLS_BINARY_DIR}" "${LLVM_BINARY_DIR}/libexec/llvm" REQUIRED)
add_custom_target(check-units)
foreach(tool units-opt stock-units-opt)
  add_custom_command(TARGET check-units POST_BUILD COMMAND
    "${LIT}" --verbose "${PROJECT_SOURCE_DIR}/test" "-Dtool=$<TARGET_FILE:${tool}>"
    "-Dfilecheck=${FILECHECK}" "-Dscratch=${PROJECT_BINARY_DIR}/test-${tool}" VERBATIM)
  add_dependencies(check-units ${tool})
endforeach()
