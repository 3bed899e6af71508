// Finds the running frames that a host cares about. _scanner.py describes it.

#ifndef IRTRACE_PYTHON_NATIVE_FRAME_SCANNER_H_
#define IRTRACE_PYTHON_NATIVE_FRAME_SCANNER_H_

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "irtrace/python/native/conversions.h"
#include "irtrace/python/native/stack_table.h"

namespace irtrace::python {

class FrameScanner {
 public:
  FrameScanner() = default;
  FrameScanner(const FrameScanner&) = delete;
  FrameScanner& operator=(const FrameScanner&) = delete;

  // The tags that are not 0, and those frames' first arguments, outermost first.
  nb::tuple Scan(nb::handle classify) {
    while (true) {
      Pass pass{*this};
      StackTable::walker().scan(Wants, Takes, &pass);
      if (!pass.unknown.empty()) {
        for (const nb::object& code : pass.unknown) {
          const int tag = nb::cast<int>(classify(code));
          tags_.try_emplace(code.ptr(), tag, code);
        }
        continue;
      }
      const auto size = static_cast<Py_ssize_t>(pass.tags.size());
      const nb::object tags = nb::steal(PyTuple_New(size));
      const nb::object arguments = nb::steal(PyTuple_New(size));
      if (!tags.is_valid() || !arguments.is_valid()) throw nb::python_error();
      for (Py_ssize_t i = 0; i < size; ++i) {
        PyTuple_SET_ITEM(tags.ptr(), i, nb::int_(pass.tags[size - 1 - i]).release().ptr());
        PyTuple_SET_ITEM(arguments.ptr(), i, pass.arguments[size - 1 - i].release().ptr());
      }
      return nb::make_tuple(tags, arguments);
    }
  }

 private:
  struct Pass {
    FrameScanner& scanner;
    absl::InlinedVector<int, 32> tags{};
    absl::InlinedVector<nb::object, 32> arguments{};
    std::vector<nb::object> unknown{};
  };

  static int Wants(void* scan, PyCodeObject* code) noexcept {
    Pass& pass = *static_cast<Pass*>(scan);
    auto* object = reinterpret_cast<PyObject*>(code);
    const auto known = pass.scanner.tags_.find(object);
    if (known == pass.scanner.tags_.end()) {
      pass.unknown.push_back(nb::borrow(object));
      return 0;
    }
    if (known->second.first != 0) pass.tags.push_back(known->second.first);
    return known->second.first;
  }

  static void Takes(void* scan, PyObject* argument) noexcept {
    static_cast<Pass*>(scan)->arguments.push_back(
        nb::borrow(argument != nullptr ? argument : Py_None));
  }

  // Each code is held, so that no other gets its address.
  absl::flat_hash_map<const PyObject*, std::pair<int, nb::object>> tags_;
};

}  // namespace irtrace::python

#endif  // IRTRACE_PYTHON_NATIVE_FRAME_SCANNER_H_
