// Parses one Python function whose values are vectors, each known only by its length.
//
//   def net(x=4):
//       y = relu(x) if x else mul(x, x)

#ifndef IRTRACE_EXAMPLES_THROWING_HOST_FRONTEND_H_
#define IRTRACE_EXAMPLES_THROWING_HOST_FRONTEND_H_

#include <map>
#include <string>
#include <vector>

#include "irtrace/trace/debug_info.h"

namespace throwing_host {

struct Graph;

struct Node {
  std::string name;
  std::string op;
  std::vector<std::string> operands;
  irtrace::DebugInfo debug_info;
  // For an "if": one graph for each side.
  std::vector<Graph> branches;
};

using Lengths = std::map<std::string, int>;

struct Graph {
  irtrace::DebugInfo debug_info;
  std::vector<Node> nodes = {};
};

struct Function {
  Lengths parameters;
  Graph body;
};

// Stamps into the current manager. Throws std::invalid_argument for what it cannot read.
Function Parse(const std::string& path, const std::string& text);

}  // namespace throwing_host

#endif  // IRTRACE_EXAMPLES_THROWING_HOST_FRONTEND_H_
