# How a target of ours is made, whatever the host has set for its own.

# Headers are included as irtrace/<folder>/<file>, whatever the checkout is called.
set(linked_includes "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${linked_includes}/irtrace")
foreach(folder diag ir proto trace)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${linked_includes}/irtrace/${folder}" SYMBOLIC)
endforeach()

set(libraries "")

# The BUILD files have the only list of sources. `.ci/consumers source` holds these patterns to it.
function(irtrace_glob variable)
  file(GLOB_RECURSE files RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

function(irtrace_own_flags target)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  # Once more, to follow a -std that the host gave to add_compile_options.
  target_compile_options(${target} PRIVATE "SHELL:${CMAKE_CXX20_STANDARD_COMPILE_OPTION}")
  if(NOT is_top_level)
    # The host's -Werror is meant for its own code.
    target_compile_options(${target} PRIVATE -w)
  endif()
endfunction()

# irtrace_library(NAME SOURCE...) makes irtrace::NAME, and adds it to `libraries`.
function(irtrace_library name)
  string(REPLACE irtrace_irtrace irtrace target irtrace_${name})
  add_library(${target} ${ARGN})
  add_library(irtrace::${name} ALIAS ${target})
  irtrace_own_flags(${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(BUILD_SHARED_LIBS)
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default)
  endif()
  if(NOT is_top_level AND NOT IRTRACE_INSTALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  target_compile_features(${target} INTERFACE cxx_std_17)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${linked_includes}>")
  set(libraries ${libraries} ${target} PARENT_SCOPE)
endfunction()
