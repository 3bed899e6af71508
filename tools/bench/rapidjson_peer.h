// Writes the SARIF log that SarifSink does, by direct calls of RapidJSON's writer.
//
// It handles only the benchmark's reports: one rule, ASCII text, plain relative paths, and a range
// within one line for every frame. So it is spared the checks that SarifSink makes.

#ifndef IRTRACE_TOOLS_BENCH_RAPIDJSON_PEER_H_
#define IRTRACE_TOOLS_BENCH_RAPIDJSON_PEER_H_

#include <functional>
#include <string_view>

#include "irtrace/diag/report.h"

namespace irtrace::bench {

using Output = std::function<void(std::string_view)>;

// Passes the log to `output` in pieces.
void WriteSarifWithRapidJson(const Run& run, const Output& output);

// Whether both parse, and to equal values.
bool SameJson(std::string_view a, std::string_view b);

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_RAPIDJSON_PEER_H_
