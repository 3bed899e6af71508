#include "irtrace/tools/bench/scoreboard.h"

#include <cstdio>
#include <utility>

#include "absl/strings/str_format.h"

namespace irtrace::bench {
namespace {

std::string Figure(double value, std::string_view unit) {
  const int decimals = value >= 100 || value == 0 ? 0 : (value >= 10 ? 1 : 2);
  return absl::StrFormat("%.*f%s%s", decimals, value, unit == "x" ? "" : " ", unit);
}

void PrintLine(std::string_view work, std::string_view ours, std::string_view peer_name,
               std::string_view peer, std::string_view ratio, std::string_view target,
               std::string_view result) {
  absl::PrintF("| %-48s | %8s | %-22s | %8s | %6s | %-12s | %-6s |\n", work, ours, peer_name, peer,
               ratio, target, result);
  std::fflush(stdout);
}

}  // namespace

Scoreboard::Scoreboard(std::string only) : only_(std::move(only)) {}

bool Scoreboard::Wants(std::string_view group) const {
  return group.find(only_) != std::string_view::npos;
}

void Scoreboard::Add(const Row& row) {
  if (rows_++ == 0) {
    PrintLine("Work", "Ours", "Peer", "Peer's", "Ratio", "Target", "Result");
    PrintLine("---", "---:", "---", "---:", "---:", "---", "---");
  }
  const double bound = row.target.bound;
  double ratio = row.peer / row.ours;
  std::string target;
  bool met = true;
  switch (row.target.kind) {
    case Target::Kind::kNone:
      break;
    case Target::Kind::kTimesBetter:
      target = absl::StrFormat("%gx", bound);
      met = ratio >= bound;
      break;
    case Target::Kind::kWithin:
      ratio = row.ours / row.peer;
      target = absl::StrFormat("within %gx", bound);
      met = ratio <= bound;
      break;
    case Target::Kind::kAtMost:
      target = absl::StrFormat("at most %g %s", bound, row.unit);
      met = row.ours <= bound;
      break;
  }
  if (!met) ++missed_;
  const bool alone = row.peer_name.empty();
  PrintLine(row.work, Figure(row.ours, row.unit), row.peer_name,
            alone ? "" : Figure(row.peer, row.unit), alone ? "" : Figure(ratio, "x"), target,
            target.empty() ? "" : (met ? "met" : "missed"));
}

void Scoreboard::Fail(std::string_view work, std::string_view reason) {
  ++failed_;
  absl::FPrintF(stderr, "compare: %s: %s\n", work, reason);
}

}  // namespace irtrace::bench
