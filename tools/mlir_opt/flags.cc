#include "irtrace/tools/mlir_opt/flags.h"

#include <cstdlib>
#include <utility>

#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

namespace irtrace::mlir_opt {
namespace {

namespace cl = llvm::cl;

constexpr const char* kFormatVariable = "IRTRACE_MESSAGE_FORMAT";

// Without its prefix, unless the tool has a flag of that name: LLVM would abort.
llvm::StringRef Free(llvm::StringLiteral prefixed) {
  const llvm::StringRef plain = prefixed.split('-').second;
  return cl::getRegisteredOptions().contains(plain) ? prefixed : plain;
}

struct Registered {
  cl::OptionCategory category{"irtrace options"};
  const cl::cat ours{category};
  const cl::value_desc file{"FILE"};

  cl::opt<std::string> format{
      Free("irtrace-message-format"), ours, cl::value_desc("irtrace|mlir"),
      cl::desc("How diagnostics are printed (default: $IRTRACE_MESSAGE_FORMAT, else irtrace)")};
  cl::opt<unsigned> jobs{Free("irtrace-jobs"), ours, cl::value_desc("N"),
                         cl::desc("Run passes on N threads (default: one for each core)")};
  cl::opt<std::string> sarif{Free("irtrace-sarif"), ours, file,
                             cl::desc("Also write diagnostics as SARIF")};
  cl::opt<std::string> table{Free("irtrace-debug-table"), ours, file,
                             cl::desc("Write a debug table of the result's operations")};
  cl::opt<std::string> dump_dir{Free("irtrace-dump-dir"), ours, cl::value_desc("DIR"),
                                cl::desc("Leave failure dumps under DIR")};
  cl::opt<bool> no_dump{Free("irtrace-no-dump"), ours, cl::desc("Leave no failure dump")};
  cl::opt<bool> no_audit{Free("irtrace-no-audit"), ours,
                         cl::desc("Do not look for passes that drop locations")};
  cl::list<std::string> path_map{Free("irtrace-path-map"), ours, cl::value_desc("FROM=TO"),
                                 cl::desc("Look under TO for Python files that were under FROM")};
  cl::opt<bool> all_frames{Free("irtrace-all-frames"), ours,
                           cl::desc("Show library frames one by one")};
  cl::opt<bool> strict{Free("irtrace-warnings-as-errors"), ours,
                       cl::desc("Fail on any warning or error")};
};

const Registered* g_registered = nullptr;

// MLIR loads a plugin as it meets the flag, and its configuration keeps no record.
std::vector<std::string> PluginArguments() {
  std::vector<std::string> arguments;
  for (const char* name : {"load-dialect-plugin", "load-pass-plugin"}) {
    const auto* paths =
        static_cast<cl::list<std::string>*>(cl::getRegisteredOptions().lookup(name));
    if (paths == nullptr) continue;
    for (const std::string& path : *paths) arguments.push_back(Cat("--", name, "=", path));
  }
  return arguments;
}

// These two return the complaint, if there is one.
std::string ReadFormat(std::string_view origin, std::string_view format, Flags& flags) {
  flags.mlir_messages = format == "mlir";
  if (flags.mlir_messages || format == "irtrace" || format.empty()) return "";
  return Cat(origin, " is '", format, "', and not irtrace or mlir");
}

std::string Read(const Registered& given, Flags& flags) {
  flags.sarif = given.sarif;
  flags.debug_table = given.table;
  flags.audit = !given.no_audit;
  flags.all_frames = given.all_frames;
  flags.warnings_as_errors = given.strict;
  flags.jobs = given.jobs;
  flags.dump = {.enabled = !given.no_dump, .directory = given.dump_dir};
  if (given.no_dump && !given.dump_dir.empty())
    return "--dump-dir and --no-dump exclude each other";
  for (const llvm::StringRef mapping : given.path_map) {
    if (!mapping.contains('=')) return Cat("--path-map takes FROM=TO, not '", mapping.str(), "'");
    const auto [from, to] = mapping.split('=');
    flags.path_map.push_back({from.str(), to.str()});
  }
  return given.format.empty() ? "" : ReadFormat("--message-format", given.format, flags);
}

}  // namespace

std::string Flags::Tool() const { return llvm::sys::path::filename(program).str(); }

void Flags::Complain(std::string_view cause) const {
  std::string text = Cat(Printable(Tool()), ": ");
  for (const std::string_view line : SplitLines(cause)) Append(text, Printable(line), "\n");
  llvm::errs() << WithoutRunnerCommands(text);
}

void RegisterFlags() {
  static Registered registered;
  g_registered = &registered;
}

std::optional<Flags> ReadFlags(std::string program) {
  Flags flags{.program = std::move(program), .plugins = PluginArguments()};
  const char* format = std::getenv(kFormatVariable);
  std::string complaint = format != nullptr ? ReadFormat(kFormatVariable, format, flags) : "";
  if (complaint.empty() && g_registered != nullptr) complaint = Read(*g_registered, flags);
  if (complaint.empty()) return flags;
  flags.Complain(complaint);
  return std::nullopt;
}

}  // namespace irtrace::mlir_opt
