# irtrace::mlir and irtrace::mlir_opt, where the host has MLIR's targets or MLIR_DIR says where they
# are. MLIR is not looked for otherwise: one that merely lies on the system is seldom the host's.

if(NOT TARGET MLIRIR AND MLIR_DIR)
  find_package(MLIR CONFIG REQUIRED)
endif()
if(NOT TARGET MLIRIR)
  return()
endif()

set(mlir_libraries "")

# irtrace_mlir_library(NAME SOURCES FILE... USES MLIR_TARGET...)
macro(irtrace_mlir_library name)
  cmake_parse_arguments(given "" "" "SOURCES;USES" ${ARGN})
  list(FILTER given_SOURCES EXCLUDE REGEX "(_test|/main|/probe_plugin)\\.cc$")
  irtrace_library(${name} ${given_SOURCES})
  list(APPEND mlir_libraries irtrace_${name})

  # A process must not get MLIR's archives beside its shared library.
  if(MLIR_LINK_MLIR_DYLIB)
    set(given_USES MLIR)
  endif()
  target_link_libraries(irtrace_${name} PUBLIC ${given_USES})

  # These derive from MLIR's classes, which have type information only if LLVM was built so.
  if(NOT LLVM_ENABLE_RTTI)
    target_compile_options(irtrace_${name} PRIVATE -fno-rtti)
  endif()
endmacro()

irtrace_glob(sources ir/mlir/*.cc)
irtrace_mlir_library(mlir SOURCES ${sources} USES MLIRIR MLIRParser MLIRPass MLIRSupport)
target_link_libraries(irtrace_mlir PUBLIC irtrace)

# MLIR's targets do not carry their include folders.
foreach(folder ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  target_include_directories(irtrace_mlir SYSTEM PUBLIC "$<BUILD_INTERFACE:${folder}>")
endforeach()

if(IRTRACE_DUMPS)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/tools" "${linked_includes}/irtrace/tools" SYMBOLIC)
  irtrace_glob(sources tools/mlir_opt/*.cc)
  irtrace_mlir_library(mlir_opt
    SOURCES ${sources} ir/text/python_functions.cc ir/text/source_search.cc tools/cli/output_files.cc
    USES MLIROptLib)
  target_link_libraries(irtrace_mlir_opt PUBLIC irtrace_mlir PRIVATE re2::re2 ZLIB::ZLIB)
endif()
