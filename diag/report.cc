#include "irtrace/diag/report.h"

#include <mutex>
#include <tuple>
#include <utility>

#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

// The innermost of the frames that are nearest to being the user's, if that is near enough.
const SourceFrame* Innermost(const std::vector<StackFrame>& frames, PathRole farthest) {
  const SourceFrame* nearest = nullptr;
  for (size_t i = frames.size(); i-- > 0;) {
    const SourceFrame& source = frames[i].source;
    if (!source.known() || (source.library && farthest == PathRole::kUser)) continue;
    const PathRole role = RoleOf(source);
    if (role == PathRole::kUser) return &source;
    if (role <= farthest && (nearest == nullptr || role < RoleOf(*nearest))) nearest = &source;
  }
  return nearest;
}

const SourceFrame* PrimaryOf(const Report& report) {
  if (const SourceFrame* user = UserPlaceOf(report)) return user;
  const Snapshot& snapshot = report.snapshot;
  if (report.artifact.empty() && !snapshot.manager_was_full) {
    if (const SourceFrame* any = Innermost(snapshot.frames, PathRole::kFramework)) return any;
  }
  // Where the failing node is known, a labelled location is that of something else.
  const bool has_node = !report.artifact.empty() && snapshot.node && !snapshot.node->op.empty();
  for (const LabelledLocation& location : report.locations) {
    if (location.source.known() && (!has_node || location.label.empty())) return &location.source;
  }
  for (const Stack& stack : report.stacks) {
    if (const SourceFrame* top = Innermost(stack.frames(), PathRole::kFramework)) return top;
  }
  return nullptr;
}

// What was done to a library's line was done to the user's line that calls it.
std::string_view MadeByOf(const Report& report, const SourceFrame* primary) {
  if (primary == nullptr) return {};
  bool within = false;
  for (const StackFrame& frame : report.snapshot.frames) {
    within |= &frame.source == primary;
    if (within && !frame.source.made_by.empty()) return frame.source.made_by;
  }
  return primary->made_by;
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
                    r.help, r.properties);
  };
  return fields(*this) == fields(other);
}

const SourceFrame* UserPlaceOf(const Report& report) {
  if (report.at.known()) return &report.at;
  if (report.snapshot.manager_was_full) return nullptr;
  return Innermost(report.snapshot.frames, PathRole::kUser);
}

Places PlacesOf(const Report& report) {
  Places places{PrimaryOf(report)};
  places.made_by = MadeByOf(report, places.primary);
  if (const StackFrame* frame = LibraryFrameOf(report.snapshot.frames);
      frame != nullptr && !report.snapshot.manager_was_full) {
    places.library = &frame->source;
    places.related.push_back({frame->source, "in the library's code"});
  }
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
    const SourceFrame* top = Innermost(stack.frames(), PathRole::kFramework);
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
