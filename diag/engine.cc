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
constinit Backgrounds* g_backgrounds = nullptr;

}  // namespace

std::shared_ptr<internal::ContextState> internal::BackgroundContext() {
  const ShortLock lock(&g_backgrounds);
  return g_backgrounds == nullptr || g_backgrounds->empty() ? nullptr : g_backgrounds->front();
}

Engine::Engine(ContextOptions defaults)
    : defaults_(std::move(defaults)), background_(BackgroundOptions(defaults_)) {
  background_.state_->delivery->PrintUnlessShown();
  const ShortLock lock(&g_backgrounds);
  if (g_backgrounds == nullptr) g_backgrounds = new Backgrounds;
  g_backgrounds->push_back(background_.state_);
}

Engine::~Engine() {
  const ShortLock lock(&g_backgrounds);
  std::erase(*g_backgrounds, background_.state_);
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
