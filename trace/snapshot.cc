#include "irtrace/trace/snapshot.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/internal/folding.h"
#include "irtrace/trace/internal/host_calls.h"
#include "irtrace/trace/provenance.h"

namespace irtrace {
namespace {

using internal::Kept;
using internal::ManagerOf;
using internal::PinnedManager;

// Outermost first.
std::vector<const EvalFrame*> LiveFrames() {
  std::vector<const EvalFrame*> frames;
  for (const EvalFrame* frame = InnermostFrame(); frame != nullptr; frame = frame->outer()) {
    frames.push_back(frame);
  }
  std::ranges::reverse(frames);
  return frames;
}

std::vector<Argument> Zip(FrameDescription& description) {
  std::vector<Argument> arguments(
      std::max(description.parameters.size(), description.types.size()));
  for (size_t i = 0; i < description.parameters.size(); ++i) {
    arguments[i].name = std::move(description.parameters[i]);
  }
  for (size_t i = 0; i < description.types.size(); ++i) {
    arguments[i].type = std::move(description.types[i]);
  }
  return arguments;
}

// An eval frame as it is shown. The two differ for a node that was forwarded.
struct Shown {
  const EvalFrame* located;
  const EvalFrame* described;
};

std::vector<Shown> JoinForwarded(const std::vector<const EvalFrame*>& frames) {
  std::vector<Shown> shown;
  for (const EvalFrame* frame : frames) {
    const EvalFrame* before = shown.empty() ? nullptr : shown.back().described;
    // A replacement that was itself forwarded no longer has the subject that it was entered with.
    if (before != nullptr && before->forwarded() && frame->kind() == FrameKind::kNode &&
        (frame->subject() == before->subject() || frame->forwarded())) {
      shown.back().described = frame;
    } else {
      shown.push_back({frame, frame});
    }
  }
  return shown;
}

bool IsGraph(const Shown& frame) { return frame.located->kind() == FrameKind::kGraph; }

std::vector<Kept> ChooseFrames(const std::vector<Shown>& frames, size_t limit) {
  std::vector<Kept> kept = internal::Fold(frames.size(), limit, [&](size_t a, size_t b) {
    const EvalFrame& x = *frames[a].located;
    const EvalFrame& y = *frames[b].located;
    return x.info() == y.info() && x.subject() == y.subject() && x.kind() == y.kind() &&
           std::string_view(x.label()) == y.label();
  });
  // A node that follows a cut brings its graph, or it would seem to lie in the one before the cut.
  const auto cut = std::ranges::find_if(kept, [](const Kept& k) { return k.omitted_before > 0; });
  if (cut == kept.end() || IsGraph(frames[cut->index])) return kept;
  for (size_t back = 1; back <= cut->omitted_before; ++back) {
    if (!IsGraph(frames[cut->index - back])) continue;
    const Kept graph{.index = cut->index - back, .omitted_before = cut->omitted_before - back};
    cut->omitted_before = back - 1;
    kept.insert(cut, graph);
    break;
  }
  return kept;
}

// Marks the frames through which a function has gone on to the code after a branch or loop: the
// jump itself, and those that led to the block that it lies in.
std::vector<bool> FindJumps(const std::vector<Shown>& frames, const std::vector<Kept>& kept) {
  std::vector<bool> jumps(kept.size());
  bool gone_on = false;
  for (size_t i = kept.size(); i-- > 0;) {
    const Shown& frame = frames[kept[i].index];
    if (IsGraph(frame)) {
      const PinnedManager traces = ManagerOf(*frame.located);
      const TraceKind::Block block = traces.get() != nullptr
                                         ? BlockOf(*traces.get(), frame.located->info())
                                         : TraceKind::Block::kNone;
      gone_on = block == TraceKind::Block::kAfter || (gone_on && block != TraceKind::Block::kNone);
    } else if (gone_on) {
      jumps[i] = IsGraph(frames[kept[i + 1].index]);
    }
  }
  return jumps;
}

void AddProvenance(const TraceManager& traces, DebugInfo info, GraphActivation& graph) {
  graph.source = UserFrame(traces, info);
  const GraphNames* names = GraphNamesOf(traces, info);
  // A block of a function has that function's names in its history.
  if (names == nullptr || BlockOf(traces, info) != TraceKind::Block::kNone) return;
  graph.full_name = names->full_name;
  graph.python_function = names->python_function;
  graph.decorators = Resolve(traces, names->decorators);
}

void AddOrigins(const TraceManager& traces, DebugInfo info, NodeSnapshot& node) {
  if (!IsFused(traces, info)) return;
  const Origins origins = FusedOrigins(traces, info);
  node.origin_count = origins.total;
  for (const Origin& origin : origins.shown)
    node.origins.push_back(UserFrame(traces, origin.stack));
}

bool IsLostToFullManager(const TraceManager& traces, DebugInfo info) {
  return traces.full() && !HasOrigin(traces, info);
}

void AddSources(const TraceManager& traces, DebugInfo info, ListedLine& line) {
  const CallStack stack = InlinedStack(traces, info);
  line.source = UserFrame(traces, stack);
  line.library_source = LibraryFrame(traces, stack);
  if (line.source.made_by.empty() && IsFused(traces, info)) {
    line.source.made_by = "fused from this and other nodes";
  }
}

class SnapshotBuilder {
 public:
  explicit SnapshotBuilder(const SnapshotOptions& options) : options_(options) {}

