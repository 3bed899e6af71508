// Rules and reports that the tests of diag/ and its renderers share.

#ifndef IRTRACE_DIAG_TESTING_SAMPLE_FAILURE_H_
#define IRTRACE_DIAG_TESTING_SAMPLE_FAILURE_H_

#include <filesystem>

#include "absl/status/status.h"
#include "irtrace/diag/context.h"
#include "irtrace/diag/rule.h"
#include "irtrace/diag/scopes.h"

namespace irtrace::testing {

inline constexpr StaticRule<2> kMismatch({
    .id = "TST001",
    .name = "size-mismatch",
    .message = "sizes {left} and {right} differ",
    .summary = "Two operands differ in size.",
    .description = "Concat needs equal sizes on all axes but one.",
    .help = "Pad or crop one operand.",
});

inline constexpr StaticRule<1> kUnused({
    .id = "TST002",
    .name = "unused-input",
    .level = Level::kWarning,
    .message = "input {name} is never used",
});

// A current context that writes no dump.
struct Reporting {
  const Report& Last() const { return *context.run().reports.back(); }

  DiagnosticContext context{{.dump = {.enabled = false}}};
  DiagnosticScope current{context};
};

// Analyses a small U-Net whose skip connection does not fit, and fails in the current context.
absl::Status FailInSampleModel();

// That failure with its listings, and then a warning. Its source is written under `root`, if given.
Run SampleRun(const std::filesystem::path& root = {});

// Reports with hostile text in every field, in files under `root` with awkward names and contents.
Run AwkwardRun(const std::filesystem::path& root);

}  // namespace irtrace::testing

#endif  // IRTRACE_DIAG_TESTING_SAMPLE_FAILURE_H_
