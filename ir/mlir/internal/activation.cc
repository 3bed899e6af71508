#include "irtrace/ir/mlir/internal/activation.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/ir/mlir/rules.h"
#include "irtrace/trace/signal_line.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace::internal {
namespace {

constexpr const char* kLabel = "mlir";

// A note may hold a whole function.
constexpr size_t kMaxNoteLines = 12;
constexpr size_t kMaxNoteBytes = 2048;

const Rule& RuleOf(const mlir::Diagnostic& diagnostic, const Rule* error_rule) {
  if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error) return *error_rule;
  if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Warning) return kMlirWarning;
  return kMlirRemark;
}

std::string Shortened(std::string_view note) {
  std::vector<absl::string_view> lines = absl::StrSplit(AbslView(note), '\n');
  const size_t omitted = lines.size() - std::min(lines.size(), kMaxNoteLines);
  lines.resize(lines.size() - omitted);
  lines[0] = absl::StripTrailingAsciiWhitespace(lines[0]);
  std::string text = Abbreviated(absl::StrJoin(lines, "\n"), kMaxNoteBytes);
  if (omitted > 0) Append(text, "\n... and ", Counted(omitted, "more line"));
  return text;
}

Diagnostic Translate(const Rule& rule, const Message& message, MlirLocations& locations) {
  Diagnostic diagnostic(rule, message.text);
  for (const Message::Note& note : message.notes) {
    if (note.location == message.location) {
      diagnostic.AddNote(Shortened(note.text));
    } else {
      diagnostic.AddLocation(locations.Import(note.location), Shortened(note.text));
    }
  }
  return diagnostic;
}

// The operations that passes run on stand in the graph stack, and are not calls.
Snapshot TakeSnapshotOfCalls(const SnapshotOptions& options) {
  Snapshot snapshot = TakeSnapshot(options);
  std::erase_if(snapshot.frames, [&](const StackFrame& frame) {
    return frame.graph && *frame.graph + 1 < snapshot.graphs.size() &&
           snapshot.graphs[*frame.graph].label == kLabel;
  });
  return snapshot;
}

// An operation's location does not say which function the operation now lies in.
void NameOutermostCall(std::string function, Snapshot& snapshot) {
  const auto outermost = std::ranges::find(
      snapshot.frames, std::optional(snapshot.graphs.size() - 1), &StackFrame::graph);
  if (outermost != snapshot.frames.end() && outermost->source.function.empty()) {
    outermost->source.function = std::move(function);
  }
}

// "@main", or empty for an operation in no named symbol.
std::string SymbolAround(mlir::Operation& op) {
  for (mlir::Operation* outer = op.getParentOp(); outer != nullptr; outer = outer->getParentOp()) {
    if (std::string title = TitleOf(*outer); title.starts_with('@')) return title;
  }
  return "";
}

}  // namespace

InstallationGuard::InstallationGuard(Installation& installation) : traces_(installation.traces) {
  // A new scope would end a trial that the host has open.
  if (DiagnosticContext::Current() != &installation.diagnostics) {
    diagnostics_.emplace(installation.diagnostics);
  }
}

void ReportAlone(Installation& installation, const mlir::Diagnostic& diagnostic,
                 const Rule& error_rule) {
  const InstallationGuard guard(installation);
  const NodeFrame at(kLabel, installation.locations.Import(diagnostic.getLocation()));
  Translate(RuleOf(diagnostic, &error_rule), Message::From(diagnostic), installation.locations)
      .Emit();
}

Activation::Activation(Installation& installation, Activation* parent, mlir::Operation& op,
                       Kind kind, std::string pass, bool audit)
    : Work{kind == Kind::kPass       ? Cat("pass '", pass, "'")
           : kind == Kind::kVerifier ? ""
                                     : "nested passes"},
      installation_(installation),
      parent_(parent),
      op_(op),
      kind_(kind),
      pass_(std::move(pass)),
      own_gathered_(parent == nullptr ? std::make_unique<Gathered>() : nullptr),
      gathered_(parent == nullptr ? *own_gathered_ : parent->gathered_),
      adopted_(Adopt(parent, op)),
      guard_(installation),
      frame_(kLabel, installation.locations.Import(op.getLoc()), &installation.host, &op,
             static_cast<Work*>(this)) {
  if (parent == nullptr) gathered_.errors_before = installation.diagnostics.count(Level::kError);
  const bool all_located = parent != nullptr && parent->TakeAllLocated(op);
  if (!audit || kind != Kind::kPass) return;
  baseline_.emplace();
  if (!all_located) baseline_->Count(op);
}

