#include <mutex>

#include "absl/log/log_entry.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "irtrace/trace/crash_hooks.h"

namespace irtrace {
namespace {

class FatalLogSink : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    if (entry.log_severity() == absl::LogSeverity::kFatal) internal::OnFatalLog();
  }
};

}  // namespace

void InstallFatalLogHook() {
  static std::once_flag once;
  std::call_once(once, [] { absl::AddLogSink(new FatalLogSink); });
}

}  // namespace irtrace
