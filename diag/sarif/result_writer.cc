#include "irtrace/diag/sarif/result_writer.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "irtrace/diag/markdown.h"
#include "irtrace/diag/sarif/json_buffer.h"
#include "irtrace/diag/sarif/spelling.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace::sarif {
namespace {

// GitHub's limits for one result.
constexpr size_t kMaxRelatedLocations = 999;
constexpr size_t kMaxSteps = 10000;
// Keeps one result a small part of GitHub's limit for the whole log.
constexpr size_t kMaxMessageBytes = size_t{256} << 10;
constexpr size_t kMaxInputs = 100;

template <typename T>
bool RepeatsAnEarlier(const std::vector<T>& items, size_t index) {
  const auto here = items.begin() + static_cast<ptrdiff_t>(index);
  return std::find(items.begin(), here, *here) != here;
}

}  // namespace

class ResultWriter::Json : public JsonBuffer {
 public:
  void BeginRun(const Run& run) {
    Raw(std::exchange(has_run_, true) ? ",\n{\"results\":[" : "\n{\"results\":[");
    root_ = run.source_root;
    has_result_ = false;
    artifacts_.clear();
    fingerprints_.clear();
  }

  void Result(const Report& report) {
    const Places places = PlacesOf(report);
    const std::vector<ModuleName> modules = ModulesOf(report);
    const std::string module = ModulePath(modules);
    cuts_.clear();

    if (std::exchange(has_result_, true)) Raw(",");
    Raw("\n{\"ruleId\":");
    String(FirstOf({report.rule->id}));
    if (report.level == Level::kNone) Raw(R"(,"kind":"informational")");
    Field(R"(,"level":)", LevelName(report.level));
    ResultMessage(report, places);
    Raw(R"(,"locations":[{)");
    Physical(places.primary != nullptr ? *places.primary : WholeFile(report));
    LogicalLocations(modules, module, places.primary);
    Raw("}]");
    Related(places.related);
    Stacks(report);
    CodeFlow(report);
    if (!report.diagrams.empty()) {
      Graphs(report.diagrams);
    } else if (report.snapshot.node && !report.snapshot.node->operands.empty()) {
      InputsGraph(*report.snapshot.node);
    }

    const std::string fingerprint = Fingerprint(report, places.primary, module);
    Raw(R"(,"partialFingerprints":{"irtrace/v1":")");
    Raw(fingerprint);
    Number(":", CountUse(fingerprint));
    Raw("\"}");
    Properties(report, module);
    Raw("}");
  }

  void EndRun(const Run& run, absl::Span<const Rule* const> rules,
              absl::Span<const std::string> notices) {
    Raw("\n],\"tool\":{\"driver\":{\"name\":");
    String(FirstOf({run.tool}));
    Field(R"(,"version":)", run.version);
    List(R"(,"rules":[)", rules, [&](const Rule* rule) { Descriptor(*rule); });
    // GitHub wants the list even from a run that found nothing.
    if (rules.empty()) Raw(R"(,"rules":[])");
    Raw(R"(}},"columnKind":"unicodeCodePoints","originalUriBaseIds":{"SRCROOT":{"uri":)");
    String(FolderUri(root_));
    Raw("}}");
    if (!run.category.empty()) {
      Field(R"(,"automationDetails":{"id":)", run.category + "/");
      Raw("}");
    }
    Raw(R"(,"invocations":[{"executionSuccessful":true,"workingDirectory":{"uri":)");
    String(FolderUri(root_));
    Raw("}");
    List(R"(,"toolExecutionNotifications":[)", notices, [&](const std::string& notice) {
      Message(R"({"level":"warning","message":)", notice);
      Raw("}");
    });
    Raw("}]}");
  }

 private:
  size_t CountUse(std::string_view fingerprint) {
    uint64_t number = 0;
    std::from_chars(fingerprint.data(), fingerprint.data() + fingerprint.size(), number, 16);
    return ++fingerprints_[number];
  }