bool Activation::TakeAllLocated(mlir::Operation& nested) {
  const std::lock_guard lock(gathered_.mutex);
  return all_located_.erase(&nested);
}

// Work on the parent's own thread adopts too, so that the order is the same without workers.
std::unique_ptr<AdoptContext> Activation::Adopt(Activation* parent, mlir::Operation& op) {
  if (parent == nullptr) return nullptr;
  return std::make_unique<AdoptContext>(parent->for_nested_, parent->IndexOf(op));
}

// The position, among this operation's children, of the one that holds `nested`, else 0.
uint64_t Activation::IndexOf(mlir::Operation& nested) {
  mlir::Operation* child = &nested;
  while (child != nullptr && child->getParentOp() != &op_) child = child->getParentOp();
  if (child == nullptr) return 0;
  const std::lock_guard lock(gathered_.mutex);
  if (!indexes_.contains(child)) {
    uint64_t index = 0;
    for (mlir::Region& region : op_.getRegions()) {
      for (mlir::Operation& each : region.getOps()) indexes_[&each] = ++index;
    }
  }
  return indexes_.lookup(child);
}

Activation* Activation::Current(const Installation& installation) {
  for (const EvalFrame* frame = InnermostFrame(); frame != nullptr; frame = frame->outer()) {
    if (frame->host() == &installation.host && frame->kind() == FrameKind::kGraph) {
      return static_cast<Activation*>(const_cast<Work*>(frame->activation<Work>()));
    }
  }
  return nullptr;
}

Activation::Finding& Activation::FindingOf(mlir::Diagnostic& diagnostic) {
  for (const mlir::DiagnosticArgument& argument : llvm::reverse(diagnostic.getArguments())) {
    if (argument.getKind() != mlir::DiagnosticArgument::DiagnosticArgumentKind::String) continue;
    Finding* const known = gathered_.by_mark.lookup(argument.getAsString().begin());
    if (known == nullptr) continue;
    // Its work was parallel, and MLIR is now replaying the diagnostics in their order.
    if (known->owner == this) known->order = NextOrderKey();
    return *known;
  }
  const Rule& rule =
      RuleOf(diagnostic, kind_ == Kind::kVerifier ? &kMlirInvalidOperation : &kMlirPassError);
  Finding& finding = *gathered_.sighted.emplace_back(
      std::make_unique<Finding>(Finding{&rule, Message::From(diagnostic)}));
  finding.owner = this;
  if (rule.level == Level::kError) {
    if (explained_ == nullptr) explained_ = std::make_shared<bool>(false);
    finding.explained = explained_;
  }
  const llvm::StringRef mark(installation_.marks.emplace_back().data(), 0);
  diagnostic << mlir::DiagnosticArgument(mark);
  gathered_.by_mark[mark.begin()] = &finding;
  sighted_.push_back(&finding);
  return finding;
}

std::vector<Activation::Finding*> Activation::FindingsInOrder() const {
  std::vector<Finding*> findings;
  findings.reserve(gathered_.sighted.size());
  for (const std::unique_ptr<Finding>& each : gathered_.sighted) findings.push_back(each.get());
  std::ranges::sort(findings, {}, &Finding::order);
  return findings;
}

void Activation::Sight(mlir::Diagnostic& diagnostic) {
  const std::lock_guard lock(gathered_.mutex);
  FindingOf(diagnostic);
}

void Activation::Deliver(mlir::Diagnostic& diagnostic) {
  const std::lock_guard lock(gathered_.mutex);
  Finding& finding = FindingOf(diagnostic);
  // Handlers on the way here may have added notes.
  finding.message = Message::From(diagnostic);
  if (finding.explained != nullptr) *finding.explained = true;
  finding.delivered = true;
}

