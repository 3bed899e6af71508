// A host whose IR is in C++. Its nodes get the Python stack, and its failures go to the context,
// and show the frames, that Python has open. docs/python.md says how to build it.

#include <Python.h>

#include <vector>

#include "irtrace/diag/diag.h"
#include "irtrace/python/stamp.h"
#include "irtrace/trace/trace.h"

namespace {

constexpr irtrace::StaticRule<2> kLengthMismatch({"VEC001", "length-mismatch",
                                                  irtrace::Level::kError,
                                                  "lengths {left} and {right} differ"});

struct Node {
  long length;
  irtrace::DebugInfo info;
};

std::vector<Node> g_graph;

// vector(length) adds a node, and returns its provenance.
PyObject* Vector(PyObject* /*module*/, PyObject* argument) {
  const long length = PyLong_AsLong(argument);
  if (PyErr_Occurred() != nullptr) return nullptr;
  g_graph.push_back({length, irtrace::python::Stamp()});
  return irtrace::python::ToPython(g_graph.back().info);
}

// verify() empties the graph, and says whether all its lengths were equal. It works without the
// GIL.
PyObject* Verify(PyObject* /*module*/, PyObject* /*nothing*/) {
  irtrace::python::Sync();
  std::vector<Node> graph;
  graph.swap(g_graph);
  bool ok = true;
  PyThreadState* const python = PyEval_SaveThread();
  for (const Node& node : graph) {
    const irtrace::NodeFrame frame("verify", node.info);
    if (node.length == graph[0].length) continue;
    ok = false;
    irtrace::Diagnostic(kLengthMismatch, graph[0].length, node.length)
        .AddLocation(graph[0].info, "the first vector")
        .Emit();
  }
  PyEval_RestoreThread(python);
  return PyBool_FromLong(ok);
}

PyMethodDef g_functions[] = {
    {"vector", Vector, METH_O, nullptr}, {"verify", Verify, METH_NOARGS, nullptr}, {}};
PyModuleDef g_module = {PyModuleDef_HEAD_INIT, "vectors", nullptr, -1, g_functions};

}  // namespace

PyMODINIT_FUNC PyInit_vectors() {
  return irtrace::python::Import() ? PyModule_Create(&g_module) : nullptr;
}