  std::string_view Bounded(std::string_view text, std::string& storage) {
    if (text.size() <= kMaxMessageBytes) return text;
    cuts_.push_back(Cat(text.size() - kMaxMessageBytes, " bytes of the message"));
    return storage = Abbreviated(text, kMaxMessageBytes);
  }

  void ResultMessage(const Report& report, const Places& places) {
    // A consumer shows the message and little else, so it carries the explanation.
    text_ = FirstOf({report.message, report.rule->name, report.rule->id});
    if (!places.made_by.empty()) Append(text_, "\n", places.made_by);
    if (report.snapshot.manager_was_full) Append(text_, "\n", kManagerWasFull);
    if (const auto& node = report.snapshot.node;
        node && !(node->operands.empty() && node->signature.empty())) {
      Append(text_, "\n", RenderNode(*node));
    }
    for (const Note& note : report.notes) {
      Append(text_, "\n", note.title, note.lines.empty() ? "" : ":");
      for (const std::string& line : note.lines) Append(text_, "\n  ", line);
    }
    for (const std::string& help : report.help) Append(text_, "\nhelp: ", help);
    std::string storage;
    const std::string_view text = Bounded(text_, storage);
    Raw(R"(,"message":{"text":)");
    MessageString(text);
    if (!report.log.empty() || !report.causes.empty()) {
      const std::string markdown = EscapeMarkdown(text) + "\n\n" + RenderLogAsMarkdown(report);
      Field(R"(,"markdown":)", DoubleBraces(Bounded(markdown, storage)));
    }
    Raw("}");
  }

  // GitHub shows no result without a file, so one that has none is put at the top of the tree.
  static SourceFrame WholeFile(const Report& report) {
    return {.file = std::string(FirstOf({report.artifact, "unknown"}))};
  }

