#include "irtrace/ir/onnx/ops/size.h"

#include <algorithm>

namespace irtrace::onnx {
namespace {

Size OneOf(ir::Expr result, const Size& a, const Size& b) {
  return result == b.expr && result != a.expr ? Derived(result, b, a) : Derived(result, a, b);
}

}  // namespace

Size Min(const Size& a, const Size& b) { return OneOf(Min(a.expr, b.expr), a, b); }

Size Max(const Size& a, const Size& b) { return OneOf(Max(a.expr, b.expr), a, b); }

Size Select(const Claim& claim, const Size& if_true, const Size& if_false) {
  return OneOf(Select(claim.truth, if_true.expr, if_false.expr), if_true, if_false);
}

Size Product(std::span<const Size> factors) {
  Size product = 1;
  for (const Size& factor : factors) product = factor.is(1) ? product * factor : factor * product;
  return product;
}

Sizes Between(std::span<const Size> sizes, int64_t begin, int64_t end) {
  begin = std::clamp<int64_t>(begin, 0, std::ssize(sizes));
  return {sizes.begin() + begin,
          sizes.begin() + std::clamp<int64_t>(end, begin, std::ssize(sizes))};
}

Sizes Joined(Sizes front, std::span<const Size> back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

}  // namespace irtrace::onnx
