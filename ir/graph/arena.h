// Memory for small objects that all die together and need no destructor.

#ifndef IRTRACE_IR_GRAPH_ARENA_H_
#define IRTRACE_IR_GRAPH_ARENA_H_

#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>

namespace irtrace::ir {

// For hashing and comparing items that have no padding.
template <typename T>
std::string_view BytesOf(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

class Arena {
 public:
  template <typename T>
  std::span<T> Copy(std::span<const T> items) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (items.empty()) return {};
    auto* copy = static_cast<T*>(memory_.allocate(items.size_bytes(), alignof(T)));
    std::uninitialized_copy(items.begin(), items.end(), copy);
    return {copy, items.size()};
  }

  std::string_view Copy(std::string_view text) {
    return {Copy(std::span(text.data(), text.size())).data(), text.size()};
  }

  template <typename T>
  T* New(const T& value) {
    return Copy(std::span(&value, 1)).data();
  }

 private:
  std::pmr::monotonic_buffer_resource memory_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_ARENA_H_
