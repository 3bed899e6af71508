# irtrace::mlir, where the host has MLIR's targets or MLIR_DIR says where they are. MLIR is not
# looked for otherwise: one that merely lies on the system is seldom the host's.

if(NOT TARGET MLIRIR AND MLIR_DIR)
  find_package(MLIR CONFIG REQUIRED)
endif()
if(NOT TARGET MLIRIR)
  return()
endif()

irtrace_glob(sources ir/mlir/*.cc)
list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
irtrace_library(mlir ${sources})

# A process must not get MLIR's archives beside its shared library.
if(MLIR_LINK_MLIR_DYLIB)
  target_link_libraries(irtrace_mlir PUBLIC irtrace MLIR)
else()
  target_link_libraries(irtrace_mlir PUBLIC irtrace MLIRIR MLIRParser MLIRPass MLIRSupport)
endif()

# MLIR's targets do not carry their include folders.
foreach(folder ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  target_include_directories(irtrace_mlir SYSTEM PUBLIC "$<BUILD_INTERFACE:${folder}>")
endforeach()

# The adapter derives from MLIR's classes, which have type information only if LLVM was built so.
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(irtrace_mlir PRIVATE -fno-rtti)
endif()
