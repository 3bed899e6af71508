// Rules, diagnostics, contexts and reports.

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "irtrace/diag/diag.h"
#include "irtrace/diag/html/render_html.h"
#include "irtrace/diag/native_stack.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/python/native/bindings.h"
#include "irtrace/python/native/handles.h"
#include "irtrace/python/native/scopes.h"
#include "irtrace/trace/eval_stack.h"

namespace irtrace::python {
namespace {

using Strings = std::vector<std::string>;

constexpr std::string_view kPythonStack = "Python stack";
constexpr std::string_view kNativeStack = "native stack";

// The fields of an irtrace.Rule, and a view of them.
class RuleText {
 public:
  explicit RuleText(nb::handle rule) : fields_(nb::cast<Fields>(rule)) {}

  Rule rule() const {
    const auto& [id, name, message, level, summary, description, help] = fields_;
    return {id, name, static_cast<Level>(level), message, summary, description, help};
  }

 private:
  using Fields = std::tuple<std::string, std::string, std::string, uint8_t, std::string,
                            std::string, std::string>;

  Fields fields_;
};

// A report, with what its renderers need beside it.
struct Kept {
  // Of that one report.
  Run run;
  std::string dump_note{};

  const Report& report() const { return *run.reports[0]; }
};

// The stacks that every report has would drown its message, so they are shown only on request.
Report WithoutOwnStacks(Report report) {
  const bool has_place = UserPlaceOf(report) != nullptr;
  std::erase_if(report.stacks, [&](const Stack& stack) {
    return stack.title() == kNativeStack || (has_place && stack.title() == kPythonStack);
  });
  return report;
}

std::string DumpFolder(std::string_view note) {
  constexpr std::string_view kLead = "full report: ";
  if (!note.starts_with(kLead)) return "";
  note.remove_prefix(kLead.size());
  return Text(note.substr(0, note.rfind("/analyze_fail.ir")));
}

nb::tuple ReportFields(const Kept& kept) {
  const Report report = WithoutOwnStacks(kept.report());
  const SourceFrame* primary = PlacesOf(report).primary;
  const NodeSnapshot node = report.snapshot.node.value_or(NodeSnapshot());
  return nb::make_tuple(
      static_cast<int>(report.level), Text(report.rule->id), Text(report.rule->name),
      report.message, node.name, node.op, ModulePath(ModulesOf(report)),
      FrameFields(primary != nullptr ? *primary : SourceFrame()),
      RenderText(report) + RenderDumpNote(kept.dump_note), DumpFolder(kept.dump_note));
}

// Holds reports until Python takes them. A sink that called Python would wait for the GIL under the
// context's lock, for which the GIL's holder may be waiting.
class Mailbox : public Sink {
 public:
  ~Mailbox() override { LeaveContexts(); }

  void Write(const Run& run, const std::string& dump_note) override {
    const std::lock_guard lock(mutex_);
    if (!dump_note.empty()) note_ = dump_note;
    reports_.insert(reports_.end(), run.reports.begin(), run.reports.end());
  }

  std::vector<std::shared_ptr<const Report>> Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(reports_, {});
  }

  std::string note() {
    const std::lock_guard lock(mutex_);
    return note_;
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Report>> reports_;
  std::string note_;
};

struct Context {
  explicit Context(ContextOptions options) : context(std::move(options)) {
    context.AddSink(mailbox);
  }

  Kept Keep(std::shared_ptr<const Report> report) {
    const ContextOptions& options = context.options();
    std::string note = report->level == Level::kError ? mailbox.note() : "";
    return {{options.tool, options.version, "", options.source_root, {std::move(report)}},
            std::move(note)};
  }

  std::vector<Kept> KeepAll(std::vector<std::shared_ptr<const Report>> reports) {
    std::vector<Kept> all;
    all.reserve(reports.size());
    for (auto& report : reports) all.push_back(Keep(std::move(report)));
    return all;
  }

  Mailbox mailbox;
  DiagnosticContext context;
};

// Gives what a TextSink would print.
struct Printer {
  Printer() = default;
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;

  std::string out{};
  TextSink sink{{}, [this](std::string_view text) { out += text; }};
};

Diagnostic DiagnosticIn(Context& context, const Rule& rule) {
  const DiagnosticScope current(context.context);
  return Diagnostic(rule);
}

// A diagnostic that is being put together.
struct Draft {
  Draft(Context& owner, nb::handle rule, std::string message)
      : context(owner),
        diagnostic(DiagnosticContext::Current() == &owner.context
                       ? Diagnostic(RuleText(rule).rule())
                       : DiagnosticIn(owner, RuleText(rule).rule())) {
    diagnostic.SetMessage(std::move(message));
  }

  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    while (!sections.empty()) sections.pop_back();
  }

