#include "irtrace/diag/engine.h"

#include <utility>

#include "irtrace/diag/internal/thread_slots.h"
#include "irtrace/trace/strings.h"

namespace irtrace {
namespace {

ContextOptions Named(ContextOptions options, std::string name) {
  options.name = std::move(name);
  return options;
}

ContextOptions BackgroundOptions(ContextOptions options) {
  options.category = options.name = "background";
  return options;
}

struct Backgrounds {
  std::mutex mutex;
  // Oldest first.
  std::vector<DiagnosticContext*> contexts;
};

Backgrounds& LiveBackgrounds() {
  static auto* const live = new Backgrounds;
  return *live;
}

}  // namespace

DiagnosticContext* internal::FallbackContext() {
  Backgrounds& live = LiveBackgrounds();
  const std::lock_guard lock(live.mutex);
  return live.contexts.empty() ? nullptr : live.contexts.front();
}

Engine::Engine(ContextOptions defaults)
    : defaults_(std::move(defaults)), background_(BackgroundOptions(defaults_)) {
  const std::lock_guard lock(LiveBackgrounds().mutex);
  LiveBackgrounds().contexts.push_back(&background_);
}

Engine::~Engine() {
  const std::lock_guard lock(LiveBackgrounds().mutex);
  std::erase(LiveBackgrounds().contexts, &background_);
}

DiagnosticContext& Engine::NewContext(std::string name) {
  return NewContext(Named(defaults_, std::move(name)));
}

DiagnosticContext& Engine::NewContext(ContextOptions options) {
  const std::lock_guard lock(mutex_);
  // Consumers of SARIF refuse two runs of one category.
  options.category =
      Cat(options.category.empty() ? options.name : options.category, "-", contexts_.size() + 1);
  return contexts_.emplace_back(std::move(options));
}

std::vector<Run> Engine::runs() const {
  std::vector<Run> runs;
  const std::lock_guard lock(mutex_);
  runs.reserve(contexts_.size() + 1);
  for (const DiagnosticContext& context : contexts_) runs.push_back(context.run());
  if (Run rest = background_.run(); !rest.reports.empty()) runs.push_back(std::move(rest));
  return runs;
}

void Engine::WriteTo(Sink& sink) const {
  for (const Run& run : runs()) sink.Write(run, "");
}

void Engine::Clear() {
  std::deque<DiagnosticContext> old;
  {
    const std::lock_guard lock(mutex_);
    old.swap(contexts_);
  }
  background_.Clear();
}

}  // namespace irtrace
