"""The `irtrace` command, as `python -m irtrace`."""

from _irtrace_command import main

main()
