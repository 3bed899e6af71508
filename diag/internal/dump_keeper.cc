#include "irtrace/diag/internal/dump_keeper.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

namespace irtrace::internal {
namespace {

// Past either, all files are written again only when the reports have doubled.
constexpr size_t kFreeRewrites = 100;
constexpr uint64_t kFreeBytes = uint64_t{8} << 20;

// A later error may have listings only because it happened to come first in time.
void KeepFirstListing(Run& run) {
  bool seen_error = false;
  for (std::shared_ptr<const Report>& report : run.reports) {
    if (report->level != Level::kError || !std::exchange(seen_error, true)) continue;
    const auto listed = [](const GraphActivation& graph) { return !graph.comment.empty(); };
    if (std::ranges::none_of(report->snapshot.graphs, listed)) continue;
    auto unlisted = std::make_shared<Report>(*report);
    for (GraphActivation& graph : unlisted->snapshot.graphs) {
      graph.comment.clear();
      graph.lines.clear();
      graph.omitted_nodes = 0;
    }
    report = std::move(unlisted);
  }
}

}  // namespace

bool DumpKeeper::RewriteIsCheap() const {
  return (rewrites_ < kFreeRewrites && dump_.bytes_written() < kFreeBytes) ||
         in_listing_only_ >= in_all_files_;
}

void DumpKeeper::Update(Ledger& ledger, const Run& heading, Need need) {
  if (!dump_.enabled() || !ledger.first_error()) return;
  Run run = heading;
  run.reports = ledger.TakeRecent();
  in_listing_only_ += run.reports.size();
  if (rewrites_ > 0 && in_listing_only_ == 0) return;
  if (rewrites_ > 0 && need != Need::kAll && (need == Need::kListing || !RewriteIsCheap())) {
    if (!run.reports.empty()) note_ = dump_.Append(run);
    return;
  }
  run.reports = ledger.InOrder(from_);
  KeepFirstListing(run);
  note_ = dump_.Write(run);
  ++rewrites_;
  in_all_files_ = run.reports.size();
  in_listing_only_ = 0;
}

}  // namespace irtrace::internal
