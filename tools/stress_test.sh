#!/usr/bin/env bash
# Runs the command with too little memory, a full disk, a closed pipe, a model that
# shrinks, a kill and 63 rivals.
set -euo pipefail

irtrace=$PWD/$1
sound=$PWD/testdata/models/unet.onnx
broken=$PWD/testdata/models/unet_30x30.onnx
cd "$TEST_TMPDIR"

fail() {
  echo "$1" >&2
  head -c 2000 err >&2
  exit 1
}

# expect EXIT_CODE TEXT COMMAND...
expect() {
  local status=0
  "${@:3}" 2>err || status=$?
  [[ $status == "$1" ]] || fail "${*:3}: exit code $status, and not $1"
  grep -qF "$2" err || fail "${*:3}: the message lacks '$2'"
}

# Every file that has its final name is whole.
whole() {
  local file
  while read -r file; do
    case $file in
      *.ir) tail -1 "$file" | grep -q 'left out$' ;;
      *.html) tail -1 "$file" | grep -q '</html>' ;;
      *.pb) "$irtrace" explain "$file" >/dev/null ;;
      *.sarif) "$irtrace" explain "$file" --format sarif | cmp -s - "$file" ;;
    esac || fail "$file is half-written"
  done < <(find "$1" -name 'analyze_fail.*')
}

# model NODE COUNT: the node so many times, with & for its number.
model() {
  echo 'g (float[2,3] x, bool c) => (float[] x) {'
  seq "$2" | sed "s/.*/$1/"
  echo '}'
}

limited() { (ulimit "$1" "$2" && exec timeout 60 "$irtrace" "${@:3}"); }
into_closed_pipe() { { "$irtrace" "$@" || echo "$?" >status; } | true && return "$(cat status)"; }
into_full_disk() { "$irtrace" "$@" >/dev/full; }

model 'y& = Softmax<axis = 1&>(x)' 2000 >errors.onnxtxt
model 'y = If(c) <then_branch = t () => (float[] y) {' 10000 >nested.onnxtxt
model 'y& = Relu(x)' 1000000 >large.onnxtxt

expect 2 'nest more than 100 deep' limited -v 200000 check nested.onnxtxt
expect 2 'there is not enough memory' limited -v 200000 print large.onnxtxt
expect 2 'there is not enough memory' limited -v 200000 check large.onnxtxt
expect 2 'cannot check large.onnxtxt' limited -v 200000 check large.onnxtxt --json >json
grep -qF '"status":"unreadable"' json || fail "want of memory lost the JSON"
expect 2 'cannot check large.onnxtxt' limited -v 200000 check large.onnxtxt --sarif log
grep -qF '"ruleId":"IRT001"' log || fail "want of memory lost the log"

# The model that exhausts memory is named, and the log has it and the later one.
expect 0 'no errors' "$irtrace" check "$sound" --sarif log
expect 2 'cannot check large.onnxtxt: there is not enough memory' \
  limited -v 200000 check large.onnxtxt "$broken" --jobs 1 --no-dump --sarif log
grep -qF '2 models checked, 2 failed' err || fail "want of memory ended the batch"
[[ $(grep -cE '"ruleId":"(IRT001|ONX012)"' log) == 2 ]] || fail "want of memory left an older log"

# The command has mapped the first model by the time that it opens the pipe.
while_cut() {
  rm -f original && mkfifo original && cp "$sound" cut.onnx
  { : >cut.onnx && cat "$sound"; } >original &
  "$irtrace" "$@" --lines-from original
}
expect 2 'cannot check cut.onnx: it or a file that it names was cut short' while_cut check cut.onnx absent.onnx
grep -qF '2 models checked' err || fail "a model that was cut short ended the batch"
expect 2 'an input was cut short' while_cut print cut.onnx
expect 2 'an input was cut short' while_cut check cut.onnx

# With one file to spare, there is no socket for a worker.
expect 1 '2 models checked' limited -n 4 check --no-dump --jobs 2 "$broken" "$broken"

# A run that is killed leaves no older log to be taken for its own.
expect 0 'no errors' "$irtrace" check "$sound" --sarif log
"$irtrace" check original --sarif log &
{ kill -KILL $! && wait $!; } >original 2>/dev/null || true
[[ ! -e log ]] || fail "a kill left an older log"

expect 1 'the dump is incomplete' limited -f 4 check "$broken" --dump-dir quota
grep -qF 'error[ONX012' err || fail "a full quota lost the message"
whole quota
expect 2 'error[ONX012' "$irtrace" check "$broken" --no-dump --sarif /dev/full
expect 2 'error[ONX012' into_full_disk print "$broken"
expect 2 'error[ONX019' into_closed_pipe print errors.onnxtxt
expect 1 'error[ONX012' "$irtrace" check "$broken" --dump-dir /proc/unwritable

for file in '.irtrace-*' analyze_fail.ir analyze_fail.html; do
  mkdir killed
  "$irtrace" check errors.onnxtxt --dump-dir killed 2>err &
  until compgen -G "killed/*/*/$file" >/dev/null || ! kill -0 $! 2>/dev/null; do :; done
  kill -KILL $! 2>/dev/null || true
  wait $! 2>/dev/null || true
  grep -qF 'error[ONX019' err || fail "a kill at $file lost the message"
  whole killed
  rm -r killed
done

for i in {1..64}; do "$irtrace" check "$broken" --dump-dir shared 2>"err$i" & done
wait
[[ $(grep -h 'full report: ' err?* | sort -u | wc -l) == 64 ]] || fail "64 processes did not name 64 dumps"
[[ $(find shared -type f | wc -l) == 256 ]] || fail "64 processes did not leave 256 files"
whole shared
