#include "irtrace/diag/sarif/sarif_sink.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "irtrace/diag/sarif/log_file.h"
#include "irtrace/diag/sarif/prefetch.h"
#include "irtrace/diag/sarif/result_writer.h"
#include "irtrace/trace/process.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"
#include "irtrace/trace/unfinished.h"

namespace irtrace {
namespace {

// GitHub code scanning's limits, the last with a margin for the estimate.
constexpr size_t kMaxRuns = 20;
constexpr size_t kMaxResults = 25'000;
constexpr size_t kMaxGzipBytes = 8'500'000;

constexpr size_t kDrainBytes = size_t{64} << 10;

}  // namespace

class sarif::Log final : public Unfinished {
 public:
  explicit Log(std::function<void(std::string_view)> output) : output_(std::move(output)) {
    writer_.BeginLog();
  }

  Log(std::string path, FileAccess access)
      : Log([this](std::string_view bytes) { file_->Append(bytes); }) {
    file_.emplace(std::move(path), access);
  }

  void KeepAllResults() { limited_ = false; }

  // In the child of a fork(), the log is the parent's, and its mutex may be held for ever.
  bool inherited() const { return fork_count_ != ForkCount(); }

  // A log without results would say that a process which ended early had found nothing.
  void Finish(Stage stage) override {
    if (stage == Stage::kClose && has_results_ && !inherited()) CloseOrComplain();
  }

  void CloseOrComplain() {
    if (const std::optional<absl::Status> closed = Close(); closed && !closed->ok()) {
      std::fputs(Cat("irtrace: ", Printable(StdView(closed->message())), "\n").c_str(), stderr);
    }
  }

  void Write(const Run& run) {
    if (inherited()) {
      if (!run.reports.empty()) missed_in_ = ForkCount();
      return;
    }
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    const Key key = {run.tool, run.version, run.category};
    if (key != std::exchange(last_key_, key)) BeginRun(run);
    for (size_t index = 0; const auto& report : run.reports) {
      sarif::PrefetchAfter(run, index++);
      if (!HasRoomFor(*report)) {
        ++left_out_;
        continue;
      }
      ++results_;
      has_results_ = true;
      if (!rules_.contains(report->rule->id)) rules_.emplace(report->rule->id, report->rule);
      writer_.AddResult(*report);
      if (writer_.buffered() >= kDrainBytes) Drain();
    }
  }

  absl::Status status() const {
    if (inherited()) {
      if (missed_in_ != ForkCount()) return absl::OkStatus();
      return absl::FailedPreconditionError(
          "the SARIF log lacks this process's results, because it belongs to its parent");
    }
    const std::lock_guard lock(mutex_);
    return file_ ? file_->status() : absl::OkStatus();
  }

  // Empty if the log was closed already.
  std::optional<absl::Status> Close() {
    if (inherited()) return std::nullopt;
    const std::lock_guard lock(mutex_);
    if (std::exchange(closed_, true)) return std::nullopt;
    EndRun();
    writer_.EndLog();
    Drain();
    return file_ ? file_->Commit() : absl::OkStatus();
  }

 private:
  using Key = std::array<std::string, 3>;

  // The last fifth of the room is kept for errors, so that warnings cannot crowd them out.
  bool HasRoomFor(const Report& report) const {
    if (!limited_) return true;
    const size_t fifths = report.level == Level::kError ? 5 : 4;
    return results_ < kMaxResults / 5 * fifths &&
           (size_.bytes() < kMaxGzipBytes / 5 * fifths || results_ == 0);
  }

  void BeginRun(const Run& run) {
    if (runs_ == kMaxRuns) {
      ++merged_runs_;
      return;
    }
    EndRun();
    ++runs_;
    run_ = Run{run.tool, run.version, run.category, run.source_root};
    // GitHub refuses a log in which two runs of one tool have one category.
    for (size_t n = 2; !categories_.emplace(run.tool, run_->category).second; ++n) {
      run_->category = Cat(run.category.empty() ? "run" : run.category, "-", n);
    }
    writer_.BeginRun(*run_);
  }

  void EndRun() {
    if (!run_) return;
    std::vector<std::string> notices;
    if (left_out_ > 0) {
      notices.push_back(Cat(Counted(left_out_, "result"),
                            " left out to keep within the limits of GitHub code scanning"));
    }
    if (merged_runs_ > 0) {
      notices.push_back(Cat("this run also holds the results of ",
                            Counted(merged_runs_, "later run"),
                            ", because GitHub code scanning takes at most ", kMaxRuns));
    }
    std::vector<const Rule*> rules;
    rules.reserve(rules_.size());
    for (const auto& [id, rule] : rules_) rules.push_back(rule.get());
    writer_.EndRun(*run_, rules, notices);
    rules_.clear();
    results_ = left_out_ = 0;
  }

  void Drain() {
    const std::string_view bytes = writer_.Drain();
    if (limited_) size_.Add(bytes);
    output_(bytes);
  }

  const uint64_t fork_count_ = ForkCount();
  std::atomic<uint64_t> missed_in_ = fork_count_;
  std::atomic<bool> has_results_ = false;
  bool limited_ = true;

  mutable std::mutex mutex_;
  std::function<void(std::string_view)> output_;
  std::optional<sarif::LogFile> file_;
  sarif::ResultWriter writer_;
  sarif::GzipEstimate size_;
  bool closed_ = false;
  size_t runs_ = 0;
  size_t merged_runs_ = 0;
  std::optional<Key> last_key_;
  std::set<std::pair<std::string, std::string>> categories_;

  // The run that is open.
  std::optional<Run> run_;
  std::map<std::string_view, std::shared_ptr<const Rule>> rules_;
  size_t results_ = 0;
  size_t left_out_ = 0;
};

SarifSink::SarifSink(std::string path, FileAccess access)
    : log_(std::make_shared<sarif::Log>(std::move(path), access)) {
  Unfinished::Register(log_);
}

SarifSink::SarifSink(std::function<void(std::string_view)> output)
    : log_(std::make_shared<sarif::Log>(std::move(output))) {
  Unfinished::Register(log_);
}

SarifSink::~SarifSink() {
  LeaveContexts();
  log_->CloseOrComplain();
  // Its destructor would remove the file that the parent is writing.
  if (log_->inherited()) Abandon(std::make_unique<std::shared_ptr<sarif::Log>>(log_).release());
}

void SarifSink::Write(const Run& run, const std::string& /*dump_note*/) { log_->Write(run); }

absl::Status SarifSink::status() const { return log_->status(); }

absl::Status WriteWholeSarif(std::string path, const Run& run, FileAccess access) {
  sarif::Log log(std::move(path), access);
  log.KeepAllResults();
  log.Write(run);
  return log.Close().value_or(absl::OkStatus());
}

absl::Status SarifSink::Close() {
  FlushContexts();
  const std::optional<absl::Status> closed = log_->Close();
  return closed ? *closed : status();
}

}  // namespace irtrace
