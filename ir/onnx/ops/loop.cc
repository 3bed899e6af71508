// Loop. Its first rounds are followed one by one, with their counter and the values that they
// carry, so a branch that those choose is checked only as it is taken. One more call stands for all
// later rounds. Its branches may never be taken, so its faults are warnings and its conditions
// undecided.

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"
#include "irtrace/ir/onnx/ops/subgraphs.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Type;
using ir::TypeKind;

// A carried type widens at least one step each time, so this is far more than any loop needs.
constexpr size_t kMaxWidenings = 2 * ir::kMaxRank;

// The carried values follow the limit or the counter, and the condition.
constexpr size_t kFirstCarried = 2;

// The body's own word on the rank of its counter or its condition decides.
const Type* Single(const Op& op, size_t parameter, DType dtype, int64_t rank, ir::Scalar value) {
  const auto& parameters = op.At(op.count() - 1).graph->parameters;
  const Type* declared = parameter < parameters.size() ? parameters[parameter]->type : nullptr;
  if (declared != nullptr && declared->ranked && parameter == 0) rank = std::ssize(declared->dims);
  return op.types().Tensor(dtype, Ints(std::max<int64_t>(rank, 0), 1), {&value, 1});
}

class Rounds {
 public:
  Rounds(Op& op, size_t carried, bool has_condition)
      : op_(op),
        types_(op.types()),
        callee_(op.At(op.count() - 1)),
        carried_(carried),
        goes_on_(!has_condition || op.Value(1) != 0),
        outputs_(op.outputs(), types_.Of(TypeKind::kNever)) {
    // The body is entered only while the condition holds.
    body_.arguments = {
        nullptr, Single(op, 1, DType::kBool, has_condition ? op.Rank(1) : 0, ir::Scalar::Int(1))};
    body_.sources.resize(kFirstCarried);
    if (has_condition) body_.when_by_data = WhenByData(op, 1);
    for (size_t i = kFirstCarried; i < kFirstCarried + carried; ++i) {
      body_.arguments.push_back(Brief(&op.At(i)));
      body_.sources.push_back(op.inference().node().operands[i]);
      latest_.push_back(&op.At(i));
    }
  }

  void Run() {
    const size_t faults = op_.inference().faults();
    // Another round would report the same fault in other words.
    const auto failed = [&] { return op_.failed() || op_.inference().faults() != faults; };
    int64_t round = 0;
    for (; Reaches(round) && !failed(); ++round) {
      if (!IsFollowed(round)) {
        Take(LaterRounds());
        break;
      }
      body_.arguments[0] = Counter(ir::Scalar::Int(round));
      if (IsBySizes(body_.runs) && Try() == nullptr) {
        op_.inference().Require({Not(std::exchange(body_.runs, false).truth)});
        break;
      }
      Take(CallOnce(op_, body_));
    }
    if (round == 0) {
      // Without a round, onnxruntime takes the shape of an item from what the model records.
      body_.arguments[0] = Counter({});
      const Types results = CallOnce(op_, body_);
      for (size_t i = carried_; i < outputs_.size(); ++i)
        outputs_[i] = types_.WithoutShapes(results[i + 1]);
    }
    MayEnd();
    const Size trips = body_.runs.fails() && all_ran_ ? round
                       : goes_on_.holds()             ? Max(op_.Value(0), 0)
                                                      : Size();
    for (size_t i = 0; i < outputs_.size(); ++i)
      op_.GiveWhole(i < carried_ ? outputs_[i] : WithAxis(types_, outputs_[i], 0, trips), i);
  }

 private:
  const Type* Counter(ir::Scalar value) const { return Single(op_, 0, DType::kI64, 0, value); }

  // Working out a state's elements in each round would say nothing of sizes.
  const Type* Brief(const Type* type) const {
    return type->values.size() > ir::kMaxRank ? types_.WithoutValues(type) : type;
  }

  const Type* Try() const { return op_.inference().Try(&callee_, body_.arguments); }

  // False if the round is never reached.
  bool Reaches(int64_t round) {
    body_.runs = goes_on_ && (!op_.Has(0) || op_.Value(0) > round);
    if (body_.runs.fails()) return false;
    if (!body_.runs.holds()) MayEnd();
    all_ran_ &= body_.runs.holds();
    return true;
  }

  bool IsFollowed(int64_t round) const {
    if (round == 0) return true;
    return (body_.runs.holds() || (round == 1 && IsBySizes(body_.runs))) &&
           op_.inference().CanAffordAgain(*callee_.graph);
  }

  void Include(size_t output, const Type* type) {
    const Type* joined = types_.Join(outputs_[output], type);
    outputs_[output] = joined != nullptr ? joined : type;
  }

