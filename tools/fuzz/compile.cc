#include "irtrace/tools/fuzz/compile.h"

#include "absl/strings/match.h"
#include "irtrace/ir/testing/test_program.h"
#include "irtrace/tools/fuzz/require.h"

namespace irtrace::fuzz {
namespace {

void RequireParses(const std::string& text) {
  RequirePlainText(text);
  const ir::TestProgram again = ir::CompileForTest("printed.ir", text);
  Require(!again.refused, "text that parses", text + again.messages);
}

}  // namespace

void Compile(const std::string& path, std::string_view bytes) {
  ir::TestOptions options{.print = true};
  if (bytes.size() % 4 == 1) options.passes = {"inline", "fold", "fuse", "clone"};
  const ir::TestProgram program = ir::CompileForTest(path, bytes, options);
  RequirePlainText(program.messages);
  if (program.refused) return;
  RequireParses(program.printed);
  if (absl::StrContains(program.dump, "\ngraph @")) RequireParses(program.dump);
}

}  // namespace irtrace::fuzz
