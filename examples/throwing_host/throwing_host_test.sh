#!/usr/bin/env bash
# Checks the messages for the model, and for it with one edit each.
set -euo pipefail
here=$PWD/examples/throwing_host
cd "$TEST_TMPDIR"

compile() {
  echo "== $1"
  sed "$2" "$here/model.py.txt" >model.py
  status=0
  "$here/throwing_host" model.py 2>&1 || status=$?
  echo "exit $status"
}
{
  compile "a wrong gradient rule" ""
  compile "no fault" "s/pad/relu/"
  compile "a fault on a worker" "s/w=4/w=5/"
  compile "sides that differ" "s/relu/pad/"
  compile "a node that was replaced" "s/square(x)/square(q)/"
  compile "a syntax error" "s/mul(y, w)/mul/"
  IRTRACE_VERBOSITY=debug compile "the log" "5d; 4d; s/square/cube/"
} | sed 's|full report: .*/|full report: DUMP/|' >actual.txt
diff "$here/expected.txt" actual.txt
