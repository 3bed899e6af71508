// Walks a protobuf message in place. Fields are views of the file, so a weight that nobody reads is
// never paged in, which protobuf's own parser cannot offer.

#ifndef IRTRACE_IR_ONNX_READ_WIRE_H_
#define IRTRACE_IR_ONNX_READ_WIRE_H_

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "irtrace/ir/onnx/read/field_numbers.h"

namespace irtrace::onnx {

enum class WireType : uint8_t {
  kVarint = 0,
  kFixed64 = 1,
  kBytes = 2,
  kStartGroup = 3,
  kEndGroup = 4,
  kFixed32 = 5
};

// What went wrong first, in any of the messages that share it.
enum class Damage : uint8_t { kNone, kTruncated, kMalformed };

// The parts of a message. A field that holds one may occur several times, and protobuf reads them
// as if they were joined.
using Parts = absl::InlinedVector<std::string_view, 1>;

class Wire {
 public:
  Wire(std::string_view message, Damage& damage) : rest_(message), damage_(damage) {}
  // `parts` outlives this object.
  Wire(const Parts& parts, Damage& damage) : later_(parts), damage_(damage) {}

  // Moves to the next field. False at the end, and on damage. ONNX has no groups, so they are
  // passed over.
  [[gnu::always_inline]] bool Next() {
    if (rest_.empty() && later_.empty()) return false;
    return NextShortField() || NextOfAnyKind();
  }

  // A field whose wire type is not its own is an unknown one.
  bool HasBytes(uint32_t field) const { return field_ == field && type_ == WireType::kBytes; }
  bool HasNumber(uint32_t field) const { return field_ == field && type_ != WireType::kBytes; }

  uint32_t field() const { return field_; }
  // Empty or 0 for a field of the other kind.
  std::string_view bytes() const { return bytes_; }
  int64_t integer() const { return static_cast<int64_t>(number_); }

  // Calls visit(bits) for each item of a repeated number field, packed or not, while that is true.
  template <typename Visit>
  void ForEachNumber(WireType item_type, Visit visit) const {
    if (type_ != WireType::kBytes) {
      visit(number_);
      return;
    }
    for (Wire packed(bytes_, damage_); !packed.rest_.empty();) {
      if (!visit(packed.Scalar(item_type))) return;
    }
  }

 private:
  // Nearly every field has a tag of one byte, and a number or a length of one or two.
  [[gnu::always_inline]] bool NextShortField() {
    if (rest_.size() < 3 || damage_ != Damage::kNone) return false;
    const auto byte = [&](size_t i) -> size_t { return static_cast<uint8_t>(rest_[i]); };
    const auto type = static_cast<WireType>(byte(0) & 7);
    const size_t head = byte(1) < 0x80 ? 2 : 3;
    const size_t number = head == 2 ? byte(1) : (byte(1) & 0x7F) | byte(2) << 7;
    const size_t size = type == WireType::kBytes ? number : 0;
    if (byte(0) < 8 || byte(0) >= 0x80 || byte(head - 1) >= 0x80 || size > rest_.size() - head ||
        (type != WireType::kBytes && type != WireType::kVarint))
      return false;
    field_ = byte(0) >> 3;
    type_ = type;
    number_ = number - size;
    bytes_ = {rest_.data() + head, size};
    rest_.remove_prefix(head + size);
    return true;
  }

  bool NextOfAnyKind() {
    for (size_t open_groups = 0;;) {
      for (; rest_.empty() && open_groups == 0; later_ = later_.subspan(1)) {
        if (later_.empty()) return false;
        rest_ = later_[0];
      }
      const uint64_t tag = Varint();
      field_ = static_cast<uint32_t>(tag >> 3);
      type_ = static_cast<WireType>(tag & 7);
      if (field_ == 0 || tag > UINT32_MAX) Fail(Damage::kMalformed);
      bytes_ = {};
      number_ = 0;
      if (type_ == WireType::kBytes) {
        bytes_ = Take(Varint());
      } else if (type_ == WireType::kStartGroup) {
        ++open_groups;
      } else if (type_ == WireType::kEndGroup && open_groups > 0) {
        --open_groups;
      } else {
        number_ = Scalar(type_);
      }
      if (damage_ != Damage::kNone) return false;
      if (open_groups == 0 && type_ != WireType::kEndGroup) return true;
    }
  }

  void Fail(Damage damage) {
    if (damage_ == Damage::kNone) damage_ = damage;
    rest_ = {};
  }

  uint64_t Varint() {
    uint64_t value = 0;
    for (size_t i = 0; i < rest_.size() && i < 10; ++i) {
      const auto byte = static_cast<uint8_t>(rest_[i]);
      value |= uint64_t{byte & 0x7FU} << (7 * i);
      if (byte < 0x80) {
        rest_.remove_prefix(i + 1);
        return value;
      }
    }
    Fail(rest_.size() < 10 ? Damage::kTruncated : Damage::kMalformed);
    return 0;
  }

  std::string_view Take(uint64_t size) {
    if (size > rest_.size()) {
      Fail(Damage::kTruncated);
      return {};
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t Scalar(WireType type) {
    if (type == WireType::kVarint) return Varint();
    if (type != WireType::kFixed32 && type != WireType::kFixed64) Fail(Damage::kMalformed);
    const std::string_view bytes = Take(type == WireType::kFixed32 ? 4 : 8);
    uint64_t value = 0;
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  std::string_view rest_;
  std::span<const std::string_view> later_;
  Damage& damage_;
  uint32_t field_ = 0;
  WireType type_ = WireType::kVarint;
  std::string_view bytes_;
  uint64_t number_ = 0;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_WIRE_H_
