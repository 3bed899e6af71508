// The stored form of reports, from which any renderer can run later and elsewhere.
//
//   WriteFile("analyze_fail.pb", SerializeRun(run));
//   absl::StatusOr<Run> again = ParseRun(bytes);
//
// proto/report.proto is the format. Every release reads the files of all earlier ones.

#ifndef IRTRACE_DIAG_STORE_STORE_H_
#define IRTRACE_DIAG_STORE_STORE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "irtrace/diag/report.h"

namespace irtrace {

inline constexpr uint32_t kReportFormatVersion = 1;

// Equal runs give equal bytes. Resolves lazy stacks. So that the result can always be read, an
// index of a graph or frame that does not exist is dropped, and a mark is cut to its label.
std::string SerializeRun(const Run& run);

// Safe on any bytes. In the result, enums, marks and indexes of graphs and frames are in range; an
// edge may have a missing end, as Diagram allows. A file that would expand to more than 64 MiB plus
// 512 times its size is refused.
absl::StatusOr<Run> ParseRun(std::string_view bytes);

}  // namespace irtrace

#endif  // IRTRACE_DIAG_STORE_STORE_H_
