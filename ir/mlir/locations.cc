#include "irtrace/ir/mlir/locations.h"

#include <string_view>
#include <vector>

#include "irtrace/ir/mlir/internal/walks.h"
#include "irtrace/trace/path_role.h"
#include "irtrace/trace/thread_context.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace {
namespace {

// Hides the thread's open guards: a conversion is cached, and must not depend on who asked first.
class WithoutGuards {
 public:
  WithoutGuards() : outer_(SwapFiberState(&state_)) {}
  ~WithoutGuards() { SwapFiberState(outer_); }
  WithoutGuards(const WithoutGuards&) = delete;
  WithoutGuards& operator=(const WithoutGuards&) = delete;

 private:
  FiberState state_;
  FiberState* outer_;
};

// `stack` with its innermost place replaced, under the same names and calls.
mlir::Location WithInnermost(mlir::Location stack, mlir::Location place) {
  std::vector<mlir::Location> around;
  for (; llvm::isa<mlir::CallSiteLoc, mlir::NameLoc>(stack); stack = internal::PartsOf(stack)[0]) {
    around.push_back(stack);
  }
  for (const mlir::Location outer : llvm::reverse(around)) {
    if (auto call = llvm::dyn_cast<mlir::CallSiteLoc>(outer)) {
      place = mlir::CallSiteLoc::get(place, call.getCaller());
    } else {
      place = mlir::NameLoc::get(llvm::cast<mlir::NameLoc>(outer).getName(), place);
    }
  }
  return place;
}

mlir::Location Named(std::string_view name, mlir::Location location) {
  if (name.empty()) return location;
  return mlir::NameLoc::get(mlir::StringAttr::get(location.getContext(), name), location);
}

}  // namespace

DebugInfo MlirLocations::Import(mlir::Location location) {
  const std::lock_guard lock(mutex_);
  if (const auto known = imported_.find(location); known != imported_.end()) return known->second;

  const WithoutGuards alone;
  const TraceGuard active(traces_);
  llvm::SmallVector<mlir::Location> pending = {location};
  while (!pending.empty()) {
    const mlir::Location next = pending.back();
    const size_t size = pending.size();
    if (!imported_.contains(next)) {
      for (const mlir::Location part : internal::PartsOf(next)) {
        if (!imported_.contains(part)) pending.push_back(part);
      }
      if (pending.size() > size) continue;
      imported_.try_emplace(next, ImportOne(next));
    }
    pending.pop_back();
  }
  return imported_.lookup(location);
}

DebugInfo MlirLocations::ImportOne(mlir::Location location) {
  if (auto range = llvm::dyn_cast<internal::FileRange>(location)) {
    const TraceGuard at(ImportRange(range));
    return Stamp();
  }
  if (auto call = llvm::dyn_cast<mlir::CallSiteLoc>(location)) {
    return CalledFrom(ImportFrame(call.getCallee()), ImportFrame(call.getCaller()));
  }
  if (auto named = llvm::dyn_cast<mlir::NameLoc>(location)) {
    return Rename(imported_.lookup(named.getChildLoc()), named.getName().getValue());
  }
  llvm::SmallVector<DebugInfo> parts;
  for (const mlir::Location part : internal::PartsOf(location)) {
    parts.push_back(imported_.lookup(part));
  }
  if (parts.size() > 1) return Fuse(parts);
  return parts.empty() ? DebugInfo() : parts[0];
}

DebugInfo MlirLocations::ImportFrame(mlir::Location location) {
  auto named = llvm::dyn_cast<mlir::NameLoc>(location);
  auto range = named ? llvm::dyn_cast<internal::FileRange>(named.getChildLoc()) : nullptr;
  if (!range) return imported_.lookup(location);
  const auto [frame, added] = imported_frames_.try_emplace(location);
  if (added) {
    const TraceGuard at(named.getName().getValue(), ImportRange(range));
    frame->second = Stamp();
  }
  return frame->second;
}

Location MlirLocations::ImportRange(internal::FileRange range) {
  const auto [entry, added] = buffers_.try_emplace(range.getFilename());
  Buffer& buffer = entry->second;
  if (added) {
    const llvm::StringRef path = range.getFilename().getValue();
    buffer.file = traces_.AddSource(path);
    SourceFile* source = traces_.source(buffer.file);
    if (source != nullptr && RoleOfPath(path) != PathRole::kUser) {
      source->MarkAsLibrary();
    }
  }
  const auto in_file = [&](LineColumn at) {
    if (at.line == 1 && at.column != 0) at.column += buffer.begin.column - 1;
    if (at.line != 0) at.line += buffer.begin.line - 1;
    return at;
  };
  return Location(buffer.file, in_file(internal::BeginOf(range)), in_file(internal::EndOf(range)));
}

void MlirLocations::MapBuffer(llvm::StringRef name, SourceId file, LineColumn begin) {
  const std::lock_guard lock(mutex_);
  buffers_[mlir::StringAttr::get(&context_, name)] = {file, begin};
}

mlir::Location MlirLocations::Export(DebugInfo info) {
  const std::lock_guard lock(mutex_);
  std::vector<DebugInfo> pending = {info};
  while (!pending.empty()) {
    const DebugInfo next = pending.back();
    const size_t size = pending.size();
    if (!exported_.contains(next)) {
      const ProvenanceStep step = Inspect(traces_, next);
      for (const DebugInfo parent : step.parents) {
        if (!exported_.contains(parent)) pending.push_back(parent);
      }
      if (step.caller.known() && !exported_.contains(step.caller)) pending.push_back(step.caller);
      if (pending.size() > size) continue;
      exported_.try_emplace(next, ExportOne(step));
    }
    pending.pop_back();
  }
  return exported_.at(info);
}

mlir::Location MlirLocations::ExportOne(const ProvenanceStep& step) {
  llvm::SmallVector<mlir::Location> parents;
  for (const DebugInfo parent : step.parents) parents.push_back(exported_.at(parent));
  // Of no parents this gives the unknown location, and of one that parent.
  mlir::Location result = mlir::FusedLoc::get(&context_, parents);
  if (step.location.known()) result = WithInnermost(result, ExportRange(step.location));
  if (llvm::isa<internal::FileRange>(result)) result = Named(step.function, result);

  if (step.caller.known()) {
    const mlir::Location caller = exported_.at(step.caller);
    // A node that was rewritten twice within one call guard was still inlined once.
    auto inner = llvm::dyn_cast<mlir::CallSiteLoc>(result);
    const bool rewritten = step.kind != nullptr && inner && inner.getCaller() == caller;
    if (!rewritten) result = mlir::CallSiteLoc::get(result, caller);
  }
  return Named(step.name, result);
}

mlir::Location MlirLocations::ExportRange(const Location& at) {
  const SourceFile* source = traces_.source(at.file());
  if (source == nullptr) return mlir::UnknownLoc::get(&context_);
  return internal::MakeFileRange(mlir::StringAttr::get(&context_, source->path()), at.begin(),
                                 at.end());
}

}  // namespace irtrace