  Snapshot Build(const std::vector<Shown>& frames) && {
    const std::vector<Kept> kept = ChooseFrames(frames, options_.max_frames);
    snapshot_.omitted_frames = frames.size() - kept.size();
    const std::vector<bool> jumps = FindJumps(frames, kept);
    std::vector<Counts> before;
    for (size_t i = 0; i < kept.size(); ++i) {
      before.push_back({snapshot_.frames.size(), snapshot_.graphs.size()});
      CountOmitted(frames, kept[i]);
      const Shown& frame = frames[kept[i].index];
      if (frame.located->kind() == FrameKind::kNode) {
        AddNode(frame, i + 1 == kept.size());
      } else {
        const bool has_node =
            i + 1 < kept.size() && frames[kept[i + 1].index].located->kind() == FrameKind::kNode;
        AddGraph(*frame.located, has_node);
      }
      if (jumps[i]) after_jump_ = true;
      if (kept[i].repeats > 0) MarkCycle(before[i + 1 - std::min(kept[i].cycle, i + 1)], kept[i]);
    }
    if (options_.listings) AddListings();
    return std::move(snapshot_);
  }

 private:
  struct Counts {
    size_t frames;
    size_t graphs;
  };

  struct Mark {
    size_t frame;
    bool failed;
  };

  struct Active {
    const EvalFrame* graph;
    ListingRequest request;
    absl::flat_hash_map<const void*, Mark> marks;
  };

  // Each stack counts what it would have shown. A graph and its node are one frame of the calls.
  void CountOmitted(const std::vector<Shown>& frames, const Kept& kept) {
    for (size_t i = kept.index - kept.omitted_before; i < kept.index; ++i) {
      if (IsGraph(frames[i])) ++omitted_.graphs;
      if (!IsGraph(frames[i]) || IsGraph(frames[i + 1])) ++omitted_.frames;
    }
  }

  void AddGraph(const EvalFrame& frame, bool has_node) {
    FrameDescription description = internal::DescribeSafely(frame);
    snapshot_.graphs.push_back({
        .name = description.name,
        .label = frame.label(),
        .arguments = Zip(description),
        .signature = std::move(description.signature),
        .elision = {.omitted_before = std::exchange(omitted_.graphs, 0)},
    });
    if (const PinnedManager traces = ManagerOf(frame); traces.get() != nullptr) {
      AddProvenance(*traces.get(), frame.info(), snapshot_.graphs.back());
    }
    active_.push_back({&frame, {.max_nodes = options_.max_listed_nodes}});
    if (!has_node) AddFrames(frame, "", "");
  }

