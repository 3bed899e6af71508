#define Py_BUILD_CORE_MODULE 1

#include "irtrace/python/native/frames.h"

// Releases `frame`.
static PyFrameObject* Caller(PyFrameObject* frame) {
  PyFrameObject* caller = PyFrame_GetBack(frame);
  Py_DECREF(frame);
  return caller;
}

static struct IrtraceFrame PlaceOf(PyFrameObject* frame) {
  PyCodeObject* code = PyFrame_GetCode(frame);
  Py_DECREF(code);
  return (struct IrtraceFrame){code, PyFrame_GetLasti(frame)};
}

// Making a frame object must not start the collector, whose finalizers could stamp in turn.
static size_t PublicKeys(uintptr_t* end, size_t capacity) {
  const int was_collecting = PyGC_Disable();
  size_t count = 0;
  for (PyFrameObject* f = PyThreadState_GetFrame(PyThreadState_Get()); f != NULL; f = Caller(f)) {
    if (++count > capacity) continue;
    const struct IrtraceFrame at = PlaceOf(f);
    const int fits = (uintptr_t)at.code >> 47 == 0 && (uintptr_t)at.offset >> 17 == 0;
    *--end = fits ? (uintptr_t)at.code << 17 | (uintptr_t)at.offset : 0;
  }
  if (was_collecting) PyGC_Enable();
  return count;
}

static void PublicFrames(struct IrtraceFrame* out, size_t count) {
  PyFrameObject* frame = PyThreadState_GetFrame(PyThreadState_Get());
  for (; count > 0; --count) {
    *out++ = frame != NULL ? PlaceOf(frame) : (struct IrtraceFrame){NULL, -1};
    if (frame != NULL) frame = Caller(frame);
  }
  Py_XDECREF(frame);
}

static void PublicScan(IrtraceWants wants, IrtraceTakes takes, void* scan) {
  for (PyFrameObject* f = PyThreadState_GetFrame(PyThreadState_Get()); f != NULL; f = Caller(f)) {
    PyCodeObject* code = PlaceOf(f).code;
    if (!wants(scan, code)) continue;
    PyObject* names = code->co_argcount > 0 ? PyCode_GetVarnames(code) : NULL;
    PyObject* locals = names != NULL ? PyFrame_GetLocals(f) : NULL;
    PyObject* argument =
        locals != NULL ? PyObject_GetItem(locals, PyTuple_GET_ITEM(names, 0)) : NULL;
    PyErr_Clear();
    takes(scan, argument);
    Py_XDECREF(argument);
    Py_XDECREF(locals);
    Py_XDECREF(names);
  }
}

const struct IrtraceWalker kIrtracePublicWalker = {PublicKeys, PublicFrames, PublicScan};

#if PY_VERSION_HEX >= 0x030F0000 || defined(Py_GIL_DISABLED)

const struct IrtraceWalker kIrtraceFastestWalker = {PublicKeys, PublicFrames, PublicScan};

#else

#include <internal/pycore_code.h>

#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe.h>
#define FIRST_LOCAL(frame)                   \
  (PyStackRef_IsNull((frame)->localsplus[0]) \
       ? NULL                                \
       : PyStackRef_AsPyObjectBorrow((frame)->localsplus[0]))
#else
#include <internal/pycore_frame.h>
#define FIRST_LOCAL(frame) ((frame)->localsplus[0])
#endif

#if PY_VERSION_HEX >= 0x030D0000
#define INNERMOST() (PyThreadState_Get()->current_frame)
#define INSTRUCTION(frame) ((frame)->instr_ptr)
#define CODE(frame) _PyFrame_GetCode(frame)
#else
#define INNERMOST() (PyThreadState_Get()->cframe->current_frame)
#define INSTRUCTION(frame) ((frame)->prev_instr)
#define CODE(frame) ((frame)->f_code)
#endif

// Following each frame's link would make every load wait for the one before it. Frames mostly lie
// where they lay the last time, so the walk goes on from that address once it has seen that it is
// the right one, and the processor can run ahead.
static size_t OwnKeys(uintptr_t* end, size_t capacity) {
  enum { kGuesses = 256 };
  static _PyInterpreterFrame* volatile guesses[kGuesses];
  size_t count = 0;
  for (_PyInterpreterFrame* frame = INNERMOST(); frame != NULL; ++count) {
    if (count == capacity) return capacity + 1;
    *--end = (uintptr_t)INSTRUCTION(frame);
    _PyInterpreterFrame* volatile* guess = &guesses[count % kGuesses];
    if (__builtin_expect(*guess == frame->previous, 1)) {
      frame = *guess;
    } else {
      *guess = frame = frame->previous;
    }
  }
  return count;
}

static void OwnFrames(struct IrtraceFrame* out, size_t count) {
  for (_PyInterpreterFrame* frame = INNERMOST(); count > 0; frame = frame->previous, --count) {
    if (_PyFrame_IsIncomplete(frame)) {
      // Later owners mark where C calls Python, always with the same instruction.
      *out++ = (struct IrtraceFrame){NULL, frame->owner > FRAME_OWNED_BY_FRAME_OBJECT ? 0 : -1};
    } else {
      const Py_ssize_t index = _PyInterpreterFrame_LASTI(frame);
      *out++ = (struct IrtraceFrame){CODE(frame), index * (Py_ssize_t)sizeof(_Py_CODEUNIT)};
    }
  }
}

static void OwnScan(IrtraceWants wants, IrtraceTakes takes, void* scan) {
  for (_PyInterpreterFrame* frame = INNERMOST(); frame != NULL; frame = frame->previous) {
    if (_PyFrame_IsIncomplete(frame) || !wants(scan, CODE(frame))) continue;
    PyObject* argument = CODE(frame)->co_argcount > 0 ? FIRST_LOCAL(frame) : NULL;
    if (argument != NULL && PyCell_Check(argument) &&
        (_PyLocals_GetKind(CODE(frame)->co_localspluskinds, 0) & CO_FAST_CELL) != 0) {
      argument = PyCell_GET(argument);
    }
    takes(scan, argument);
  }
}

const struct IrtraceWalker kIrtraceFastestWalker = {OwnKeys, OwnFrames, OwnScan};

#endif
