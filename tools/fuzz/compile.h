// Takes a model through its reader, the analyzer, the passes and the printers.

#ifndef IRTRACE_TOOLS_FUZZ_COMPILE_H_
#define IRTRACE_TOOLS_FUZZ_COMPILE_H_

#include <string>
#include <string_view>

namespace irtrace::fuzz {

// The extension of `path` gives the format. What is printed or dumped must parse again.
void Compile(const std::string& path, std::string_view bytes);

}  // namespace irtrace::fuzz

#endif  // IRTRACE_TOOLS_FUZZ_COMPILE_H_