void Activation::Finish(bool failed) {
  if (!sighted_.empty()) TakeSnapshots(/*search=*/true);
  if (failed) {
    NoteFailure();
  } else if (baseline_) {
    Audit();
  }
  if (parent_ == nullptr) ReportAll(failed);
}

// In the middle of a pass the IR may be half rewritten, so it is searched only at the end.
void Activation::TakeSnapshots(bool search) {
  std::vector<const Message*> messages;
  messages.reserve(sighted_.size());
  for (const Finding* finding : sighted_) messages.push_back(&finding->message);
  const std::vector<mlir::Operation*> subjects =
      search ? FindSubjects(op_, messages) : std::vector<mlir::Operation*>(messages.size());
  for (size_t i = 0; i < sighted_.size(); ++i) {
    Finding& finding = *sighted_[i];
    const NodeFrame at(kLabel, installation_.locations.Import(finding.message.location),
                       subjects[i] != nullptr ? &installation_.host : nullptr, subjects[i]);
    finding.snapshot = TakeSnapshotOfCalls(installation_.diagnostics.options().snapshot);
    finding.marked = subjects[i] != nullptr ? subjects[i] : &op_;
    finding.owner = nullptr;
    if (subjects[i] != nullptr) NameOutermostCall(SymbolAround(*subjects[i]), finding.snapshot);
  }
}

void Activation::NoteFailure() {
  if (parent_ != nullptr) parent_->nested_failed_ = true;
  if (kind_ != Kind::kPass || nested_failed_) return;
  Finding finding{&kMlirSilentFailure,
                  {op_.getLoc()},
                  TakeSnapshotOfCalls(installation_.diagnostics.options().snapshot),
                  &op_,
                  explained_};
  const std::lock_guard lock(gathered_.mutex);
  gathered_.failures.emplace(
      NextOrderKey(),
      Failure{Diagnostic(kMlirSilentFailure, pass_, TitleOf(op_)), std::move(finding)});
}

void Activation::Audit() {
  const std::vector<mlir::Operation*> unlocated = FindUnlocated(op_);
  const std::lock_guard lock(gathered_.mutex);
  if (unlocated.empty()) {
    // A pass that runs a pipeline may change the IR between two runs of it.
    if (parent_ != nullptr && parent_->kind_ == Kind::kNestedPasses) {
      parent_->all_located_.insert(&op_);
    }
    return;
  }
  for (Activation* outer = parent_; outer != nullptr; outer = outer->parent_) {
    if (outer->baseline_) outer->baseline_->Excuse(unlocated);
  }
  const std::vector<mlir::Operation*> blamed = baseline_->Blame(unlocated);
  if (blamed.empty()) return;

  LocationLoss loss{pass_, blamed.size()};
  for (size_t i = 0; i < std::min(blamed.size(), LocationLoss::kMaxNamed); ++i) {
    const std::string symbol = SymbolAround(*blamed[i]);
    loss.nodes.push_back(Cat(TitleOf(*blamed[i]), symbol.empty() ? "" : " in ", symbol));
  }
  Finding finding{&kLostLocation,
                  {op_.getLoc()},
                  TakeSnapshotOfCalls(installation_.diagnostics.options().snapshot),
                  blamed[0]};
  gathered_.losses.emplace(NextOrderKey(), Loss{std::move(loss), std::move(finding)});
}

void Activation::ReportAll(bool failed) {
  // A pass that reported through Diagnostic has said why it failed, and one whose failure an outer
  // pass put up with need not.
  const bool wants_reason =
      failed && installation_.diagnostics.count(Level::kError) == gathered_.errors_before;

  ReportLosses(/*may_list=*/true);
  for (Finding* finding : FindingsInOrder()) {
    if (!finding->delivered) continue;
    Report(Translate(*finding->rule, finding->message, installation_.locations), *finding);
  }
  for (auto& [key, failure] : gathered_.failures) {
    const bool explained = failure.finding.explained != nullptr && *failure.finding.explained;
    if (wants_reason && !explained) Report(std::move(failure.diagnostic), failure.finding);
  }
}

