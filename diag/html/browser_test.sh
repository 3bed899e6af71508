#!/usr/bin/env bash
# Opens the pages that html_test writes in headless Chromium, light and dark, and clicks on them.
#
#   tools/bazel test //diag/html:browser_test
set -euo pipefail

browser=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || true)}
if [[ -z $browser ]]; then
  echo "chromium is not on PATH; install it, or set CHROMIUM" >&2
  exit 1
fi
# Chromium keeps a socket in its temporary folder, and Bazel's is too long a path for one.
scratch=$(mktemp -d /tmp/irtrace-browser-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --hide-scrollbars "--window-size=1280,1300"
  "--user-data-dir=$scratch/profile")
if ((EUID == 0)); then flags+=(--no-sandbox); fi
browse() { HOME=$scratch TMPDIR=$scratch "$browser" "${flags[@]}" "$@" 2>>"$scratch/log"; }

outputs=$TEST_UNDECLARED_OUTPUTS_DIR
XML_OUTPUT_FILE=$scratch/xml diag/html/html_test >"$scratch/log"

status=0
for run in sample:light sample:dark blocks:dark awkward:light; do
  page=${run%:*} theme=${run#*:}
  scheme=--blink-settings=preferredColorScheme=$([[ $theme == dark ]] && echo 0 || echo 1)
  { cat "$outputs/$page.html"; echo "<script>"; cat diag/html/browser_test.js; echo "</script>"; } \
    >"$scratch/$page.html"
  verdict=$(browse "$scheme" --dump-dom "file://$scratch/$page.html#$theme" |
    sed -n 's|^<title>\(.*\)</title>$|\1|p') || cat "$scratch/log"
  echo "$page, $theme: $verdict"
  if [[ $verdict != passed ]]; then status=1; fi
  browse "$scheme" "--screenshot=$outputs/$page-$theme.png" "file://$outputs/$page.html" >/dev/null
done
exit $status
