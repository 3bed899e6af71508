// Lists the running thread's Python frames. This is C, because the interpreter's own headers are.

#ifndef IRTRACE_PYTHON_NATIVE_FRAMES_H_
#define IRTRACE_PYTHON_NATIVE_FRAMES_H_

#include <Python.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct IrtraceFrame {
  // Borrowed from the frame. Null for a frame that runs none of the program.
  PyCodeObject* code;
  // Of the instruction that is running, in bytes. Without code, it is -1 if the frame's key may
  // come to stand for another place.
  Py_ssize_t offset;
};

// Says whether to read a frame's first argument. It must not run Python code.
typedef int (*IrtraceWants)(void* scan, PyCodeObject* code);
// Takes that argument, which is borrowed, or null if there is none.
typedef void (*IrtraceTakes)(void* scan, PyObject* argument);

// All of these need the GIL.
struct IrtraceWalker {
  // Writes a key for each frame, so that the innermost lies just before `end` and the outermost
  // first, and returns their number. It returns more than `capacity` if they do not fit. Equal keys
  // other than 0 are the same instruction, as long as its code is alive.
  size_t (*keys)(uintptr_t* end, size_t capacity);

  // Writes the innermost `count` of the same frames, innermost first.
  void (*frames)(struct IrtraceFrame* out, size_t count);

  // Goes through the frames that run the program, innermost first.
  void (*scan)(IrtraceWants wants, IrtraceTakes takes, void* scan);
};

// Uses the public API, which makes a frame object for each frame.
extern const struct IrtraceWalker kIrtracePublicWalker;

// Reads the interpreter's own frames in the versions whose layout is tested, and else is the same.
extern const struct IrtraceWalker kIrtraceFastestWalker;

#ifdef __cplusplus
}
#endif

#endif  // IRTRACE_PYTHON_NATIVE_FRAMES_H_