  void AddNode(const Shown& frame, bool innermost) {
    FrameDescription description = internal::DescribeSafely(*frame.described);
    AddFrames(*frame.located, description.name, description.op);
    if (!active_.empty()) {
      active_.back().request.active_nodes.push_back(frame.described->subject());
      active_.back().marks[frame.described->subject()] = {snapshot_.frames.size() - 1, innermost};
    }
    if (!innermost) return;
    NodeSnapshot& node =
        snapshot_.node.emplace(NodeSnapshot{description.name, description.op, Zip(description)});
    node.signature = std::move(description.signature);
    if (const PinnedManager traces = ManagerOf(*frame.located); traces.get() != nullptr) {
      AddOrigins(*traces.get(), frame.located->info(), node);
    }
  }

  void AddFrames(const EvalFrame& frame, const std::string& node, const std::string& op) {
    std::vector<StackFrame> added;
    bool is_jump = false;
    if (const PinnedManager pinned = ManagerOf(frame); const TraceManager* traces = pinned.get()) {
      const CallStack stack = InlinedStack(*traces, frame.info());
      added = ResolveStack(*traces, stack, options_.max_frames);
      is_jump = !stack.frames.empty() && stack.frames[0].is_jump;
      snapshot_.manager_was_full = IsLostToFullManager(*traces, frame.info());
    }
    if (added.empty()) added.emplace_back();
    added.back().node = node;
    added.back().op = op;
    added.back().label = frame.label();
    added.front().elision.omitted_before += std::exchange(omitted_.frames, 0);
    for (StackFrame& each : added) {
      if (!active_.empty()) each.graph = active_.size() - 1;
    }

    std::vector<StackFrame>& frames = snapshot_.frames;
    if (!frames.empty() && Merges(frames.back(), added.front(), frame.info())) {
      std::vector<ModuleName>& modules = added.front().source.modules;
      const std::vector<ModuleName>& outer = frames.back().source.modules;
      if (modules != outer) modules.insert(modules.begin(), outer.begin(), outer.end());
      added.front().elision.omitted_before = frames.back().elision.omitted_before;
      frames.pop_back();
    }
    std::ranges::move(added, std::back_inserter(frames));
    last_info_ = frame.info();
    last_was_jump_ = is_jump;
    after_jump_ = false;
  }

  // A jump is no call. One node in two activations is recursion, and stays two frames.
  bool Merges(const StackFrame& outer, const StackFrame& inner, DebugInfo info) const {
    if (outer.elision.repeats != 0 || inner.elision.omitted_before != 0) return false;
    if (after_jump_ || (last_was_jump_ && outer.source.file == inner.source.file &&
                        outer.source.function == inner.source.function)) {
      return inner.source.known();
    }
    return outer.source.begin.line != 0 && outer.source.SamePlace(inner.source) &&
           (info != last_info_ || outer.graph == inner.graph);
  }

  void MarkCycle(const Counts& before, const Kept& kept) {
    const auto mark = [&](auto& items, size_t count_before) {
      if (items.empty()) return;
      items.back().elision.cycle = std::max<size_t>(items.size() - count_before, 1);
      items.back().elision.repeats = kept.repeats;
    };
    mark(snapshot_.frames, before.frames);
    if (snapshot_.graphs.size() > before.graphs) mark(snapshot_.graphs, before.graphs);
  }

  void AddListings() {
    std::vector<Listing> listings;
    listings.reserve(active_.size());
    for (const Active& active : active_) {
      listings.push_back(internal::ListSafely(*active.graph, active.request));
    }
    // The nodes of a graph that has no listing may stand in that of the graph around it.
    for (size_t i = active_.size(); i-- > 1;) {
      if (!listings[i].lines.empty()) continue;
      for (const auto& [subject, mark] : active_[i].marks) active_[i - 1].marks[subject] = mark;
    }
    for (size_t i = 0; i < active_.size(); ++i) {
      GraphActivation& graph = snapshot_.graphs[i];
      const PinnedManager traces = ManagerOf(*active_[i].graph);
      graph.comment = std::move(listings[i].comment);
      graph.omitted_nodes = listings[i].omitted;
      for (Listing::Line& line : listings[i].lines) {
        ListedLine& listed = graph.lines.emplace_back(ListedLine{std::move(line.text)});
        if (traces.get() != nullptr) AddSources(*traces.get(), line.info, listed);
        const auto mark = active_[i].marks.find(line.subject);
        if (line.subject == nullptr || mark == active_[i].marks.end()) continue;
        listed.frame = mark->second.frame;
        listed.failed = mark->second.failed;
      }
    }
  }

