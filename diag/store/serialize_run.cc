#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/proto/report.pb.h"
#include "irtrace/trace/table/file_header.h"
#include "irtrace/trace/table/stored_provenance.h"

namespace irtrace {
namespace {

void WritePair(std::string_view first, std::string_view second, proto::Pair& out) {
  out.set_first(std::string(first));
  out.set_second(std::string(second));
}

void WriteElision(const Elision& elision, proto::Elision& out) {
  out.set_cycle(elision.cycle);
  out.set_repeats(elision.repeats);
  out.set_omitted_before(elision.omitted_before);
}

class RunWriter {
 public:
  std::string Write(const Run& run) && {
    out_.set_tool(run.tool);
    out_.set_version(run.version);
    out_.set_category(run.category);
    out_.set_source_root(run.source_root);
    for (const auto& report : run.reports) Write(*report, *out_.add_reports());
    provenance_.Pack(*out_.mutable_provenance());
    return encoding::WithHeader(encoding::FileKind::kReport, kReportFormatVersion,
                                out_.SerializeAsString());
  }

 private:
  uint32_t AddRule(const Rule& rule) {
    proto::Rule stored;
    stored.set_id(std::string(rule.id));
    stored.set_name(std::string(rule.name));
    stored.set_level(static_cast<uint32_t>(rule.level));
    stored.set_message(std::string(rule.message));
    stored.set_summary(std::string(rule.summary));
    stored.set_description(std::string(rule.description));
    stored.set_help(std::string(rule.help));
    stored.set_example(std::string(rule.example));
    stored.set_fixed_example(std::string(rule.fixed_example));
    const auto [found, added] = rules_.try_emplace(stored.SerializeAsString(), out_.rules_size());
    if (added) *out_.add_rules() = std::move(stored);
    return found->second;
  }

  uint32_t AddFrame(uint32_t caller, const SourceFrame& source) {
    uint32_t module = 0;
    for (const ModuleName& each : source.modules) {
      module = provenance_.AddModule({module, each.instance, each.type});
    }
    const uint32_t place = provenance_.AddPlace({provenance_.AddFile({source.file, source.library}),
                                                 source.begin.line,
                                                 source.begin.column,
                                                 source.end.line,
                                                 source.end.column,
                                                 source.function,
                                                 {},
                                                 source.made_by});
    return provenance_.AddFrame({caller, place, module});
  }

  void Write(const Excerpt& excerpt, proto::Excerpt& out) {
    out.set_text(provenance_.AddString(excerpt.text));
    out.set_source(static_cast<uint32_t>(excerpt.source));
    out.set_skipped_bytes(excerpt.skipped_bytes);
    out.set_skipped_code_points(excerpt.skipped_code_points);
    out.set_cut(excerpt.cut);
    out.set_above(provenance_.AddString(excerpt.above));
    out.set_below(provenance_.AddString(excerpt.below));
  }

  void Write(const SourceFrame& source, proto::Source& out) {
    out.set_frame(AddFrame(0, source));
    Write(source.excerpt, *out.mutable_excerpt());
  }

  void Write(const std::vector<StackFrame>& frames, proto::Frames& out) {
    for (const StackFrame& frame : frames) {
      out.set_stack(AddFrame(out.stack(), frame.source));
      proto::Frames::Detail& detail = *out.add_details();
      Write(frame.source.excerpt, *detail.mutable_excerpt());
      if (frame.graph && *frame.graph < snapshot_->graphs.size()) detail.set_graph(*frame.graph);
      detail.set_node(frame.node);
      detail.set_op(frame.op);
      detail.set_label(frame.label);
      if (frame.elision != Elision()) WriteElision(frame.elision, *detail.mutable_elision());
    }
  }

  void Write(const Stack& stack, proto::Stack& out) {
    out.set_title(stack.title());
    Write(stack.frames(), *out.mutable_frames());
  }

  void Write(const GraphActivation& graph, proto::Graph& out) {
    out.set_name(graph.name);
    out.set_label(graph.label);
    for (const auto& [name, type] : graph.arguments) WritePair(name, type, *out.add_arguments());
    out.set_signature(graph.signature);
    Write(graph.source, *out.mutable_source());
    WriteElision(graph.elision, *out.mutable_elision());
    out.set_comment(graph.comment);
    for (const ListedLine& line : graph.lines) {
      proto::Graph::Line& stored = *out.add_lines();
      stored.set_text(line.text);
      Write(line.source, *stored.mutable_source());
      if (line.frame && *line.frame < snapshot_->frames.size()) stored.set_frame(*line.frame);
      stored.set_failed(line.failed);
      if (line.library_source != SourceFrame())
        Write(line.library_source, *stored.mutable_library_source());
    }
    out.set_omitted_nodes(graph.omitted_nodes);
    out.set_full_name(graph.full_name);
    out.set_python_function(graph.python_function);
    if (graph.decorators != SourceFrame()) Write(graph.decorators, *out.mutable_decorators());
  }

