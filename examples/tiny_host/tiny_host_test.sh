#!/usr/bin/env bash
# Checks the exit code, the message, the listing and the SARIF log of a program that fails.
set -euo pipefail
cd examples/tiny_host

status=0
./tiny_host mismatch.tiny 2>"$TEST_TMPDIR/message" || status=$?
dump=$(dirname "$(sed -n 's/^  full report: //p' "$TEST_TMPDIR/message")")
{
  echo "exit $status"
  sed "s|$dump|DUMP|" "$TEST_TMPDIR/message"
  echo
  cat "$dump/analyze_fail.ir"
} | diff expected.txt -
grep -qF '"uri":"mismatch.tiny","uriBaseId":"SRCROOT"},"region":{"startLine":2' "$dump/analyze_fail.sarif"

[[ $(head -n 7 mismatch.tiny | ./tiny_host /dev/stdin) == vec6 ]]
