#include <algorithm>
#include <utility>

#include "irtrace/diag/store/store.h"
#include "irtrace/proto/report.pb.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/table/file_header.h"
#include "irtrace/trace/table/stored_provenance.h"

namespace irtrace {
namespace {

constexpr encoding::FileKind kKind = encoding::FileKind::kReport;
constexpr uint64_t kFreeBytes = uint64_t{64} << 20;
constexpr uint64_t kMaxExpansion = 512;

template <typename T>
std::vector<T> ReadPairs(const google::protobuf::RepeatedPtrField<proto::Pair>& pairs) {
  std::vector<T> read;
  read.reserve(pairs.size());
  for (const proto::Pair& pair : pairs) read.push_back({pair.first(), pair.second()});
  return read;
}

Elision ReadElision(const proto::Elision& stored) {
  return {stored.cycle(), stored.repeats(), stored.omitted_before()};
}

// After its first error, a reader gives harmless values and copies no more shared text.
class RunReader {
 public:
  explicit RunReader(size_t file_size) : budget_(kFreeBytes + kMaxExpansion * file_size) {}

  absl::StatusOr<Run> Read(proto::Run& stored) {
    if (const absl::Status loaded = provenance_.Load(*stored.mutable_provenance()); !loaded.ok()) {
      return encoding::Corrupted(kKind, StdView(loaded.message()));
    }
    rules_ = ReadAll(stored.rules());
    Run run{stored.tool(), stored.version(), stored.category(), stored.source_root(),
            ReadAll(stored.reports())};
    if (!status_.ok()) return status_;
    return run;
  }

 private:
  // `value` if it is below `limit`, else an error and 0.
  uint64_t Below(uint64_t value, uint64_t limit, std::string_view what) {
    if (value < limit) return value;
    if (status_.ok()) {
      status_ = encoding::Corrupted(kKind, Cat(what, " ", value, " is out of range"));
    }
    return 0;
  }

  template <typename Enum>
  Enum ReadEnum(uint32_t value, Enum last, std::string_view what) {
    return static_cast<Enum>(Below(value, static_cast<uint64_t>(last) + 1, what));
  }

  bool Spend(uint64_t bytes) {
    if (status_.ok() && bytes > budget_) {
      status_ = absl::ResourceExhaustedError(
          Cat("the report expands to more than ", kMaxExpansion, " times its size"));
    }
    if (status_.ok()) budget_ -= bytes;
    return status_.ok();
  }

  std::string Copy(std::string_view shared) {
    return std::string(Spend(shared.size()) ? shared : std::string_view());
  }

  std::string CopyString(uint32_t row) {
    return Copy(provenance_.String(Below(row, provenance_.string_count(), "string")));
  }

  uint32_t StackRow(uint32_t row) { return Below(row, provenance_.stack_count(), "stack"); }

  SourceFrame ReadFrame(uint32_t row, const proto::Excerpt& excerpt) {
    const encoding::StoredFrame frame = provenance_.Frame(row);
    const encoding::StoredPlace place = provenance_.Place(frame.place);
    const encoding::StoredFile file = provenance_.File(place.file);
    SourceFrame source{
        .file = Copy(file.path),
        .begin = {place.line, place.column},
        .end = {place.end_line, place.end_column},
        .function = Copy(place.function),
        .library = file.library,
        .excerpt = {CopyString(excerpt.text()),
                    ReadEnum(excerpt.source(), TextSource::kChanged, "source of text"),
                    excerpt.skipped_bytes(), excerpt.skipped_code_points(), excerpt.cut(),
                    CopyString(excerpt.above()), CopyString(excerpt.below())},
        .made_by = Copy(place.made_by)};
    for (uint32_t at = frame.module; at != 0 && Spend(sizeof(ModuleName));) {
      const encoding::StoredModule module = provenance_.Module(at);
      source.modules.push_back({Copy(module.instance), Copy(module.type)});
      at = module.outer;
    }
    std::ranges::reverse(source.modules);
    return source;
  }

  SourceFrame Read(const proto::Source& stored) {
    return ReadFrame(StackRow(stored.frame()), stored.excerpt());
  }

  std::vector<StackFrame> Read(const proto::Frames& stored) {
    if (!Spend(stored.details_size() * sizeof(StackFrame))) return {};
    std::vector<StackFrame> frames(stored.details_size());
    uint32_t row = StackRow(stored.stack());
    for (int i = stored.details_size(); i-- > 0; row = provenance_.Frame(row).caller) {
      const proto::Frames::Detail& detail = stored.details(i);
      frames[i] = {.source = ReadFrame(row, detail.excerpt()),
                   .node = detail.node(),
                   .op = detail.op(),
                   .label = detail.label(),
                   .elision = ReadElision(detail.elision())};
      if (detail.has_graph()) frames[i].graph = Below(detail.graph(), graph_count_, "graph");
    }
    if (row != 0) status_.Update(encoding::Corrupted(kKind, "a stack is deeper than it says"));
    return frames;
  }

  Stack Read(const proto::Stack& stored) { return {stored.title(), Read(stored.frames())}; }

  ListedLine Read(const proto::Graph::Line& stored) {
    ListedLine line{stored.text(), Read(stored.source()), std::nullopt, stored.failed(),
                    Read(stored.library_source())};
    if (stored.has_frame()) line.frame = Below(stored.frame(), frame_count_, "frame");
    return line;
  }

