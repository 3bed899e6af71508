// From what stands for a model on the command line to its compilation.

#ifndef IRTRACE_TOOLS_CLI_MODELS_H_
#define IRTRACE_TOOLS_CLI_MODELS_H_

#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "irtrace/ir/driver/compilation.h"

namespace irtrace::cli {

// A file or "-" itself, or the models under a folder in the order of their paths. Hidden files and
// folders, links to folders, and dumps are passed over. Fails if that leaves none.
absl::StatusOr<std::vector<std::string>> ModelsAt(const std::string& argument);

// What messages call the model.
inline std::string NameOfModel(const std::string& path) {
  return path == "-" ? ir::kPipedModel : path;
}

// The files that the command line names for reading.
inline std::vector<std::string> InputsOf(std::vector<std::string> models,
                                         const ir::CompileOptions& options) {
  if (!options.lines_from.empty()) models.push_back(options.lines_from);
  return models;
}

// For "-", the model is read from `in`.
std::unique_ptr<ir::Compilation> Compile(const std::string& path, const ir::CompileOptions& options,
                                         std::istream& in);

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_MODELS_H_
