#include "irtrace/ir/analysis/findings.h"

#include "absl/strings/str_cat.h"
#include "irtrace/diag/context.h"
#include "irtrace/ir/analysis/input_diagram.h"
#include "irtrace/ir/analysis/trail.h"
#include "irtrace/trace/snapshot.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxOtherCallers = 16;
constexpr size_t kMaxSiblings = 3;
constexpr size_t kFramesOfLaterFaults = 16;
// A very long trail uses up more of what may be explained.
constexpr size_t kStepsWorthAFault = 10'000;

}  // namespace

Findings::Finding& Findings::Add(const Fault& fault, Value at, std::span<const Trail> trails) {
  // Operators put the model's own names into their text, which may hold any bytes.
  Diagnostic diagnostic(*fault.rule, Printable(fault.message));
  // The dump lists the graphs of the first error only.
  const DiagnosticContext* context = DiagnosticContext::Current();
  SnapshotOptions options = context != nullptr ? context->snapshot_options() : SnapshotOptions();
  const bool is_error = diagnostic.WillBeError();
  listed_ |= context != nullptr && context->count(Level::kError) > 0;
  options.listings &= is_error && !std::exchange(listed_, listed_ || is_error);
  if (findings_.size() >= kMaxExplained && !options.listings)
    options.max_frames = kFramesOfLaterFaults;
  diagnostic.SetSnapshot(TakeSnapshot(options));
  for (const auto& [info, label] : fault.related) diagnostic.AddLocation(info, Printable(label));

  if (!trails.empty()) {
    Note note = Describe(types_, trails);
    diagnostic.AddNote(std::move(note.title), std::move(note.lines));
  }
  if (findings_.size() < kMaxExplained && !at.node->operands.empty()) {
    diagnostic.AddDiagram(InputDiagram(types_, at, trails));
  }
  if (!fault.help.empty()) diagnostic.AddHelp(Printable(fault.help));
  if (options_.explain) options_.explain(diagnostic, at, trails);
  return findings_.emplace_back(Finding{std::move(diagnostic)});
}

void Findings::AddFault(const Fault& fault, Value at, const Node* call) {
  Finding*& finding = by_node_[std::pair(at.node, fault.message)];
  if (finding != nullptr) {
    if (call != nullptr) AddCaller(*finding, *call);
    by_activation_[at.activation].push_back(finding);
    return;
  }
  std::vector<Trail> trails;
  for (const Culprit& culprit :
       explained_++ < kMaxExplained ? std::span(fault.culprits) : std::span<const Culprit>()) {
    if (std::optional<Trail> trail = Follow(types_, at, culprit))
      trails.push_back(*std::move(trail));
  }
  const std::string conflict = SingleCause(types_, trails);
  // A report that is no error may be hidden, and must not take one of another rule with it.
  const std::string_view group =
      conflict.empty() || Diagnostic(*fault.rule, "").WillBeError() ? "" : fault.rule->id;
  std::vector<Cause> causes;
  for (const Trail& trail : trails) {
    explained_ += trail.steps.size() / kStepsWorthAFault;
    const Trail::Step& origin = trail.origin();
    if (conflict.empty()) continue;
    const auto earlier = by_cause_.find(causes.emplace_back(origin.value.node, origin.fact.part,
                                                            origin.fact.index, conflict, group));
    if (earlier != by_cause_.end() && finding == nullptr) finding = earlier->second;
  }
  if (finding == nullptr) {
    finding = &Add(fault, at, trails);
    finding->nodes.insert(call);
    by_activation_[at.activation].push_back(finding);
  } else if (++finding->siblings <= kMaxSiblings) {
    finding->diagnostic.AddLocation(
        at.node->debug_info,
        Printable(absl::StrCat(NameOf(*at.node), " fails for the same cause: ", fault.message)));
  }
  for (Cause& cause : causes) by_cause_.emplace(std::move(cause), finding);
}

void Findings::AddUnchecked(const Fault& fault, Value at) {
  Finding*& finding = unchecked_[fault.message];
  if (finding == nullptr) finding = &Add(fault, at, {});
  finding->nodes.insert(at.node);
}

void Findings::AddCaller(Finding& finding, const Node& call) {
  if (finding.nodes.size() > kMaxOtherCallers || !finding.nodes.insert(&call).second) return;
  finding.diagnostic.AddLocation(call.debug_info, absl::StrCat("the call ", Printable(NameOf(call)),
                                                               " fails in the same way"));
}

void Findings::AddCaller(const Activation& activation, const Node& call) {
  const auto found = by_activation_.find(&activation);
  if (found == by_activation_.end()) return;
  for (Finding* finding : found->second) AddCaller(*finding, call);
}

void Findings::Emit() {
  for (const auto& [message, finding] : unchecked_) {
    finding->diagnostic.AddNote(
        absl::StrCat(Counted(finding->nodes.size(), "node"), " of this operator went unchecked"));
  }
  for (Finding& finding : findings_) {
    if (finding.siblings > kMaxSiblings) {
      finding.diagnostic.AddNote(
          absl::StrCat("the same cause makes ", finding.siblings + 1, " nodes fail"));
    }
    finding.diagnostic.Emit();
  }
}

}  // namespace irtrace::ir
