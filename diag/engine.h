// Several compilations in one process, each with its own context and its own SARIF run.
//
//   Engine engine({.tool = "mycc"});
//   DiagnosticScope current(engine.NewContext("encoder"));
//   ...
//   SarifSink sarif("all.sarif");
//   engine.WriteTo(sarif);
//
// While an engine lives, a diagnostic raised on a thread with no context goes to its background
// context, which prints it to stderr unless it has been given a TextSink. If there are several
// engines, that is the oldest one's. All methods are thread-safe.

#ifndef IRTRACE_DIAG_ENGINE_H_
#define IRTRACE_DIAG_ENGINE_H_

#include <atomic>
#include <cstddef>
#include <memory>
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
  using Contexts = std::vector<std::shared_ptr<DiagnosticContext>>;

  const ContextOptions defaults_;
  DiagnosticContext background_;
  std::atomic<size_t> made_ = 0;
  // Under a ShortLock.
  Contexts contexts_;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_ENGINE_H_
