// The one kind of host that loads cpptrace: one that asks for its own C++ stack.

#include "irtrace/diag/native_stack.h"

int main() {
  const irtrace::Stack stack = irtrace::CaptureNativeStack();
  return stack.frames().back().source.begin.line == __LINE__ - 1 ? 0 : 1;
}
