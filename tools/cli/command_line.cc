#include <algorithm>
#include <cstdint>
#include <map>
#include <ostream>
#include <thread>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/tools/cli/commands.h"

namespace irtrace::cli {
namespace {

constexpr const char* kModelHelp =
    "An .onnx, .onnxtxt, .textproto, .json or .ir file, or - for stdin";

// An option that may be given many times, with one value each time.
template <typename Add>
CLI::Option* Repeated(CLI::App& command, const std::string& name, const std::string& type,
                      const std::string& help, const Add& add) {
  return command
      .add_option_function<std::vector<std::string>>(
          name,
          [add](const std::vector<std::string>& values) { std::ranges::for_each(values, add); },
          help)
      ->allow_extra_args(false)
      ->type_name(type);
}

void AddModel(CLI::App& command, std::string& model) {
  command.add_option("MODEL", model, kModelHelp)->required()->type_name("");
}

void AddPathMap(CLI::App& command, std::vector<PathPrefix>& path_map) {
  Repeated(command, "--path-map", "FROM=TO", "Look under TO for source files that were under FROM",
           [&path_map](const std::string& value) {
             const size_t equals = value.find('=');
             if (equals == std::string::npos)
               throw CLI::ValidationError("--path-map",
                                          "'" + value + "' is not of the form FROM=TO");
             path_map.push_back({value.substr(0, equals), value.substr(equals + 1)});
           });
}

void AddLinesFrom(CLI::App& command, ir::CompileOptions& options) {
  command
      .add_option("--lines-from", options.lines_from,
                  "Take Python lines from this model, as it was before an optimiser stripped them")
      ->type_name("ORIGINAL");
}

ir::RuleLevel ParseRuleLevel(const std::string& text) {
  const auto bad = [](const std::string& why) { return CLI::ValidationError("--level", why); };
  const size_t equals = text.find('=');
  if (equals == std::string::npos) throw bad("'" + text + "' is not of the form RULE=LEVEL");
  const RuleSet rules = AllRules();
  const Rule* rule = rules.Find(text.substr(0, equals));
  if (rule == nullptr)
    throw bad("there is no rule '" + text.substr(0, equals) + "'; `irtrace rules` lists them");
  if (rule->id == kUnreadableInput.id || rule->id == ir::kSyntaxError.id)
    throw bad(absl::StrCat(rule->name, " is always an error, since nothing was checked"));
  const std::string name = text.substr(equals + 1);
  for (const Level level : {Level::kNone, Level::kNote, Level::kWarning, Level::kError}) {
    if (absl::EqualsIgnoreCase(name, LevelName(level))) return {std::string(rule->id), level};
  }
  throw bad("'" + name + "' is not one of none, note, warning and error");
}

template <typename Value>
Value Parsed(const char* option, absl::StatusOr<Value> parsed) {
  if (!parsed.ok()) throw CLI::ValidationError(option, std::string(parsed.status().message()));
  return *std::move(parsed);
}

void AddInputOptions(CLI::App& command, ir::InputOptions& inputs) {
  const auto once = [&inputs](const char* option, const std::string& name) {
    if (std::ranges::count(inputs.shapes, name, &ir::InputShape::name) > 0 ||
        std::ranges::count(inputs.types, name, &ir::InputType::name) > 0)
      throw CLI::ValidationError(option, "'" + name + "' is given twice");
  };
  Repeated(command, "--dim", "NAME=N|LO..HI[:STEP]",
           "Give a dynamic dim this size in all inputs, or require that every size of a range runs",
           [&inputs](const std::string& value) {
             const ir::DimRange range = Parsed("--dim", ir::ParseDimRange(value));
             if (std::ranges::count(inputs.dims, range.name, &ir::DimRange::name) > 0)
               throw CLI::ValidationError("--dim", "'" + range.name + "' is given twice");
             inputs.dims.push_back(range);
           });
  Repeated(
      command, "--input-shape", "NAME=D,D,...",
      "Give an input this shape, such as x=1,3,224,224 or x:1x3x224x224. A dim may also be a "
      "name or ?",
      [&inputs, once](const std::string& value) {
        for (const ir::InputShape& shape : Parsed("--input-shape", ir::ParseInputShapes(value))) {
          once("--input-shape", shape.name);
          inputs.shapes.push_back(shape);
        }
      });
  Repeated(command, "--input", "NAME=TYPE",
           "Give an input this type, and perhaps values, such as t=f32[1] or flag=bool[1]{0}",
           [&inputs, once](const std::string& value) {
             const ir::InputType input = Parsed("--input", ir::ParseInputType(value));
             once("--input", input.name);
             inputs.types.push_back(input);
           });
}

void AddCompileOptions(CLI::App& command, ir::CompileOptions& options) {
  AddInputOptions(command, options.inputs);
  command
      .add_option_function<std::string>(
          "--runtime", [&options](const std::string& /*name*/) { options.for_onnxruntime = true; },
          "Also check that this runtime has the model's versions, and a CPU kernel for each node")
      ->check(CLI::IsMember({"onnxruntime"}))
      ->type_name("");
  Repeated(
      command, "--level", "RULE=LEVEL",
      "Report a rule, given by id or name, as none, note, warning or error",
      [&options](const std::string& value) { options.levels.push_back(ParseRuleLevel(value)); });
  std::string names;
  for (const ir::Pass& pass : ir::AllPasses())
    absl::StrAppend(&names, names.empty() ? "" : ", ", pass.name);
  Repeated(command, "--passes", "PASS,...", "Run these passes first: " + names,
           [&options, names](const std::string& name) {
             const ir::Pass* pass = ir::FindPass(name);
             if (pass == nullptr)
               throw CLI::ValidationError(
                   "--passes", "there is no pass '" + name + "'; the passes are " + names);
             options.passes.push_back(*pass);
           })
      ->delimiter(',');
  AddLinesFrom(command, options);
  AddPathMap(command, options.path_map);
}

void AddCheckOptions(CLI::App& command, CheckOptions& options) {
  ContextOptions& context = options.compile.context;
  command
      .add_option("MODEL", options.models,
                  absl::StrCat(kModelHelp, ". A folder means the models under it"))
      ->required()
      ->type_name("");
  AddCompileOptions(command, options.compile);
  command
      .add_option("--sarif", options.sarif,
                  "Also write the results as SARIF; a name in .gz is compressed, and - is stdout")
      ->type_name("FILE");
  command.add_flag("--json", options.json, "Also print the results as one JSON object");
  command
      .add_option("--max-errors", options.max_errors,
                  "Print at most this many errors of a model, and as many warnings; 0 is all")
      ->check(CLI::Range(0, INT32_MAX).description(""))
      ->capture_default_str()
      ->type_name("N");
  command
      .add_option("--source-root", context.source_root,
                  "The folder that SARIF paths are relative to")
      ->type_name("DIR");
  command.add_flag("--show-outputs", options.show_outputs,
                   "Print the type of each output, as NAME: f32[1,N,?]");
  CLI::Option* folder =
      command
          .add_option("--dump-dir", context.dump.directory,
                      "Where a failure leaves analyze_fail.{ir,html,sarif,pb}; the default is "
                      "$IRTRACE_DUMP_DIR, or else a private temporary folder")
          ->type_name("DIR");
  command
      .add_flag_callback(
          "--no-dump", [&context] { context.dump.enabled = false; }, "Leave no dump")
      ->excludes(folder);
  command.add_flag_callback(
      "--full-dump", [&context] { context.snapshot.max_listed_nodes = SIZE_MAX; },
      "List every node in the dump, however large the model");
  command.add_flag("--all-frames", options.all_frames, "Show library frames too");
  command.add_flag("--warnings-as-errors", context.warnings_as_errors, "Fail on warnings too");
  options.jobs = std::max(1U, std::thread::hardware_concurrency());
  command
      .add_option("-j,--jobs", options.jobs,
                  "Check this many models at once; the output is the same for any number")
      ->check(CLI::Range(1, 1024))
      ->type_name("N");
  command.footer(
      "Exit code: 0 if there is no error, 1 if there are errors, 2 for bad usage or an unreadable "
      "input.");
}

void AddTableOptions(CLI::App& command, WriteTableOptions& options) {
  AddModel(command, options.model);
  command.add_option("-o,--output", options.output, "The table's file, or - for stdout")
      ->required()
      ->type_name("FILE");
  command.add_flag("--embed-source", options.embed_source,
                   "Put the source text into the table, and not only its hash");
  AddCompileOptions(command, options.compile);
}

void AddSymbolizeOptions(CLI::App& command, SymbolizeOptions& options) {
  const auto append_to = [](std::vector<std::string>& list) {
    return [&list](const std::string& value) { list.push_back(value); };
  };
  command
      .add_option("MODEL_OR_TABLE", options.table,
                  "A model, or a table that `irtrace table` or a TableBuilder wrote")
      ->required()
      ->type_name("");
  command
      .add_option("QUERY", options.queries,
                  "A handle, nested handles as 7,3 (innermost first), or a node's name")
      ->type_name("");
  Repeated(command, "--name", "NAME", "A node's name, even if it looks like a handle",
           append_to(options.names));
  Repeated(command, "--at", "FILE[:LINE]", "The handles that came from this place",
           append_to(options.at));
  Repeated(command, "--module", "PATH", "The handles that came from this module",
           append_to(options.modules));
  command.add_flag("--json", options.json, "Print one JSON object for each answer");
  command
      .add_option("--top-type", options.top_type, "The type of the top module, for the hierarchy")
      ->type_name("TYPE");
  command
      .add_option("--title", options.title,
                  "Spell answers as TorchScript does, under \"Traceback of TITLE\"")
      ->type_name("TITLE");
  AddPathMap(command, options.path_map);
  command.footer(
      "With nothing to look up, it copies stdin and adds the source of each handle or node that is "
      "mentioned.");
}

}  // namespace

int Main(std::vector<std::string> arguments, const Console& console) {
  CLI::App app("Finds the faults of a model without running it, and shows the Python line of each.",
               "irtrace");
  app.set_version_flag("--version", absl::StrCat("irtrace ", kVersion));
  app.require_subcommand(0, 1);
  app.footer(
      "`irtrace COMMAND --help` lists a command's options. To begin:\nirtrace check model.onnx");
  int exit_code = kExitOk;
  // Only the command that is run declares its options, which shortens start-up.
  const auto add = [&](const char* name, const char* help, auto declare, auto run) {
    CLI::App* command = app.add_subcommand(name, help)->footer("");
    command->preparse_callback([command, declare](size_t /*left*/) { declare(*command); });
    command->callback([&exit_code, run] { exit_code = run(); });
  };

  CheckOptions check;
  add(
      "check", "Check the types, shapes and structure of models",
      [&](CLI::App& command) { AddCheckOptions(command, check); },
      [&] { return Check(check, console); });

  std::string model;
  ir::CompileOptions compile{.context = {.dump = {.enabled = false}}};
  bool json = false;
  add(
      "shapes", "Print the input sizes that a model accepts, and the sizes that it gives",
      [&](CLI::App& command) {
        AddModel(command, model);
        command.add_flag("--json", json, "Print one JSON object");
        AddCompileOptions(command, compile);
      },
      [&] { return Shapes(model, compile, json, console); });

  std::vector<std::string> paths;
  std::string format = "text";
  bool all_frames = false;
  const std::map<std::string, Format> formats = {{"text", Format::kText},
                                                 {"markdown", Format::kMarkdown},
                                                 {"sarif", Format::kSarif},
                                                 {"html", Format::kHtml}};
  add(
      "explain", "Show stored reports again, with equal failures of many ranks as one",
      [&](CLI::App& command) {
        command.add_option("PATH", paths, "A dump, or a folder with dumps under it")
            ->required()
            ->type_name("");
        command.add_option("--format", format, "The form of the output")
            ->check(CLI::IsMember(formats))
            ->type_name("");
        command.add_flag("--all-frames", all_frames, "Show library frames too");
      },
      [&] { return Explain(paths, formats.at(format), all_frames, console); });

  add(
      "print", "Print a model as typed IR, with the origin of each node",
      [&](CLI::App& command) {
        AddModel(command, model);
        AddCompileOptions(command, compile);
      },
      [&] { return Print(model, compile, console); });

  std::string rule;
  bool markdown = false;
  add(
      "rules", "List the rules, or explain one with an example and its fix",
      [&](CLI::App& command) {
        command.add_option("ID", rule, "A rule's id or name")->type_name("");
        command.add_flag("--markdown", markdown, "Write Markdown");
      },
      [&] { return Rules(rule, markdown, console); });

  WriteTableOptions table{.compile = compile};
  add(
      "table", "Write a debug table, which maps node names and handles to source",
      [&](CLI::App& command) { AddTableOptions(command, table); },
      [&] { return WriteTable(table, console); });

  SymbolizeOptions symbolize;
  add(
      "symbolize", "Find the source of the nodes and handles that a runtime's errors name",
      [&](CLI::App& command) {
        AddSymbolizeOptions(command, symbolize);
        AddLinesFrom(command, compile);
      },
      [&] { return Symbolize(symbolize, compile, console); });

  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request, console.out, console.err);
    return kExitOk;
  } catch (const CLI::Error& error) {
    return console.Refuse(absl::StrCat(error.what(), " (see --help)"));
  }
  if (app.get_subcommands().empty()) {
    console.err << app.help();
    return kExitUnusable;
  }
  return console.out.flush() || exit_code == kExitUnusable
             ? exit_code
             : console.Refuse("cannot write the output");
}

}  // namespace irtrace::cli
