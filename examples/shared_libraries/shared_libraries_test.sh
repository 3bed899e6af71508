#!/usr/bin/env bash
# Checks that the plugin's failure reaches the program's context, with the frames of all three parts.
#
#   shared_libraries_test.sh PROGRAM PLUGIN
set -euo pipefail

diff - <("$1" "$2" 2>&1 || echo "exit $?") <<'END'
error[DEV001 no-kernel]: this device has no kernel for fft
 --> model.py:3 in plugin
  |
3 | y = fft(x)
  | ^^^^^^^^^^
  call stack, outermost first:
    #0 model.py:1 in program   y = block(x)
    #1 model.py:2 in library   y = layer(x)
    #2 model.py:3 in plugin    y = fft(x)
exit 1
END
