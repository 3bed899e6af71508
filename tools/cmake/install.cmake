# Installs the libraries, their headers, and what find_package(irtrace) reads.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/irtrace")
set(folders diag trace)
if(TARGET irtrace_mlir)
  list(APPEND folders ir/mlir)
  list(REMOVE_ITEM libraries ${mlir_libraries})
  install(FILES tools/mlir_opt/opt_main.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/irtrace/tools/mlir_opt")
  install(TARGETS ${mlir_libraries} EXPORT irtrace-mlir-targets)
  install(EXPORT irtrace-mlir-targets NAMESPACE irtrace:: DESTINATION "${package_dir}")
endif()
install(TARGETS ${libraries} EXPORT irtrace-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT irtrace-targets NAMESPACE irtrace:: DESTINATION "${package_dir}")

# The libraries find each other wherever the tree is moved to.
foreach(target ${mlir_libraries} irtrace_native_stack)
  if(TARGET ${target})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  endif()
endforeach()

foreach(folder ${folders})
  install(DIRECTORY ${folder}/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/irtrace/${folder}"
          FILES_MATCHING PATTERN "*.h" PATTERN testing EXCLUDE)
endforeach()

configure_file(tools/cmake/irtrace-config.cmake.in irtrace-config.cmake @ONLY)
write_basic_package_version_file(irtrace-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/irtrace-config.cmake" "${PROJECT_BINARY_DIR}/irtrace-config-version.cmake"
  tools/cmake/dependencies.cmake
  DESTINATION "${package_dir}")