  void Write(const NodeSnapshot& node, proto::FailedNode& out) {
    out.set_name(node.name);
    out.set_op(node.op);
    for (const auto& [name, type] : node.operands) WritePair(name, type, *out.add_operands());
    for (const SourceFrame& origin : node.origins) Write(origin, *out.add_origins());
    out.set_origin_count(node.origin_count);
    out.set_signature(node.signature);
  }

  void Write(const Diagram& diagram, proto::Diagram& out) {
    out.set_description(diagram.description);
    for (const Diagram::Node& node : diagram.nodes) {
      proto::Labelled& stored = *out.add_nodes();
      stored.set_label(node.label);
      Write(node.source, *stored.mutable_source());
      stored.set_marked(node.marked);
    }
    for (const Diagram::Edge& edge : diagram.edges) {
      proto::Diagram::Edge& stored = *out.add_edges();
      stored.set_from(edge.from);
      stored.set_to(edge.to);
      stored.set_label(edge.label);
      stored.set_mark_end(std::min(edge.mark_end, edge.label.size()));
      stored.set_mark_begin(std::min<uint64_t>(edge.mark_begin, stored.mark_end()));
    }
  }

  void Write(const FlowStep& step, proto::FlowStep& out) {
    Write(step.source, *out.mutable_source());
    out.set_message(step.message);
    for (const auto& [name, value] : step.state) WritePair(name, value, *out.add_state());
    if (step.stack) Write(*step.stack, *out.mutable_stack());
  }

  void Write(const Report& report, proto::Report& out) {
    out.set_rule(AddRule(*report.rule));
    out.set_level(static_cast<uint32_t>(report.level));
    out.set_message(report.message);

    snapshot_ = &report.snapshot;
    Write(snapshot_->frames, *out.mutable_frames());
    for (const GraphActivation& graph : snapshot_->graphs) Write(graph, *out.add_graphs());
    if (snapshot_->node) Write(*snapshot_->node, *out.mutable_node());
    out.set_omitted_frames(snapshot_->omitted_frames);
    out.set_manager_was_full(snapshot_->manager_was_full);

    Write(report.at, *out.mutable_at());
    out.set_artifact(report.artifact);
    if (const auto& module = report.inferred_module) {
      WritePair(module->path, module->evidence, *out.mutable_inferred_module());
    }
    for (const LabelledLocation& location : report.locations) {
      proto::Labelled& stored = *out.add_locations();
      stored.set_label(location.label);
      Write(location.source, *stored.mutable_source());
    }
    for (const Stack& stack : report.stacks) Write(stack, *out.add_stacks());
    for (const Diagram& diagram : report.diagrams) Write(diagram, *out.add_diagrams());
    for (const FlowStep& step : report.steps) Write(step, *out.add_steps());
    for (const std::string& tag : report.tags) out.add_tags(tag);
    for (const auto& [name, value] : report.properties)
      WritePair(name, value, *out.add_properties());
    for (const LogLine& line : report.log) {
      proto::LogLine& stored = *out.add_log();
      stored.set_verbosity(static_cast<uint32_t>(line.verbosity));
      stored.set_depth(line.depth);
      stored.set_heading(line.heading);
      stored.set_text(line.text);
    }
    for (const auto& [type, message] : report.causes) WritePair(type, message, *out.add_causes());
    for (const Note& note : report.notes) {
      proto::Note& stored = *out.add_notes();
      stored.set_title(note.title);
      for (const std::string& line : note.lines) stored.add_lines(line);
    }
    for (const std::string& help : report.help) out.add_help(help);
  }

  proto::Run out_;
  encoding::ProvenanceEncoder provenance_;
  absl::flat_hash_map<std::string, uint32_t> rules_;
  // That of the report being written.
  const Snapshot* snapshot_ = nullptr;
};

}  // namespace

std::string SerializeRun(const Run& run) { return RunWriter().Write(run); }

}  // namespace irtrace
