#include "irtrace/trace/audit.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {

std::string LocationLoss::ToString() const {
  return Cat("pass '", pass, "' left ", Counted(count, "node"),
             " without an origin: ", absl::StrJoin(nodes, ", "),
             count > nodes.size() ? Cat(" and ", count - nodes.size(), " more") : "");
}

void LocationAudit::Visit(const void* node, DebugInfo info, absl::FunctionRef<std::string()> name) {
  if (HasOrigin(traces_, info) || !lost_now_.insert(node).second || lost_before_.contains(node)) {
    return;
  }
  if (loss_.count++ < LocationLoss::kMaxNamed) loss_.nodes.push_back(name());
}

LocationLoss LocationAudit::Finish(std::string_view pass) {
  lost_before_ = std::exchange(lost_now_, {});
  loss_.pass = pass;
  return std::exchange(loss_, {});
}

}  // namespace irtrace
