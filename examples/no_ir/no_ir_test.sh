#!/usr/bin/env bash
# Checks that one run gives both the messages and the log.
set -euo pipefail

log=$TEST_UNDECLARED_OUTPUTS_DIR/options.sarif
diff - <(examples/no_ir/no_ir "$log" jobs=4 jobs=8 fast 2>&1 || echo "exit $?") <<'END'
warning[OPT002 repeated]: option 'jobs' is set again

error[OPT001 no-value]: option 'fast' has no value
  help: write it as KEY=VALUE
exit 1
END
[[ $(grep -c '"ruleId"' "$log") == 2 ]]