  // The JSON from "physicalLocation" up to the first line number.
  std::string_view Artifact(const std::string& file) {
    const auto [entry, is_new] = artifacts_.try_emplace(file);
    if (is_new) {
      const Uri uri = UriOf(file, root_);
      entry->second =
          Cat(R"("physicalLocation":{"artifactLocation":{"uri":")", uri.text,
              uri.under_root ? R"(","uriBaseId":"SRCROOT)" : "", R"("},"region":{"startLine":)");
    }
    return entry->second;
  }

  void Physical(const SourceFrame& source) {
    const Region region = RegionOf(source);
    Number(Artifact(source.file), region.start_line);
    if (region.start_column != 0) Number(R"(,"startColumn":)", region.start_column);
    if (region.end_line != region.start_line) Number(R"(,"endLine":)", region.end_line);
    if (region.end_column != 0) Number(R"(,"endColumn":)", region.end_column);
    Snippet(region.snippet);
    if (!region.context.empty()) {
      Number(R"(},"contextRegion":{"startLine":)", region.start_line);
      if (region.end_line != region.start_line) Number(R"(,"endLine":)", region.end_line);
      Snippet(region.context);
    }
    Raw("}}");
  }

  void Snippet(std::string_view text) {
    if (text.empty()) return;
    Field(R"(,"snippet":{"text":)", text);
    Raw("}");
  }

  // `path` is that of `modules`.
  void LogicalLocations(const std::vector<ModuleName>& modules, std::string_view path,
                        const SourceFrame* primary) {
    bool any = false;
    const auto begin = [&](std::string_view name) {
      Raw(std::exchange(any, true) ? R"(,{"name":)" : R"(,"logicalLocations":[{"name":)");
      String(name);
    };
    if (primary != nullptr && !primary->function.empty()) {
      begin(primary->function);
      Raw(R"(,"kind":"function"})");
    }
    for (size_t i = modules.size(); i-- > 0;) {
      if (modules[i].instance.empty()) continue;
      begin(modules[i].instance);
      Field(R"(,"fullyQualifiedName":)", path);
      path.remove_suffix(std::min(path.size(), modules[i].instance.size() + 1));
      Field(R"(,"decoratedName":)", modules[i].type);
      Raw(R"(,"kind":"module"})");
    }
    if (any) Raw("]");
  }

  // A location object's members, without its braces.
  void LocationMembers(const SourceFrame& source, std::string_view text) {
    if (source.known()) {
      Physical(source);
      Raw(",");
    }
    Message(R"("message":)", text);
  }

  void Related(const std::vector<LabelledLocation>& related) {
    size_t count = 0;
    for (const LabelledLocation& location : related) {
      if (!location.source.known() || ++count > kMaxRelatedLocations) continue;
      Number(count == 1 ? R"(,"relatedLocations":[{"id":)" : R"(,{"id":)", count);
      Raw(",");
      LocationMembers(location.source, FirstOf({location.label, "related"}));
      Raw("}");
    }
    if (count > 0) Raw("]");
    if (count > kMaxRelatedLocations) {
      cuts_.push_back(Counted(count - kMaxRelatedLocations, "related location"));
    }
  }

  // Opens a stack frame or a step of a code flow. Both show the same location, so the eval stack
  // keeps this text in `frame_json_`.
  void FrameLocation(const StackFrame& frame, size_t number) {
    text_.clear();
    Append(text_, "#", number, " ",
           FirstOf({frame.source.function, frame.node, frame.op, frame.label, "?"}));
    if (frame.source.excerpt.source > TextSource::kFile && !frame.source.excerpt.text.empty()) {
      Append(text_, ": ", frame.source.excerpt.text);
    }
    if (!frame.source.made_by.empty()) Append(text_, " (", frame.source.made_by, ")");
    if (frame.elision.omitted_before > 0) {
      Append(text_, " (after ", Counted(frame.elision.omitted_before, "frame"), " left out)");
    }
    if (frame.elision.repeats > 0) {
      Append(text_, " (the last ", Counted(frame.elision.cycle, "frame"), " repeated ",
             Counted(frame.elision.repeats, "time"), ")");
    }
    Raw(R"({"location":{)");
    LocationMembers(frame.source, text_);
    Raw("}");
  }

  // `snapshot` is given for the eval stack, whose frames lie in its graphs.
  void StackObject(std::string_view title, const std::vector<StackFrame>& frames,
                   const Snapshot* snapshot) {
    Message(R"({"message":)", title);
    Raw(R"(,"frames":[)");
    for (size_t i = frames.size(); i-- > 0;) {
      const size_t begin = buffered();
      FrameLocation(frames[i], i);
      if (snapshot != nullptr) {
        frame_json_[i] = Since(begin);
        const std::optional<size_t> graph = frames[i].graph;
        if (graph && *graph < snapshot->graphs.size() &&
            (i + 1 == frames.size() || frames[i + 1].graph != graph)) {
          const GraphActivation& in = snapshot->graphs[*graph];
          Field(R"(,"module":)", in.full_name.empty() ? in.name : in.full_name);
          List(R"(,"parameters":[)", in.arguments,
               [&](const Argument& argument) { String(RenderArguments({&argument, 1})); });
        }
      }
      i == 0 ? Raw("}") : Raw("},");
    }
    Raw("]}");
  }

  void Stacks(const Report& report) {
    const std::vector<StackFrame>& frames = report.snapshot.frames;
    bool any = false;
    const auto next = [&] { Raw(std::exchange(any, true) ? "," : R"(,"stacks":[)"); };
    if (!frames.empty()) {
      next();
      frame_json_.resize(std::max(frame_json_.size(), frames.size()));
      StackObject("eval stack", frames, &report.snapshot);
    }
    // Stacks are unique within a result, even two that differ only in what SARIF does not show.
    absl::flat_hash_map<std::string_view, size_t> uses;
    for (size_t i = 0; i < report.stacks.size(); ++i) {
      const Stack& stack = report.stacks[i];
      if (stack.frames().empty() || RepeatsAnEarlier(report.stacks, i)) continue;
      next();
      const size_t use = ++uses[stack.title()];
      StackObject(use == 1 ? stack.title() : Cat(stack.title(), " (", use, ")"), stack.frames(),
                  nullptr);
    }
    if (any) Raw("]");
  }

  void CodeFlow(const Report& report) {
    const std::vector<StackFrame>& frames = report.snapshot.frames;
    size_t count = 0;
    const auto next = [&] {
      if (++count > kMaxSteps) return false;
      count == 1 ? Raw(R"(,"codeFlows":[{"threadFlows":[{"locations":[)") : Raw(",");
      return true;
    };
    // GitHub wants a file for every step.
    for (size_t i = 0; i < frames.size(); ++i) {
      const bool located = frames[i].source.known();
      if ((!located && i + 1 < frames.size()) || !next()) continue;
      if (located) {
        Raw(frame_json_[i]);
      } else {
        Raw(R"({"location":{)");
        LocationMembers(WholeFile(report),
                        FirstOf({frames[i].node, frames[i].op, frames[i].label}));
        Raw("}");
      }
      Number(R"(,"nestingLevel":)", i);
      Raw("}");
    }
    for (const FlowStep& step : report.steps) {
      if (next()) Step(step, report);
    }
    if (count > 0) Raw("]}]}]");
    if (count > kMaxSteps) cuts_.push_back(Counted(count - kMaxSteps, "step"));
  }

  void Step(const FlowStep& step, const Report& report) {
    Raw(R"({"location":{)");
    LocationMembers(step.source.known() ? step.source : WholeFile(report), step.message);
    Raw("}");
    bool any = false;
    for (const auto& [name, value] : step.state) {
      Raw(std::exchange(any, true) ? "," : R"(,"state":{)");
      String(name);
      Message(":", value);
    }
    if (any) Raw("}");
    if (step.stack && !step.stack->frames().empty()) {
      Raw(R"(,"stack":)");
      StackObject(step.stack->title(), step.stack->frames(), nullptr);
    }
    Raw("}");
  }

  void Graphs(const std::vector<Diagram>& diagrams) {
    size_t written = 0;
    for (const Diagram& diagram : diagrams) {
      // Descriptions are unique within a result.
      const std::string number = written == 0 ? "" : Cat(" (", written + 1, ")");
      Message(written++ == 0 ? R"(,"graphs":[{"description":)" : R"(,{"description":)",
              Cat(FirstOf({diagram.description, "graph"}), number));
      size_t id = 0;
      List(R"(,"nodes":[)", diagram.nodes, [&](const Diagram::Node& node) {
        Number(R"({"id":"n)", id++);
        Message(R"(","label":)", node.label);
        if (node.source.begin.line != 0) {
          Raw(R"(,"location":{)");
          Physical(node.source);
          Raw("}");
        }
        Raw("}");
      });
      id = 0;
      for (const Diagram::Edge& edge : diagram.edges) {
        if (std::max(edge.from, edge.to) >= diagram.nodes.size()) continue;
        Edge(id++, edge.from, edge.to, edge.label);
      }
      Raw(id > 0 ? "]}" : "}");
    }
    Raw("]");
  }

  // What a report without diagrams still knows: the node and its operands.
  void InputsGraph(const NodeSnapshot& node) {
    const size_t count = std::min(node.operands.size(), kMaxInputs);
    Message(R"(,"graphs":[{"description":{"text":"inputs"},"nodes":[{"id":"n0","label":)",
            FirstOf({node.name, node.op}));
    for (size_t i = 0; i < count; ++i) {
      Number(R"(},{"id":"n)", i + 1);
      Message(R"(","label":)", node.operands[i].name);
    }
    Raw("}]");
    for (size_t i = 0; i < count; ++i) Edge(i, i + 1, 0, node.operands[i].type);
    Raw("]}]");
    if (node.operands.size() > count)
      cuts_.push_back(Counted(node.operands.size() - count, "input"));
  }

  // The first edge opens the list.
  void Edge(size_t id, size_t from, size_t to, std::string_view label) {
    Number(id == 0 ? R"(,"edges":[{"id":"e)" : R"(,{"id":"e)", id);
    Number(R"(","sourceNodeId":"n)", from);
    Number(R"(","targetNodeId":"n)", to);
    Raw("\"");
    if (!label.empty()) Message(R"(,"label":)", label);
    Raw("}");
  }

  void Properties(const Report& report, const std::string& module) {
    const Snapshot& snapshot = report.snapshot;
    Raw(R"(,"properties":{"graphs":[)");
    for (size_t i = 1; i < snapshot.graphs.size(); ++i) {
      if (i > 1) Raw(",");
      String(snapshot.graphs[i].name);
    }
    Raw("]");
    if (snapshot.node && !(snapshot.node->name.empty() && snapshot.node->op.empty())) {
      Raw(R"(,"node":)");
      String(snapshot.node->name);
      Field(R"(,"op":)", snapshot.node->op);
    }
    Field(R"(,"module":)", module);
    if (report.inferred_module) {
      Field(R"(,"moduleInferredFrom":)", report.inferred_module->evidence);
    }
    if (!report.properties.empty()) {
      absl::flat_hash_set<std::string> taken = {
          "graphs", "node", "op", "module", "moduleInferredFrom", "tags", "leftOut"};
      for (const auto& [name, value] : report.properties) {
        if (!taken.insert(ValidUtf8(name)).second) continue;
        Raw(",");
        String(name);
        Raw(":");
        String(value);
      }
    }
    // Tags that differ only in their stray bytes would come out the same.
    std::vector<std::string> tags;
    absl::flat_hash_set<std::string> seen;
    for (const std::string& tag : report.tags) {
      if (seen.insert(ValidUtf8(tag)).second) tags.push_back(tag);
    }
    const auto string = [&](const std::string& text) { String(text); };
    List(R"(,"tags":[)", tags, string);
    List(R"(,"leftOut":[)", cuts_, string);
    Raw("}");
  }

  void Descriptor(const Rule& rule) {
    Field(R"({"id":)", FirstOf({rule.id}));
    Field(R"(,"name":)", rule.name);
    const std::string_view summary = FirstOf({rule.summary, rule.name, rule.id});
    Field(R"(,"shortDescription":{"text":)", summary);
    Field(R"(},"fullDescription":{"text":)", FirstOf({rule.description, summary}));
    Field(R"(},"help":{"text":)", FirstOf({rule.help, rule.description, summary}));
    Field(R"(},"defaultConfiguration":{"level":)", LevelName(rule.level));
    Raw("}}");
  }

  std::string root_;
  bool has_run_ = false;
  bool has_result_ = false;
  absl::flat_hash_map<std::string, std::string> artifacts_;
  // The one thing that grows with a run, so it keeps each fingerprint as a number.
  absl::flat_hash_map<uint64_t, size_t> fingerprints_;

  // Scratch space, kept from one result to the next.
  std::string text_;
  std::vector<std::string> frame_json_;
  std::vector<std::string> cuts_;
};

ResultWriter::ResultWriter() : json_(std::make_unique<Json>()) {}

ResultWriter::~ResultWriter() = default;

void ResultWriter::BeginLog() {
  json_->Raw(R"({"$schema":"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/)"
             R"(sarif-schema-2.1.0.json","version":"2.1.0","runs":[)");
}

void ResultWriter::EndLog() { json_->Raw("\n]}\n"); }

void ResultWriter::BeginRun(const Run& run) { json_->BeginRun(run); }

void ResultWriter::AddResult(const Report& report) { json_->Result(report); }

void ResultWriter::EndRun(const Run& run, absl::Span<const Rule* const> rules,
                          absl::Span<const std::string> notices) {
  json_->EndRun(run, rules, notices);
}

size_t ResultWriter::buffered() const { return json_->buffered(); }

std::string_view ResultWriter::Drain() { return json_->Drain(); }

}  // namespace irtrace::sarif
