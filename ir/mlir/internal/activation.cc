#include "irtrace/ir/mlir/internal/activation.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/ir/mlir/rules.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace::internal {
namespace {

constexpr const char* kLabel = "mlir";

// A note may hold a whole function.
constexpr size_t kMaxNoteLines = 12;
constexpr size_t kMaxNoteBytes = 2048;

// MLIR keeps a diagnostic's metadata when it replays it. A sighted one has this key, the id of the
// outermost activation, and the number of its finding there.
constexpr llvm::StringLiteral kSightedKey = "irtrace.finding";

std::optional<size_t> SightingOf(mlir::Diagnostic& diagnostic, uint64_t id) {
  const auto& metadata = diagnostic.getMetadata();
  for (size_t i = 0; i + 2 < metadata.size(); ++i) {
    if (metadata[i].getKind() == mlir::DiagnosticArgument::DiagnosticArgumentKind::String &&
        metadata[i].getAsString() == kSightedKey && metadata[i + 1].getAsUnsigned() == id) {
      return metadata[i + 2].getAsUnsigned();
    }
  }
  return std::nullopt;
}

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
  if (parent == nullptr) {
    gathered_.id = ++installation.outermost_count;
    gathered_.errors_before = installation.diagnostics.count(Level::kError);
  }
  if (audit && kind == Kind::kPass) baseline_.emplace().Count(op);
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

void Activation::Sight(mlir::Diagnostic& diagnostic) {
  if (SightingOf(diagnostic, gathered_.id)) return;
  const Rule& rule =
      RuleOf(diagnostic, kind_ == Kind::kVerifier ? &kMlirInvalidOperation : &kMlirPassError);
  auto finding = std::make_unique<Finding>(Finding{&rule, Message::From(diagnostic)});
  const std::lock_guard lock(gathered_.mutex);
  if (rule.level == Level::kError) {
    if (explained_ == nullptr) explained_ = std::make_shared<bool>(false);
    finding->explained = explained_;
  }
  diagnostic.getMetadata().emplace_back(llvm::StringRef(kSightedKey));
  diagnostic.getMetadata().emplace_back(gathered_.id);
  diagnostic.getMetadata().emplace_back(gathered_.sighted.size());
  sighted_.push_back(gathered_.sighted.emplace_back(std::move(finding)).get());
}

void Activation::Deliver(mlir::Diagnostic& diagnostic) {
  Sight(diagnostic);
  const std::lock_guard lock(gathered_.mutex);
  Finding& finding = *gathered_.sighted[*SightingOf(diagnostic, gathered_.id)];
  // Handlers on the way here may have added notes.
  finding.message = Message::From(diagnostic);
  if (finding.explained != nullptr) *finding.explained = true;
  gathered_.delivered.emplace(finding.order, &finding);
}

void Activation::Finish(bool failed) {
  if (!sighted_.empty()) TakeSnapshots();
  if (failed) {
    NoteFailure();
  } else if (baseline_) {
    Audit();
  }
  if (parent_ == nullptr) ReportAll(failed);
}

// In the middle of a pass the IR may be half rewritten, so it is searched only at the end.
void Activation::TakeSnapshots() {
  std::vector<const Message*> messages;
  messages.reserve(sighted_.size());
  for (const Finding* finding : sighted_) messages.push_back(&finding->message);
  const std::vector<mlir::Operation*> subjects = FindSubjects(op_, messages);
  for (size_t i = 0; i < sighted_.size(); ++i) {
    Finding& finding = *sighted_[i];
    const NodeFrame at(kLabel, installation_.locations.Import(finding.message.location),
                       subjects[i] != nullptr ? &installation_.host : nullptr, subjects[i]);
    finding.snapshot = TakeSnapshotOfCalls(installation_.diagnostics.options().snapshot);
    finding.marked = subjects[i] != nullptr ? subjects[i] : &op_;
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
  if (unlocated.empty()) return;
  const std::lock_guard lock(gathered_.mutex);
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

  // One warning for a pass, however many functions it ran on.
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
    Report(std::move(diagnostic), each->finding);
  }

  for (const auto& [key, finding] : gathered_.delivered) {
    Report(Translate(*finding->rule, finding->message, installation_.locations), *finding);
  }
  for (auto& [key, failure] : gathered_.failures) {
    const bool explained = failure.finding.explained != nullptr && *failure.finding.explained;
    if (wants_reason && !explained) Report(std::move(failure.diagnostic), failure.finding);
  }
}

// No worker is running now, so this operation can be listed whole.
void Activation::Report(Diagnostic diagnostic, Finding& finding) {
  const DiagnosticContext& context = installation_.diagnostics;
  const SnapshotOptions options = context.snapshot_options();
  Snapshot& snapshot = finding.snapshot;
  if (options.listings && diagnostic.WillBeError()) {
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

}  // namespace irtrace::internal
