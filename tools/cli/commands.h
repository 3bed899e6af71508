// The subcommands of `irtrace`, apart from their command line. Each returns the exit code.

#ifndef IRTRACE_TOOLS_CLI_COMMANDS_H_
#define IRTRACE_TOOLS_CLI_COMMANDS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "irtrace/diag/rule.h"
#include "irtrace/ir/driver/compilation.h"
#include "irtrace/tools/cli/console.h"
#include "irtrace/tools/symbolize/symbolize.h"

namespace irtrace::cli {

inline constexpr std::string_view kVersion = "0.1.0";

struct CheckOptions {
  // Files, folders, and "-" for stdin.
  std::vector<std::string> models;
  ir::CompileOptions compile;
  // "-" is stdout.
  std::string sarif;
  bool json = false;
  bool show_outputs = false;
  bool all_frames = false;
  size_t max_errors = TextOptions::kDefaultMaxShown;
  size_t jobs = 1;
};
int Check(const CheckOptions& options, const Console& console);

int Print(const std::string& model, const ir::CompileOptions& options, const Console& console);

int Shapes(const std::string& model, ir::CompileOptions options, bool json, const Console& console);

struct WriteTableOptions {
  std::string model;
  std::string output;
  ir::CompileOptions compile;
  bool embed_source = false;
};
int WriteTable(const WriteTableOptions& options, const Console& console);

// `options.table` may also be a model, which is then compiled with `compile`.
int Symbolize(const SymbolizeOptions& options, ir::CompileOptions compile, const Console& console);

enum class Format : uint8_t { kText, kMarkdown, kSarif, kHtml };
int Explain(const std::vector<std::string>& paths, Format format, bool all_frames,
            const Console& console);

// Every rule that the tools can report.
RuleSet AllRules();

// Lists the rules, explains one, or with `markdown` writes the whole reference.
int Rules(const std::string& id, bool markdown, const Console& console);

// Parses a command line, without the program's name, and runs it.
int Main(std::vector<std::string> arguments, const Console& console);

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_COMMANDS_H_
