// A large inlined program for benchmarks, as plain data, so that a peer can be given the same
// locations.

#ifndef IRTRACE_TRACE_TESTING_WORKLOAD_H_
#define IRTRACE_TRACE_TESTING_WORKLOAD_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {

struct TableWorkload {
  enum class Shape : uint8_t {
    // Many instances of 200 module classes, as in a model written by hand.
    kRepeatedLayers,
    // Every module has a class of its own, so no two operations share a place.
    kDistinctPlaces,
  };

  // An operation, or a call of a module.
  struct Site {
    // The call that this lies within, as an index into `calls`.
    std::optional<size_t> caller;
    std::string file;
    uint32_t line = 0;
    uint32_t column = 0;
    uint32_t end_column = 0;
    // The operator, or the callee's instance name and class.
    std::string name;
    std::string type;
  };

  // Callers come first. Every callee is the function "forward".
  std::vector<Site> calls;
  // Their stacks are 4 to 6 deep, and no two are the same.
  std::vector<Site> operations;
};

// The same for the same arguments.
TableWorkload MakeTableWorkload(size_t operations, TableWorkload::Shape shape);

// Stamps the operations, in order.
std::vector<DebugInfo> TraceWorkload(const TableWorkload& workload, TraceManager& traces);

// The table of a traced program, with the handles 1, 2, ... in order.
std::string WriteTable(const TableWorkload& workload, const TraceManager& traces,
                       const std::vector<DebugInfo>& operations);

// Both at once.
std::string WriteTable(const TableWorkload& workload);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TESTING_WORKLOAD_H_
