// How text and failures cross between C++ and Python.

#ifndef IRTRACE_PYTHON_NATIVE_CONVERSIONS_H_
#define IRTRACE_PYTHON_NATIVE_CONVERSIONS_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "nanobind/nanobind.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/pair.h"
#include "nanobind/stl/tuple.h"
#include "nanobind/stl/vector.h"

// Paths and source text need not be UTF-8, which nanobind's own casters insist on.
template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (!PyUnicode_Check(source.ptr())) return false;
    if (PyUnicode_IS_COMPACT_ASCII(source.ptr())) {
      value.assign(static_cast<const char*>(PyUnicode_DATA(source.ptr())),
                   PyUnicode_GET_LENGTH(source.ptr()));
      return true;
    }
    for (const char* errors : {"surrogateescape", "backslashreplace"}) {
      const object encoded = steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", errors));
      if (encoded.is_valid()) {
        value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
        return true;
      }
      PyErr_Clear();
    }
    return false;
  }

  static handle from_cpp(std::string_view text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                                "surrogateescape");
  }
};

namespace irtrace::python {

namespace nb = ::nanobind;

inline std::string Text(std::string_view text) { return std::string(text); }
inline std::string_view View(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes Bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

// Raises a failure as an exception of the given type.
inline void Require(const absl::Status& status, PyObject* type = PyExc_ValueError) {
  if (status.ok()) return;
  PyErr_SetObject(type, nb::cast(Text(status.message())).ptr());
  throw nb::python_error();
}

template <typename T>
T Require(absl::StatusOr<T> result) {
  Require(result.status());
  return *std::move(result);
}

}  // namespace irtrace::python

#endif  // IRTRACE_PYTHON_NATIVE_CONVERSIONS_H_