  void MayEnd() {
    for (size_t i = 0; i < carried_; ++i) Include(i, latest_[i]);
  }

  // What the next round gets for a carried value that this one returns.
  const Type* PassedOn(size_t i, const Type* returned) const {
    // A body may fill an optional that it was given, and return its content.
    const bool is_content = body_.arguments[kFirstCarried + i]->is(TypeKind::kOptional) &&
                            (returned->is_tensor() || returned->is(TypeKind::kSequence));
    return is_content ? types_.Compound(TypeKind::kOptional, {&returned, 1}) : Brief(returned);
  }

  void Take(const Types& results) {
    const Type& condition = *results[0];
    const bool is_one = condition.values.size() == 1 && !ir::IsFloat(condition.dtype);
    goes_on_ = goes_on_ && Size(is_one ? types_.ExprOf(condition.values[0]) : ir::Expr(), {}) != 0;
    for (size_t i = 0; i < carried_; ++i) {
      latest_[i] = results[i + 1];
      const Type* next = PassedOn(i, latest_[i]);
      const Type* given = std::exchange(body_.arguments[kFirstCarried + i], next);
      if (types_.Join(given, next) == nullptr && !op_.failed()) FailToCarry(i, *given);
      body_.sources[kFirstCarried + i] = nullptr;
    }
    for (size_t i = carried_; i < outputs_.size(); ++i) Include(i, results[i + 1]);
  }

  void FailToCarry(size_t i, const Type& given) {
    const ir::Node* output = callee_.graph->outputs[i + 1];
    op_.fault() = {.rule = &ir::kBranchMismatch,
                   .message = absl::StrCat(op_.name(), " gives its body ", ToString(types_, given),
                                           " as carried value ", i, ", but gets back ",
                                           ToString(types_, *latest_[i])),
                   .related = {{output != nullptr ? output->debug_info : DebugInfo(),
                                "the body's result is made here"}}};
  }

  // Widens the carried types until the body gives back nothing beyond them. False if it has a
  // fault.
  bool Settle() {
    for (size_t widenings = 0;; ++widenings) {
      const Type* result = Try();
      if (result == nullptr) return false;
      const Types results = Unpack(result, outputs_.size() + 1);
      bool widened = false;
      for (size_t i = 0; i < carried_; ++i) {
        const Type*& given = body_.arguments[kFirstCarried + i];
        const Type* joined = widenings < kMaxWidenings
                                 ? types_.Join(given, PassedOn(i, results[i + 1]))
                                 : types_.Unknown();
        if (joined != nullptr) widened |= std::exchange(given, joined) != joined;
      }
      if (!widened) return true;
    }
  }

  Types LaterRounds() {
    // At given sizes these rounds are followed, which may show more.
    if (IsBySizes(body_.runs)) op_.inference().Require({Undecidable(types_.exprs())});
    const std::span carried = std::span(body_.arguments).subspan(kFirstCarried);
    body_.arguments[0] = Counter({});
    for (const Type*& each : carried) each = types_.WithoutValues(each);
    ir::Branch later{absl::StrCat("in a later round of ", NameOf(op_.inference().node())),
                     Undecidable(types_.exprs())};
    if (!Settle()) {
      // The branch that fails may be taken only once the values have grown.
      for (const Type*& each : carried) each = types_.WithoutShapes(each);
      if (!Settle())
        later.excuse = absl::StrCat("this is ", later.description, ", which may never get here");
    }
    return CallUnder(op_, body_, later);
  }

  Op& op_;
  ir::TypePool& types_;
  const Type& callee_;
  const size_t carried_;
  // Of the next round.
  Body body_;
  // No round so far has said to stop.
  Claim goes_on_;
  bool all_ran_ = true;
  // The carried values as the last round left them.
  Types latest_;
  // These cover each carried value wherever the loop may end, and then all items of each other
  // result.
  Types outputs_;
};

void Loop(Op& op) {
  if (!CanRun(op, 1, op.outputs() + 1, 2)) return;
  const size_t carried = op.count() > 3 ? op.count() - 3 : 0;
  op.Require(carried <= op.outputs(), kWrongArity,
             {"carries ", Count{static_cast<int64_t>(carried), "value"}, ", but has ",
              Count{static_cast<int64_t>(op.outputs()), "output"}});
  const bool has_condition = op.count() > 2 && op.Has(1);
  op.NeedScalar(0);
  if (has_condition) op.NeedScalar(1);
  if (!op.failed()) Rounds(op, carried, has_condition).Run();
}

constexpr std::array kRows = std::to_array<Definition>({
    {"Loop", Loop, Flow::kCalled, Only(0) | Only(1)},
});

}  // namespace

Family LoopFamily() { return kRows; }

}  // namespace irtrace::onnx
