// A contract's requirements in words, each with the line that imposes it.

#ifndef IRTRACE_IR_DRIVER_CONTRACT_LINES_H_
#define IRTRACE_IR_DRIVER_CONTRACT_LINES_H_

#include <span>
#include <string>
#include <vector>

#include "irtrace/ir/analysis/sizes/requirements.h"
#include "irtrace/trace/source_frame.h"

namespace irtrace::ir {

struct ContractLine {
  // Python expressions. `broadcasts` may be empty.
  std::string holds;
  std::string broadcasts;
  std::string branch;
  std::string node;
  // The innermost frame of user code.
  SourceFrame source;
  std::string module;
  // The node was made within a library that `source` calls.
  bool in_library = false;

  std::string Either() const { return broadcasts.empty() ? holds : holds + " or " + broadcasts; }
  // "model.py:19", or else the node's name.
  std::string Place() const;
};

// These resolve the nodes' origins in the current manager.
ContractLine LineOf(const Node& node);
std::vector<ContractLine> LinesOf(std::span<const Requirement> requirements);

// The conditions, their places and perhaps their source text, in columns. A module of a library, a
// branch and a case that holds only by broadcasting each follow on a line of their own.
std::vector<std::string> AlignedLines(std::span<const ContractLine> lines, bool with_source);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_DRIVER_CONTRACT_LINES_H_
