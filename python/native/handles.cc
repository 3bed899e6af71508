#include "irtrace/python/native/handles.h"

#include <vector>

#include "irtrace/trace/importer.h"
#include "irtrace/trace/render_location.h"
#include "irtrace/trace/source_frame.h"
#include "irtrace/trace/strings.h"

namespace irtrace::python {
namespace {

struct HandleObject {
  PyObject base;
  Handle handle;
};

constinit PyTypeObject* g_handle_type = nullptr;
constinit Traces* g_last_current = nullptr;

absl::flat_hash_map<const TraceManager*, Traces*>& AllTraces() {
  static auto* const all = new absl::flat_hash_map<const TraceManager*, Traces*>;
  return *all;
}

const Handle& HandleOf(PyObject* self) { return reinterpret_cast<HandleObject*>(self)->handle; }

PyObject* New(PyTypeObject* /*type*/, PyObject* arguments, PyObject* keywords) {
  if (PyTuple_GET_SIZE(arguments) == 0 && keywords == nullptr) return NewHandleObject({});
  return PyErr_Format(PyExc_TypeError, "DebugInfo() takes no arguments; stamp() makes a known one");
}

void Delete(PyObject* self) {
  Traces* owner = HandleOf(self).owner;
  PyObject_Free(self);
  Py_DECREF(g_handle_type);
  if (owner != nullptr) Py_DECREF(owner->self());
}

PyObject* Compare(PyObject* self, PyObject* other, int operation) {
  Handle theirs;
  if ((operation != Py_EQ && operation != Py_NE) || !ReadHandleObject(other, theirs)) {
    Py_RETURN_NOTIMPLEMENTED;
  }
  const bool equal = HandleOf(self).info == theirs.info && HandleOf(self).owner == theirs.owner;
  return PyBool_FromLong(equal == (operation == Py_EQ) ? 1 : 0);
}

Py_hash_t Hash(PyObject* self) { return HandleOf(self).info.bits(); }

int IsKnown(PyObject* self) { return HandleOf(self).info.known() ? 1 : 0; }

PyObject* Show(PyObject* self) {
  const SourceFrame frame = UserFrame(HandleOf(self).manager(), HandleOf(self).info);
  return PyUnicode_FromString(
      Cat("<DebugInfo ", frame.known() ? RenderPlaceAndFunction(frame) : "unknown", ">").c_str());
}

PyObject* Bits(PyObject* self, void* /*closure*/) {
  return PyLong_FromUnsignedLong(HandleOf(self).info.bits());
}

PyObject* Itself(PyObject* self, PyObject* /*memo*/) { return Py_NewRef(self); }

// A handle means nothing in another process, so it arrives there as unknown.
PyObject* Reduce(PyObject* /*self*/, PyObject* /*nothing*/) {
  return Py_BuildValue("O()", g_handle_type);
}

}  // namespace

Traces::Traces(size_t max_records) : manager_(max_records) { AllTraces()[&manager_] = this; }

Traces::~Traces() {
  AllTraces().erase(&manager_);
  g_last_current = nullptr;
}

Traces* Traces::Current() {
  const TraceManager* manager = TraceManager::Current();
  if (g_last_current == nullptr || &g_last_current->manager_ != manager) {
    const auto found = AllTraces().find(manager);
    g_last_current = found != AllTraces().end() ? found->second : nullptr;
  }
  return g_last_current;
}

PyObject* Traces::self() {
  if (self_ == nullptr) self_ = nb::find(this).ptr();
  return self_;
}

DebugInfo Handle::In(TraceManager* target) const {
  if (owner == nullptr || &owner->manager() == target) return info;
  return target != nullptr ? ProvenanceImporter(owner->manager(), *target).Import(info)
                           : DebugInfo();
}

const TraceManager& Handle::manager() const {
  static const auto* const kEmpty = new TraceManager(0);
  return owner != nullptr ? owner->manager() : *kEmpty;
}

nb::object MakeHandleType() {
  static PyMethodDef methods[] = {{"__copy__", Itself, METH_NOARGS},
                                  {"__deepcopy__", Itself, METH_O},
                                  {"__reduce__", Reduce, METH_NOARGS},
                                  {}};
  static PyGetSetDef properties[] = {
      {"bits", Bits, nullptr, "The four bytes, for TraceManager.from_bits. Never store them."}, {}};
  static char doc[] = "Where a node came from. It is false if that is unknown.";
  static PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(New)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(Delete)},
                                {Py_tp_richcompare, reinterpret_cast<void*>(Compare)},
                                {Py_tp_hash, reinterpret_cast<void*>(Hash)},
                                {Py_tp_repr, reinterpret_cast<void*>(Show)},
                                {Py_nb_bool, reinterpret_cast<void*>(IsKnown)},
                                {Py_tp_methods, methods},
                                {Py_tp_getset, properties},
                                {Py_tp_doc, doc},
                                {}};
  static PyType_Spec spec = {"irtrace.DebugInfo", sizeof(HandleObject), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw nb::python_error();
  g_handle_type = reinterpret_cast<PyTypeObject*>(type);
  return nb::borrow(type);
}

PyObject* NewHandleObject(Handle handle) {
  HandleObject* object = PyObject_New(HandleObject, g_handle_type);
  if (object == nullptr) return nullptr;
  object->handle = handle.info.known() ? handle : Handle();
  if (object->handle.owner != nullptr) Py_INCREF(handle.owner->self());
  return &object->base;
}

bool ReadHandleObject(PyObject* object, Handle& handle) {
  if (Py_TYPE(object) != g_handle_type) return false;
  handle = HandleOf(object);
  return true;
}

}  // namespace irtrace::python