  Diagram::Edge Read(const proto::Diagram::Edge& stored) {
    const size_t end = Below(stored.mark_end(), stored.label().size() + 1, "end of mark");
    return {stored.from(), stored.to(), stored.label(),
            Below(stored.mark_begin(), end + 1, "start of mark"), end};
  }

  LogLine Read(const proto::LogLine& stored) {
    // Renderers indent by the depth.
    Spend(stored.depth());
    return {ReadEnum(stored.verbosity(), Verbosity::kError, "verbosity"), stored.depth(),
            stored.heading(), stored.text()};
  }

  Diagram::Node Read(const proto::Labelled& stored) {
    return {stored.label(), Read(stored.source()), stored.marked()};
  }

  static Note Read(const proto::Note& stored) {
    return {stored.title(), {stored.lines().begin(), stored.lines().end()}};
  }

  FlowStep Read(const proto::FlowStep& stored) {
    FlowStep step{Read(stored.source()), stored.message()};
    for (const proto::Pair& pair : stored.state()) step.state[pair.first()] = pair.second();
    if (stored.has_stack()) step.stack = Read(stored.stack());
    return step;
  }

  std::shared_ptr<const Rule> Read(const proto::Rule& stored) {
    return CopyRule({stored.id(), stored.name(), ReadEnum(stored.level(), Level::kError, "level"),
                     stored.message(), stored.summary(), stored.description(), stored.help(),
                     stored.example(), stored.fixed_example()});
  }

  GraphActivation Read(const proto::Graph& stored);
  Diagram Read(const proto::Diagram& stored);
  std::shared_ptr<const Report> Read(const proto::Report& stored);

  template <typename Message>
  auto ReadAll(const google::protobuf::RepeatedPtrField<Message>& stored)
      -> std::vector<decltype(Read(stored[0]))> {
    std::vector<decltype(Read(stored[0]))> read;
    if (!Spend(stored.size() * sizeof(read[0]))) return read;
    read.reserve(stored.size());
    for (const Message& each : stored) read.push_back(Read(each));
    return read;
  }

  absl::Status status_;
  uint64_t budget_;
  encoding::ProvenanceDecoder provenance_;
  std::vector<std::shared_ptr<const Rule>> rules_;
  // Those of the snapshot being read.
  size_t graph_count_ = 0;
  size_t frame_count_ = 0;
};

GraphActivation RunReader::Read(const proto::Graph& stored) {
  return {.name = stored.name(),
          .label = stored.label(),
          .arguments = ReadPairs<Argument>(stored.arguments()),
          .signature = stored.signature(),
          .source = Read(stored.source()),
          .elision = ReadElision(stored.elision()),
          .comment = stored.comment(),
          .lines = ReadAll(stored.lines()),
          .omitted_nodes = stored.omitted_nodes(),
          .full_name = stored.full_name(),
          .python_function = stored.python_function(),
          .decorators = Read(stored.decorators())};
}

Diagram RunReader::Read(const proto::Diagram& stored) {
  return {stored.description(), ReadAll(stored.nodes()), ReadAll(stored.edges())};
}

std::shared_ptr<const Report> RunReader::Read(const proto::Report& stored) {
  const size_t rule = Below(stored.rule(), rules_.size(), "rule");
  if (!Spend(sizeof(Report))) return nullptr;
  graph_count_ = stored.graphs_size();
  frame_count_ = stored.frames().details_size();
  Report report{.rule = rules_[rule],
                .level = ReadEnum(stored.level(), Level::kError, "level"),
                .message = stored.message(),
                .snapshot = {.frames = Read(stored.frames()),
                             .graphs = ReadAll(stored.graphs()),
                             .omitted_frames = stored.omitted_frames(),
                             .manager_was_full = stored.manager_was_full()},
                .at = Read(stored.at()),
                .artifact = stored.artifact(),
                .stacks = ReadAll(stored.stacks()),
                .diagrams = ReadAll(stored.diagrams()),
                .steps = ReadAll(stored.steps()),
                .tags = {stored.tags().begin(), stored.tags().end()},
                .log = ReadAll(stored.log()),
                .causes = ReadPairs<Cause>(stored.causes()),
                .notes = ReadAll(stored.notes()),
                .help = {stored.help().begin(), stored.help().end()}};
  if (stored.has_node()) {
    const proto::FailedNode& node = stored.node();
    report.snapshot.node = {node.name(),
                            node.op(),
                            ReadPairs<Argument>(node.operands()),
                            ReadAll(node.origins()),
                            node.origin_count(),
                            node.signature()};
  }
  for (const proto::Pair& each : stored.properties())
    report.properties[each.first()] = each.second();
  if (stored.has_inferred_module()) {
    report.inferred_module = {stored.inferred_module().first(), stored.inferred_module().second()};
  }
  for (Diagram::Node& location : ReadAll(stored.locations())) {
    report.locations.push_back({std::move(location.source), std::move(location.label)});
  }
  return std::make_shared<const Report>(std::move(report));
}

}  // namespace

absl::StatusOr<Run> ParseRun(std::string_view bytes) {
  proto::Run stored;
  absl::Status parsed = encoding::ParseBody(kKind, kReportFormatVersion, bytes, stored);
  if (!parsed.ok()) return parsed;
  return RunReader(bytes.size()).Read(stored);
}

}  // namespace irtrace
