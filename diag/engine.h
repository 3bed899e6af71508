// Several compilations in one process, each with its own context and its own SARIF run.
//
//   Engine engine({.tool = "mycc"});
//   DiagnosticScope current(engine.NewContext("encoder"));
//   ...
//   SarifSink sarif("all.sarif");
//   engine.WriteTo(sarif);
//
// While an engine lives, a diagnostic raised on a thread with no context goes to its background
// context. If there are several engines, that is the oldest one's. All methods are thread-safe.

#ifndef IRTRACE_DIAG_ENGINE_H_
#define IRTRACE_DIAG_ENGINE_H_

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "irtrace/diag/context.h"
#include "irtrace/diag/sink.h"

namespace irtrace {

class Engine {
 public:
  explicit Engine(ContextOptions defaults = {});
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // The context lives until Clear.
  DiagnosticContext& NewContext(std::string name);
  DiagnosticContext& NewContext(ContextOptions options);

  DiagnosticContext& background() { return background_; }

  // One run for each context in the order of creation, then the background's if it has reports.
  std::vector<Run> runs() const;
  void WriteTo(Sink& sink) const;

  // Destroys the contexts, none of which may be in use, and empties the background.
  void Clear();

 private:
  const ContextOptions defaults_;
  DiagnosticContext background_;
  mutable std::mutex mutex_;
  std::deque<DiagnosticContext> contexts_;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_ENGINE_H_
