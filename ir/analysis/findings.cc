#include "irtrace/ir/analysis/findings.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/context.h"
#include "irtrace/ir/analysis/input_diagram.h"
#include "irtrace/ir/analysis/trail.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/trace/snapshot.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxOtherCallers = 16;
constexpr size_t kMaxSiblings = 8;
constexpr size_t kFramesOfLaterFaults = 16;
// A very long trail uses up more of what may be explained.
constexpr size_t kStepsWorthAFault = 10'000;

// The search for a suspect input gives up after this many nodes.
constexpr size_t kMaxSearched = 10'000;

bool DependsOn(Value value, std::span<const Node* const> inputs) {
  absl::flat_hash_set<const Node*> seen;
  for (std::vector<Value> pending = {value};
       !inputs.empty() && !pending.empty() && seen.size() < kMaxSearched;) {
    const Value each = pending.back().Defining();
    pending.pop_back();
    if (each.node == nullptr || !seen.insert(each.node).second) continue;
    if (std::ranges::count(inputs, each.node) > 0) return true;
    for (size_t i = each.node->operands.size(); i-- > 0;) pending.push_back(each.operand(i));
  }
  return false;
}

}  // namespace

Findings::Finding& Findings::Add(const Fault& fault, Value at, std::span<const Trail> trails) {
  // Operators put the model's own names into their text, which may hold any bytes.
  Diagnostic diagnostic(*fault.rule, Printable(fault.message));
  if (!fault.excuse.empty()) diagnostic.SetLevel(Level::kWarning).AddNote(Printable(fault.excuse));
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

std::vector<Findings::Cause> Findings::CausesOf(const Fault& fault, Value at,
                                                std::span<const Trail> trails) const {
  // A report that is no error may be hidden, and must not take one of another rule with it.
  const std::string_view group =
      fault.excuse.empty() && Diagnostic(*fault.rule, "").WillBeError() ? "" : fault.rule->id;
  std::vector<Cause> causes;
  const auto add = [&](const Trail::Step& step, std::string conflict) {
    causes.emplace_back(step.value.node, step.fact.part, step.fact.index, std::move(conflict),
                        group);
  };
  if (options_.one_cause || (explained_ <= kMaxExplained && DependsOn(at, options_.suspects)))
    add({}, "");
  if (const std::string conflict = SingleCause(types_, trails); !conflict.empty()) {
    for (const Trail& trail : trails) add(trail.origin(), conflict);
  }
  if (const std::string inputs = InputsAtFault(trails); !inputs.empty()) add({}, inputs);
  // A wrong element type is the one cause of a stale record and of the errors after it.
  for (const Trail& trail : trails) {
    const Cause stale(trail.origin().value.node, Culprit::Part::kDType, 0, "", group);
    if (trail.origin().fact.part == Culprit::Part::kDType &&
        (fault.rule->id == kStaleType.id || by_cause_.contains(stale)))
      causes.push_back(stale);
  }
  if (fault.rule->id == kStaleType.id) add({at, {.part = Culprit::Part::kDType}}, "");
  return causes;
}

void Findings::AddFault(Fault fault, Value at, const Node* call) {
  const bool is_error = fault.rule->level == Level::kError && fault.excuse.empty();
  if (options_.errors_only && !is_error) return;
  const std::string message = fault.message;
  if (is_error && options_.recast) options_.recast(fault);
  Finding*& finding = by_node_[std::pair(at.node, message)];
  if (finding != nullptr) {
    if (call != nullptr) AddCaller(*finding, *call);
    by_activation_[at.activation].push_back(finding);
    return;
  }
  std::vector<Trail> trails;
  for (const Culprit& culprit : explained_++ < kMaxExplained
                                    ? std::span<const Culprit>(fault.culprits)
                                    : std::span<const Culprit>()) {
    if (std::optional<Trail> trail = Follow(types_, at, culprit)) {
      explained_ += trail->steps.size() / kStepsWorthAFault;
      trails.push_back(*std::move(trail));
    }
  }
  std::vector<Cause> causes = CausesOf(fault, at, trails);
  for (const Cause& cause : causes) {
    const auto earlier = by_cause_.find(cause);
    if (earlier != by_cause_.end() && finding == nullptr) finding = earlier->second;
  }
  if (finding == nullptr) {
    finding = &Add(fault, at, trails);
    finding->is_error = is_error;
    finding->nodes.insert(call);
    by_activation_[at.activation].push_back(finding);
  } else if (++finding->siblings <= kMaxSiblings) {
    finding->diagnostic.AddLocation(
        at.node->debug_info,
        Printable(absl::StrCat(NameOf(*at.node), " fails for the same cause: ", message)));
  }
  for (Cause& cause : causes) by_cause_.emplace(std::move(cause), finding);
}

void Findings::AddUnchecked(const Fault& fault, Value at) {
  if (options_.errors_only) return;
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
    if (finding.is_error && options_.amend) options_.amend(finding.diagnostic);
    finding.diagnostic.Emit();
  }
}

}  // namespace irtrace::ir