  const SnapshotOptions& options_;
  Snapshot snapshot_;
  std::vector<Active> active_;
  DebugInfo last_info_;
  // The latest frame is a jump, by its own provenance or by that of the graphs within it.
  bool last_was_jump_ = false;
  bool after_jump_ = false;
  Counts omitted_{};
};

}  // namespace

bool Argument::operator==(const Argument&) const = default;
bool Elision::operator==(const Elision&) const = default;
bool StackFrame::operator==(const StackFrame&) const = default;
bool ListedLine::operator==(const ListedLine&) const = default;
bool GraphActivation::operator==(const GraphActivation&) const = default;
bool NodeSnapshot::operator==(const NodeSnapshot&) const = default;
bool Snapshot::operator==(const Snapshot&) const = default;

std::vector<StackFrame> ResolveStack(const TraceManager& traces, const CallStack& stack,
                                     size_t max_frames) {
  const auto outermost_first = [&](size_t i) -> const CallFrame& {
    return stack.frames[stack.frames.size() - 1 - i];
  };
  const auto same = [&](size_t a, size_t b) {
    return outermost_first(a).location == outermost_first(b).location &&
           outermost_first(a).function == outermost_first(b).function;
  };
  std::vector<StackFrame> frames;
  size_t next = 0;
  for (const Kept& kept : internal::Fold(stack.frames.size(), max_frames, same)) {
    const CallFrame& call = outermost_first(kept.index);
    StackFrame frame{.source = WithLinesAround(traces, call.location, Resolve(traces, call)),
                     .elision = {kept.cycle, kept.repeats, kept.omitted_before}};
    // The modules of frames that are left out are still part of the path.
    std::vector<ModuleName> skipped;
    for (; next < kept.index; ++next) {
      for (const ModuleScope& module : outermost_first(next).modules) {
        skipped.push_back({std::string(module.instance), std::string(module.type)});
      }
    }
    next = kept.index + 1;
    frame.source.modules.insert(frame.source.modules.begin(), skipped.begin(), skipped.end());
    frames.push_back(std::move(frame));
  }
  if (stack.truncated) {
    frames.insert(frames.begin(), StackFrame{.label = "outer calls beyond the limit"});
  }
  return frames;
}

const StackFrame* LibraryFrameOf(absl::Span<const StackFrame> frames) {
  const StackFrame* innermost = nullptr;
  for (size_t i = frames.size(); i-- > 0;) {
    if (!frames[i].source.known()) continue;
    const PathRole role = RoleOf(frames[i].source);
    if (role == PathRole::kUser) return innermost;
    if (role == PathRole::kLibrary && innermost == nullptr) innermost = &frames[i];
  }
  return nullptr;
}

Snapshot SnapshotOf(const TraceManager& traces, DebugInfo info) {
  Snapshot snapshot{.frames = ResolveStack(traces, InlinedStack(traces, info)),
                    .manager_was_full = IsLostToFullManager(traces, info)};
  if (IsFused(traces, info)) AddOrigins(traces, info, snapshot.node.emplace());
  return snapshot;
}

Snapshot TakeSnapshot(const SnapshotOptions& options) {
  const TraceManager* traces = TraceManager::Current();
  if (InnermostFrame() != nullptr) {
    return SnapshotBuilder(options).Build(JoinForwarded(LiveFrames()));
  }
  if (traces == nullptr) return {};
  return {.frames = ResolveStack(*traces, CurrentInlinedStack(), options.max_frames)};
}

}  // namespace irtrace
