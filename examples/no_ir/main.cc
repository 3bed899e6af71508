// diag/ by itself: a checker of KEY=VALUE arguments that writes text and SARIF at once.
//
//   tools/bazel run //examples/no_ir -- /tmp/options.sarif jobs=4 jobs=8 fast

#include <iostream>
#include <set>
#include <string_view>

#include "irtrace/diag/diag.h"

namespace {

constexpr irtrace::StaticRule<1> kNoValue({
    .id = "OPT001",
    .name = "no-value",
    .message = "option '{key}' has no value",
});

constexpr irtrace::StaticRule<1> kRepeated({
    .id = "OPT002",
    .name = "repeated",
    .level = irtrace::Level::kWarning,
    .message = "option '{key}' is set again",
});

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: no_ir SARIF_FILE KEY=VALUE...\n";
    return 2;
  }
  irtrace::TextSink terminal;
  irtrace::SarifSink sarif(argv[1]);
  irtrace::DiagnosticContext context({.tool = "options", .dump = {.enabled = false}});
  context.AddSink(terminal);
  context.AddSink(sarif);
  const irtrace::DiagnosticScope current(context);

  std::set<std::string_view> keys;
  for (int i = 2; i < argc; ++i) {
    const std::string_view option = argv[i];
    const std::string_view key = option.substr(0, option.find('='));
    if (key == option) irtrace::Diagnostic(kNoValue, key).AddHelp("write it as KEY=VALUE").Emit();
    if (!keys.insert(key).second) irtrace::Diagnostic(kRepeated, key).Emit();
  }
  return context.count(irtrace::Level::kError) > 0 ? 1 : 0;
}
