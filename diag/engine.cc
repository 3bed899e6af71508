#include "irtrace/diag/engine.h"

#include <utility>

#include "irtrace/diag/internal/thread_slots.h"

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

}  // namespace

Engine::Engine(ContextOptions defaults)
    : defaults_(std::move(defaults)), background_(BackgroundOptions(defaults_)) {
  DiagnosticContext* none = nullptr;
  internal::FallbackContext().compare_exchange_strong(none, &background_);
}

Engine::~Engine() {
  DiagnosticContext* own = &background_;
  internal::FallbackContext().compare_exchange_strong(own, nullptr);
}

DiagnosticContext& Engine::NewContext(std::string name) {
  return NewContext(Named(defaults_, std::move(name)));
}

DiagnosticContext& Engine::NewContext(ContextOptions options) {
  const std::lock_guard lock(mutex_);
  // Consumers of SARIF refuse two runs of one category.
  options.category = absl::StrCat(options.category.empty() ? options.name : options.category, "-",
                                  contexts_.size() + 1);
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