// One warning for a pass, however many functions it ran on.
void Activation::ReportLosses(bool may_list) {
  std::vector<Loss*> by_pass;
  for (auto& [key, next] : gathered_.losses) {
    const auto first = std::ranges::find(by_pass, next.loss.pass,
                                         [](const Loss* each) { return each->loss.pass; });
    if (first == by_pass.end()) {
      by_pass.push_back(&next);
      continue;
    }
    LocationLoss& total = (*first)->loss;
    total.count += next.loss.count;
    for (std::string& node : next.loss.nodes) {
      if (total.nodes.size() < LocationLoss::kMaxNamed) total.nodes.push_back(std::move(node));
    }
  }
  for (Loss* each : by_pass) {
    Diagnostic diagnostic(kLostLocation, each->loss.ToString());
    diagnostic.AddHelp("give each new operation the location of the one that it replaces");
    Report(std::move(diagnostic), each->finding, may_list);
  }
}

// When the outermost activation ends no worker is running, so its operation can be listed whole.
void Activation::Report(Diagnostic diagnostic, Finding& finding, bool may_list) {
  const DiagnosticContext& context = installation_.diagnostics;
  const SnapshotOptions options = context.snapshot_options();
  Snapshot& snapshot = finding.snapshot;
  if (may_list && options.listings && diagnostic.WillBeError()) {
    const NodeFrame at(kLabel, DebugInfo(), nullptr, finding.marked);
    Snapshot listed = TakeSnapshot(options);
    for (size_t i = 0; i < std::min(listed.graphs.size(), snapshot.graphs.size()); ++i) {
      for (ListedLine& line : listed.graphs[i].lines) {
        if (line.failed) line.frame = snapshot.frames.size() - 1;
      }
      snapshot.graphs[i] = std::move(listed.graphs[i]);
    }
  }
  diagnostic.SetSnapshot(std::move(snapshot)).Emit();
}

void Activation::Interrupt() {
  const AdoptContext frames(for_nested_, 0);
  const std::lock_guard lock(gathered_.mutex);
  TakeSnapshots(/*search=*/false);
}

void Activation::ReportInterrupted(DiagnosticContext& delivered, DiagnosticContext& held) {
  const TraceGuard active(installation_.traces);
  const DiagnosticScope current(held);
  const std::lock_guard lock(gathered_.mutex);
  ReportLosses(/*may_list=*/false);
  for (Finding* finding : FindingsInOrder()) {
    const DiagnosticScope chosen(finding->delivered ? delivered : held);
    Report(Translate(*finding->rule, finding->message, installation_.locations), *finding,
           /*may_list=*/false);
  }
}

std::string_view Activation::Agent() const {
  return kind_ == Kind::kVerifier ? std::string_view("the verifier") : title;
}

void Activation::ReportCrash(DiagnosticContext& context) {
  Snapshot snapshot;
  {
    // On its own thread, the pass may have frames of its own open.
    std::optional<AdoptContext> frames;
    if (Current(installation_) != this) frames.emplace(for_nested_, 0);
    std::optional<NodeFrame> at;
    if (InnermostFrame() == &frame_) at.emplace(kLabel, frame_.info());
    snapshot = TakeSnapshotOfCalls(context.options().snapshot);
  }
  const DiagnosticScope current(context);
  Diagnostic(kMlirCrash, Agent(), TitleOf(op_)).SetSnapshot(std::move(snapshot)).Emit();
}

void Activation::WriteHeadlines(int file_descriptor) const {
  for (const std::unique_ptr<Finding>& finding : gathered_.sighted) {
    SignalLine line;
    if (const auto at = llvm::dyn_cast<FileRange>(finding->message.location)) {
      line << at.getFilename().getValue() << ":" << BeginOf(at).line << ": ";
    }
    line << LevelName(finding->rule->level) << "[" << finding->rule->id
         << "]: " << finding->message.text;
    line.WriteTo(file_descriptor);
  }
}

void Activation::WriteCrash(int file_descriptor) const {
  (SignalLine() << "error[" << kMlirCrash.id << "]: " << Agent() << " crashed")
      .WriteTo(file_descriptor);
}

}  // namespace irtrace::internal
