// Keeps a command from writing over a file that its user still needs. The shell makes that easy:
// in `--sarif *.onnx`, the first model is the option's value.

#ifndef IRTRACE_TOOLS_CLI_OUTPUT_FILES_H_
#define IRTRACE_TOOLS_CLI_OUTPUT_FILES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "irtrace/trace/table/debug_table.h"

namespace irtrace::cli {

enum class OutputKind : uint8_t { kSarif, kDebugTable };

// Fails, saying why, if `path` is one of `inputs` under any name, or a file that is neither empty
// nor of `kind`. "-" is stdout as the path, and stdin as an input. An empty path is no output.
absl::Status MayWrite(const std::string& path, OutputKind kind,
                      std::span<const std::string> inputs);

// Removes what an earlier run left at `path`, so that it cannot pass for the result of a run that
// is killed. Call it once MayWrite has agreed and the new file is open, with the old one's mode.
void RemoveEarlierOutput(const std::string& path);

// Nothing if the bytes are no table at all, and an error for one that is damaged or of a later
// version.
std::optional<absl::StatusOr<DebugTable>> AsDebugTable(std::string_view bytes);

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_OUTPUT_FILES_H_
