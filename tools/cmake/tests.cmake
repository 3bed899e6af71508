# The tests of trace/ and diag/, for platforms and libraries that the Bazel build does not reach.

if(NOT IRTRACE_DUMPS)
  message(FATAL_ERROR "IRTRACE_TESTS needs IRTRACE_DUMPS")
endif()
find_package(Catch2 3 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

irtrace_glob(sources trace/*.cc diag/*.cc)
list(FILTER sources INCLUDE REGEX "/testing/")
add_library(irtrace_testing STATIC ${sources})
irtrace_own_flags(irtrace_testing)
target_include_directories(irtrace_testing PUBLIC "${generated}")
target_link_libraries(irtrace_testing
  PUBLIC irtrace Catch2::Catch2WithMain nlohmann_json::nlohmann_json ${irtrace_protobuf} ZLIB::ZLIB)

# Left to Bazel: code that must not compile, and a test of the paths in Bazel's line tables.
irtrace_glob(tests trace/*_test.cc diag/*_test.cc)
list(FILTER tests EXCLUDE REGEX "/(misuse|native_stack)_test\\.cc$")
if(abseil_log)
  target_link_libraries(irtrace_testing PUBLIC absl::absl_check)
else()
  list(REMOVE_ITEM tests trace/fatal_log_hook_test.cc)
endif()

foreach(source ${tests})
  string(REGEX REPLACE "\\.cc$" "" name ${source})
  string(MAKE_C_IDENTIFIER irtrace_${name} target)
  add_executable(${target} ${source})
  irtrace_own_flags(${target})
  target_link_libraries(${target} PRIVATE irtrace_testing)
  add_test(NAME ${name} COMMAND ${target} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "TEST_TMPDIR=${PROJECT_BINARY_DIR}/scratch")
endforeach()
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/scratch")
