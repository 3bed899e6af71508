#include "irtrace/ir/onnx/read/wire.h"

#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "google/protobuf/unknown_field_set.h"
#include "irtrace/ir/onnx/read/views.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/testing/isolation.h"

namespace irtrace::onnx {
namespace {

using google::protobuf::UnknownFieldSet;

std::string Serialized(const UnknownFieldSet& fields) {
  std::string bytes;
  REQUIRE(fields.SerializeToString(&bytes));
  return bytes;
}

std::string Field(uint32_t number, std::string_view bytes) {
  UnknownFieldSet fields;
  fields.AddLengthDelimited(static_cast<int>(number), bytes);
  return Serialized(fields);
}

// Its fields as "number:value:bytes ", and then "!" if it is damaged.
std::string Listed(std::string_view message) {
  Damage damage = Damage::kNone;
  std::string text;
  for (Wire wire(message, damage); wire.Next();)
    absl::StrAppend(&text, wire.field(), ":", wire.integer(), ":", wire.bytes(), " ");
  return damage == Damage::kNone ? text : text + "!";
}

TEST_CASE("the fields that protobuf writes are read back, but for groups") {
  std::mt19937_64 random(3);
  for (int round = 0; round < 300; ++round) {
    UnknownFieldSet fields;
    std::string expected;
    for (int i = 0; i < 8; ++i) {
      const int field = 1 + static_cast<int>(random() % 20);
      const size_t kind = random() % 4;
      const uint64_t value = random() >> (kind == 1 ? 49 + random() % 15 : random() % 64);
      const std::string bytes(kind == 1 ? value : 0, 'x');
      if (kind == 0) fields.AddVarint(field, value);
      if (kind == 1) fields.AddLengthDelimited(field, std::string_view(bytes));
      if (kind == 2) fields.AddFixed64(field, value);
      if (kind == 3) {
        fields.AddGroup(field)->AddGroup(1)->AddVarint(2, value);
        continue;
      }
      absl::StrAppend(&expected, field, ":", kind == 1 ? 0 : static_cast<int64_t>(value), ":",
                      bytes, " ");
    }
    const std::string message = Serialized(fields);
    REQUIRE(Listed(message) == expected);
    REQUIRE(Listed(std::string_view(message).substr(0, message.size() - 1)).ends_with('!'));
  }
}

TEST_CASE("a message that occurs twice is read as one, and unknown fields are passed over") {
  const std::string model =
      Field(ModelField::kGraph, Field(GraphField::kNode, "a") + Field(GraphField::kName, "old")) +
      Field(999, "unknown") +
      Field(ModelField::kGraph, Field(GraphField::kName, "new") + Field(GraphField::kNode, "b"));
  Damage damage = Damage::kNone;
  const GraphView graph = ReadGraph(ReadModel(model, damage).graph, damage);
  CHECK(graph.nodes == ByteList{"a", "b"});
  CHECK(graph.name == "new");
  CHECK(damage == Damage::kNone);
}

TEST_CASE("views of a file stay whole when its pages are let go") {
  const std::string node(size_t{9} << 20, 'n');
  const std::string path = testing::NewFolder() / "graph";
  const std::string one = Field(GraphField::kNode, node);
  REQUIRE(WriteFile(path, one + one + one).ok());
  const absl::StatusOr<FileBytes> file = FileBytes::Open(path);
  REQUIRE(file.ok());
  PageWindow pages(&*file);
  Damage damage = Damage::kNone;
  const bool whole = ReadGraph({file->view()}, damage, &pages).nodes == ByteList{node, node, node};
  CHECK(whole);
}

}  // namespace
}  // namespace irtrace::onnx