  // The failure's report, if it is one.
  std::optional<Kept> Fail() {
    // A failure that is suppressed, or lies within a trial, leaves no report in the context.
    Report brief{.rule = CopyRule(diagnostic.rule()), .message = diagnostic.message()};
    const absl::Status status = diagnostic.Fail();
    if (status.ok()) return std::nullopt;
    if (auto report = context.context.Find(status)) return context.Keep(std::move(report));
    return Kept{{.reports = {std::make_shared<Report>(std::move(brief))}}};
  }

  Context& context;
  Diagnostic diagnostic;
  std::vector<std::unique_ptr<Diagnostic::Section>> sections;
};

SourceFrame PlaceOf(Handle of) { return UserFrame(of.manager(), of.info); }

void BindRules(nb::module_& module) {
  module.def("check_rules", [](const nb::list& rules) {
    std::vector<RuleText> texts;
    for (const nb::handle rule : rules) texts.emplace_back(rule);
    std::vector<Rule> views;
    views.reserve(texts.size());
    for (const RuleText& text : texts) views.push_back(text.rule());
    Require(RuleSet::FromList(views));
  });
  module.def("format_message", [](nb::handle rule, const Strings& arguments) {
    const std::vector<std::string_view> views(arguments.begin(), arguments.end());
    return Require(FormatMessage(RuleText(rule).rule(), views));
  });
  const Rule& lost = kLostLocation;
  module.attr("LOST_LOCATION") =
      nb::make_tuple(Text(lost.id), Text(lost.name), Text(lost.message),
                     static_cast<int>(lost.level), Text(lost.summary), Text(lost.description));
}

void BindReports(nb::module_& module) {
  nb::class_<Kept>(module, "Report")
      .def("fields", &ReportFields)
      .def("same_as", [](const Kept& a, const Kept& b) { return &a.report() == &b.report(); })
      .def("full_text",
           [](const Kept& kept) {
             return RenderText(kept.report(), {.all_frames = true}) +
                    RenderDumpNote(kept.dump_note);
           })
      .def("html", [](const Kept& kept) { return RenderHtml(kept.run); })
      .def("__getstate__",
           [](const Kept& kept) {
             return nb::make_tuple(Bytes(SerializeRun(kept.run)), kept.dump_note);
           })
      .def("__setstate__", [](Kept& kept, const std::pair<nb::bytes, std::string>& state) {
        Run run = Require(ParseRun(View(state.first)));
        if (run.reports.size() != 1) throw nb::value_error("a pickled report holds one report");
        new (&kept) Kept{std::move(run), state.second};
      });
  module.def("parse_reports", [](const nb::bytes& stored) {
    Run run = Require(ParseRun(View(stored)));
    std::vector<Kept> all;
    for (const auto& report : std::exchange(run.reports, {})) {
      all.emplace_back(Kept{run}).run.reports = {report};
    }
    return all;
  });
  nb::class_<Printer>(module, "Printer")
      .def(nb::init<>())
      .def("add",
           [](Printer& printer, const Kept& kept) {
             const Run run{.reports = {std::make_shared<Report>(WithoutOwnStacks(kept.report()))}};
             printer.sink.WriteEarly(run, kept.dump_note);
             return std::exchange(printer.out, {});
           })
      .def("counts", [](Printer& printer) {
        printer.sink.EndEarly();
        return std::exchange(printer.out, {});
      });
}

void BindContext(nb::module_& module) {
  nb::class_<Context>(module, "Context")
      .def("__init__",
           [](Context* self, std::string tool, std::string version, std::string name,
              std::string artifact, std::string source_root, uint8_t verbosity,
              bool warnings_as_errors, bool dump, std::string dump_directory) {
             new (self) Context({.tool = std::move(tool),
                                 .version = std::move(version),
                                 .name = std::move(name),
                                 .artifact = std::move(artifact),
                                 .source_root = std::move(source_root),
                                 .verbosity = static_cast<Verbosity>(verbosity),
                                 .warnings_as_errors = warnings_as_errors,
                                 .dump = {dump, std::move(dump_directory)}});
           })
      .def("set_level",
           [](Context& self, const std::string& pattern, uint8_t level) {
             Require(self.context.SetLevel(pattern, static_cast<Level>(level)));
           })
      .def("suppress", [](Context& self,
                          const std::string& pattern) { Require(self.context.Suppress(pattern)); })
      .def("verbosity", [](Context& self) { return static_cast<int>(self.context.verbosity()); })
      .def("take", [](Context& self) { return self.KeepAll(self.mailbox.Take()); })
      .def("reports", [](Context& self) { return self.KeepAll(self.context.run().reports); })
      .def("flush", [](Context& self) { self.context.Flush(); })
      .def("write_sarif", [](Context& self, std::string path) {
        SarifSink sarif(std::move(path));
        sarif.Write(self.context.run(), "");
        Require(sarif.Close(), PyExc_OSError);
      });
}

void BindDraft(nb::module_& module) {
  nb::class_<Draft>(module, "Draft")
      .def(nb::init<Context&, nb::handle, std::string>(), nb::keep_alive<1, 2>())
      .def("set_level",
           [](Draft& self, uint8_t level) { self.diagnostic.SetLevel(static_cast<Level>(level)); })
      .def("at", [](Draft& self,
                    Handle of) { self.diagnostic.SetSnapshot(SnapshotOf(of.manager(), of.info)); })
      .def("add_location",
           [](Draft& self, Handle of, std::string label) {
             self.diagnostic.AddLocation(PlaceOf(of), std::move(label));
           })
      .def("add_stack",
           [](Draft& self, std::string title, Handle of) {
             self.diagnostic.AddStack(
                 Stack(std::move(title), SnapshotOf(of.manager(), of.info).frames));
           })
      .def("add_native_stack", [](Draft& self) { self.diagnostic.AddStack(CaptureNativeStack()); })
      .def("add_step",
           [](Draft& self, std::string message, Handle of,
              const std::vector<std::pair<std::string, std::string>>& state) {
             self.diagnostic.AddStep(
                 {PlaceOf(of), std::move(message), {state.begin(), state.end()}});
           })
      .def("add_diagram",
           [](Draft& self, std::string description,
              const std::vector<std::pair<std::string, Handle>>& nodes,
              const std::vector<std::tuple<size_t, size_t, std::string>>& edges) {
             Diagram diagram{std::move(description)};
             for (const auto& [label, of] : nodes) diagram.nodes.push_back({label, PlaceOf(of)});
             for (const auto& [from, to, label] : edges) diagram.edges.push_back({from, to, label});
             self.diagnostic.AddDiagram(std::move(diagram));
           })
      .def("add_note",
           [](Draft& self, std::string title, Strings lines) {
             self.diagnostic.AddNote(std::move(title), std::move(lines));
           })
      .def("add_help",
           [](Draft& self, std::string help) { self.diagnostic.AddHelp(std::move(help)); })
      .def("add_tag", [](Draft& self, std::string tag) { self.diagnostic.AddTag(std::move(tag)); })
      .def("set_causes",
           [](Draft& self, const std::vector<std::pair<std::string, std::string>>& given) {
             std::vector<Cause> causes;
             causes.reserve(given.size());
             for (const auto& [type, message] : given) causes.push_back({type, message});
             self.diagnostic.SetCause(nullptr, std::move(causes));
           })
      .def("log",
           [](Draft& self, uint8_t verbosity, nb::handle text) {
             self.diagnostic.Log(static_cast<Verbosity>(verbosity),
                                 [&] { return nb::cast<std::string>(text()); });
           })
      .def("open_section",
           [](Draft& self, uint8_t verbosity, nb::handle title) {
             self.sections.push_back(std::make_unique<Diagnostic::Section>(
                 self.diagnostic, static_cast<Verbosity>(verbosity),
                 [&] { return nb::cast<std::string>(title()); }));
           })
      .def("close_section",
           [](Draft& self) {
             if (!self.sections.empty()) self.sections.pop_back();
           })
      .def("has_log", [](Draft& self) { return self.diagnostic.has_log(); })
      .def("emit",
           [](Draft& self) {
             SyncScopes();
             self.diagnostic.Emit();
           })
      .def("fail", [](Draft& self) {
        SyncScopes();
        return self.Fail();
      });
}

}  // namespace

std::shared_ptr<void> OpenContext(nb::handle context) {
  return std::make_shared<DiagnosticScope>(nb::cast<Context&>(context).context);
}

std::shared_ptr<void> OpenInFlight(nb::handle diagnostic) {
  return std::make_shared<InFlight>(nb::cast<Draft&>(diagnostic).diagnostic);
}

std::shared_ptr<void> OpenTrial() { return std::make_shared<TrialScope>(); }

void BindDiagnostics(nb::module_& module) {
  module.attr("PYTHON_STACK") = Text(kPythonStack);
  module.def("has_eval_frames", [] {
    SyncScopes();
    return InnermostFrame() != nullptr;
  });
  module.def("in_trial", [] {
    SyncScopes();
    return TrialScope::Open();
  });
  BindRules(module);
  BindReports(module);
  BindContext(module);
  BindDraft(module);
}

}  // namespace irtrace::python
