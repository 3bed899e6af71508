#include "irtrace/diag/engine.h"

#include <utility>

#include "irtrace/diag/internal/context_state.h"
#include "irtrace/diag/internal/routing.h"
#include "irtrace/trace/process.h"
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

// Oldest first, under a ShortLock.
using Backgrounds = std::vector<std::shared_ptr<internal::ContextState>>;

// Never destroyed, since an engine may be a static object.
Backgrounds& LiveBackgrounds() {
  static auto* const live = new Backgrounds;
  return *live;
}

}  // namespace

std::shared_ptr<internal::ContextState> internal::BackgroundContext() {
  const Backgrounds& live = LiveBackgrounds();
  const ShortLock lock(&live);
  return live.empty() ? nullptr : live.front();
}

Engine::Engine(ContextOptions defaults)
    : defaults_(std::move(defaults)), background_(BackgroundOptions(defaults_)) {
  background_.state_->delivery->PrintUnlessShown();
  const ShortLock lock(&LiveBackgrounds());
  LiveBackgrounds().push_back(background_.state_);
}

Engine::~Engine() {
  const ShortLock lock(&LiveBackgrounds());
  std::erase(LiveBackgrounds(), background_.state_);
}

DiagnosticContext& Engine::NewContext(std::string name) {
  return NewContext(Named(defaults_, std::move(name)));
}

DiagnosticContext& Engine::NewContext(ContextOptions options) {
  // Consumers of SARIF refuse two runs of one category.
  options.category = Cat(options.category.empty() ? options.name : options.category, "-", ++made_);
  const auto context = std::make_shared<DiagnosticContext>(std::move(options));
  const ShortLock lock(this);
  return *contexts_.emplace_back(context);
}

std::vector<Run> Engine::runs() const {
  const Contexts contexts = [this] {
    const ShortLock lock(this);
    return contexts_;
  }();
  std::vector<Run> runs;
  runs.reserve(contexts.size() + 1);
  for (const auto& context : contexts) runs.push_back(context->run());
  if (Run rest = background_.run(); !rest.reports.empty()) runs.push_back(std::move(rest));
  return runs;
}

void Engine::WriteTo(Sink& sink) const {
  for (const Run& run : runs()) sink.Write(run, "");
}

void Engine::Clear() {
  Contexts old;
  {
    const ShortLock lock(this);
    old.swap(contexts_);
    made_ = 0;
  }
  background_.Clear();
}

}  // namespace irtrace
