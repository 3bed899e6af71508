// Tests that are .ir files, with what they expect in comments.
//
//   // passes: inline, fold                 run these first
//   %y = Add(%a, %b)  // expected-error: cannot broadcast
//   // expected-warning@+1: custom operator  the diagnostic is one line further down
//   // golden: print                        or `messages`; the lines that start with //| hold it
//
// A diagnostic that is missing and one that is not expected both fail the test.

#ifndef IRTRACE_TOOLS_FILE_TEST_FILE_TEST_H_
#define IRTRACE_TOOLS_FILE_TEST_FILE_TEST_H_

#include <string>
#include <string_view>
#include <vector>

namespace irtrace {

struct FileTestResult {
  // Each starts with the line that it is about.
  std::vector<std::string> failures;
  // The file with its golden output as it is now, at the end.
  std::string updated;
};

// `name` is what messages call the file.
FileTestResult RunFileTest(const std::string& name, std::string_view text);

}  // namespace irtrace

#endif  // IRTRACE_TOOLS_FILE_TEST_FILE_TEST_H_
