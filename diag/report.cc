#include "irtrace/diag/report.h"

#include <mutex>
#include <tuple>
#include <utility>

#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

const SourceFrame* Innermost(const std::vector<StackFrame>& frames, bool allow_library) {
  for (size_t i = frames.size(); i-- > 0;) {
    const SourceFrame& source = frames[i].source;
    if (source.known() && (allow_library || !source.library)) return &source;
  }
  return nullptr;
}

const SourceFrame* PrimaryOf(const Report& report) {
  if (report.at.known()) return &report.at;
  if (const SourceFrame* user = Innermost(report.snapshot.frames, false)) return user;
  if (!report.artifact.empty()) return nullptr;
  if (const SourceFrame* any = Innermost(report.snapshot.frames, true)) return any;
  for (const LabelledLocation& location : report.locations) {
    if (location.source.known()) return &location.source;
  }
  for (const Stack& stack : report.stacks) {
    if (const SourceFrame* top = Innermost(stack.frames(), true)) return top;
  }
  return nullptr;
}

}  // namespace

bool LabelledLocation::operator==(const LabelledLocation&) const = default;
bool Diagram::Node::operator==(const Node&) const = default;
bool Diagram::Edge::operator==(const Edge&) const = default;
bool Diagram::operator==(const Diagram&) const = default;
bool FlowStep::operator==(const FlowStep&) const = default;
bool LogLine::operator==(const LogLine&) const = default;
bool Cause::operator==(const Cause&) const = default;
bool Note::operator==(const Note&) const = default;
bool InferredModule::operator==(const InferredModule&) const = default;

struct Stack::Shared {
  std::once_flag once;
  std::function<Frames()> resolve;
  Frames frames;
};

Stack::Stack(std::string title, Frames frames)
    : title_(std::move(title)), shared_(std::make_shared<Shared>()) {
  shared_->frames = std::move(frames);
}

Stack Stack::Lazy(std::string title, std::function<Frames()> resolve) {
  Stack stack(std::move(title), {});
  stack.shared_->resolve = std::move(resolve);
  return stack;
}

const Stack::Frames& Stack::frames() const {
  if (shared_->resolve) {
    std::call_once(shared_->once, [this] { shared_->frames = shared_->resolve(); });
  }
  return shared_->frames;
}

bool Report::operator==(const Report& other) const {
  const auto fields = [](const Report& r) {
    return std::tie(*r.rule, r.level, r.message, r.snapshot, r.at, r.artifact, r.inferred_module,
                    r.locations, r.stacks, r.diagrams, r.steps, r.tags, r.log, r.causes, r.notes,
                    r.help);
  };
  return fields(*this) == fields(other);
}

Places PlacesOf(const Report& report) {
  Places places{PrimaryOf(report)};
  for (const LabelledLocation& location : report.locations) {
    // A label is worth showing even where the location serves as the primary one.
    if (&location.source != places.primary || !location.label.empty()) {
      places.related.push_back(location);
    }
  }
  if (report.snapshot.node) {
    for (const SourceFrame& origin : report.snapshot.node->origins) {
      places.related.push_back({origin, "fused from"});
    }
  }
  for (const Stack& stack : report.stacks) {
    const SourceFrame* top = Innermost(stack.frames(), true);
    if (top != nullptr && top != places.primary) places.related.push_back({*top, stack.title()});
  }
  return places;
}

std::vector<ModuleName> ModulesOf(const Report& report) {
  std::vector<ModuleName> modules;
  if (report.inferred_module) {
    for (const std::string_view part : Split(report.inferred_module->path, '.')) {
      modules.push_back({std::string(part), ""});
    }
    return modules;
  }
  for (const StackFrame& frame : report.snapshot.frames) {
    for (const ModuleName& module : frame.source.modules) {
      if (!module.instance.empty()) modules.push_back(module);
    }
  }
  return report.snapshot.frames.empty() ? report.at.modules : modules;
}

}  // namespace irtrace
