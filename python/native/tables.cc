// Writing and reading debug tables.

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "irtrace/python/native/bindings.h"
#include "irtrace/python/native/handles.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/debug_table.h"
#include "irtrace/trace/table/symbolizer.h"
#include "irtrace/trace/table/table_builder.h"
#include "irtrace/trace/text.h"

namespace irtrace::python {
namespace {

constexpr size_t kMaxSourceBytes = size_t{64} << 20;

struct Builder {
  Traces& traces;
  TableBuilder table;
};

// The frames, innermost first, and the module.
std::pair<nb::list, std::string> StackFields(const TableNode& node, const TableSources& sources) {
  std::pair<nb::list, std::string> fields;
  for (const TableFrame& frame : node.Stack().frames) {
    const std::string_view code =
        sources.Line(frame.file, frame.line).value_or(frame.recorded_line);
    fields.first.append(nb::make_tuple(Text(frame.file.path), frame.line, frame.column,
                                       frame.end_line, frame.end_column, Text(frame.function),
                                       Printable(Trim(code)), frame.file.library));
    for (const TableModule& module : frame.modules) AppendInstance(fields.second, module.instance);
  }
  fields.first.reverse();
  return fields;
}

// The table shows a file's text only if its hash is the one that was compiled.
std::optional<std::string> ReadSource(std::string_view path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return std::nullopt;
  const absl::StatusOr<FileBytes> bytes = FileBytes::Open(Text(path), 0);
  if (!bytes.ok() || bytes->view().size() > kMaxSourceBytes) return std::nullopt;
  return Text(bytes->view());
}

struct Reader {
  explicit Reader(const nb::bytes& bytes) : table(Require(DebugTable::FromBytes(View(bytes)))) {}

  nb::list Find(DebugHandle handle) const {
    nb::list operations;
    for (const TableOperation& operation : table.Find(handle)) {
      nb::list origins;
      for (const TableNode& origin : operation.origins) {
        origins.append(StackFields(origin, symbolizer.sources()).first);
      }
      const auto [frames, module] = StackFields(operation.node, symbolizer.sources());
      operations.append(nb::make_tuple(Text(operation.op), Text(operation.node.name()), module,
                                       Text(operation.node.derived_by()), frames, origins));
    }
    return operations;
  }

  DebugTable table;
  Symbolizer symbolizer{table, {.title = "", .read_source = ReadSource, .plain_hierarchy = true}};
};

}  // namespace

void BindTables(nb::module_& module) {
  nb::class_<Builder>(module, "TableBuilder")
      .def(
          "__init__",
          [](Builder* self, Traces& traces, bool embed_source, bool names,
             const std::vector<std::pair<std::string, std::string>>& path_map) {
            TableOptions options{embed_source, names};
            for (const auto& [from, to] : path_map) options.path_map.push_back({from, to});
            new (self) Builder{traces, TableBuilder(traces.manager(), std::move(options))};
          },
          nb::keep_alive<1, 2>())
      .def(
          "add",
          [](Builder& self, Handle of, const std::string& op, const std::string& name,
             std::optional<DebugHandle> handle) {
            const TableEntry entry{of.In(&self.traces.manager()), op, name};
            if (!handle) return self.table.Add(entry);
            Require(self.table.AddAs(*handle, entry));
            return *handle;
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("to_bytes", [](Builder& self) { return Bytes(self.table.Serialize()); })
      .def("write", [](Builder& self, std::string path) {
        Require(WriteFile(std::move(path), self.table.Serialize()), PyExc_OSError);
      });
  nb::class_<Reader>(module, "DebugTable")
      .def(nb::init<const nb::bytes&>())
      .def("find", &Reader::Find)
      .def("handles", [](Reader& self) { return self.table.Handles(); })
      .def("handles_named",
           [](Reader& self, const std::string& name) { return self.table.HandlesNamed(name); })
      .def("handles_at", [](Reader& self, const std::string& file,
                            uint32_t line) { return self.table.HandlesAt(file, line); })
      .def("handles_in",
           [](Reader& self, const std::string& path) { return self.table.HandlesIn(path); })
      .def("describe", [](Reader& self, const std::vector<DebugHandle>& handles) {
        return Require(self.symbolizer.Describe(handles));
      });
}

}  // namespace irtrace::python
