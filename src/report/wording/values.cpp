#include "model/facts/values.hpp"

#include <array>

#include "model/facts/given_nan.hpp"
#include "model/text.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

// Says at the finding where the value mattered, and adds that place.
std::string note_use(const facts::Use& use, Finding& finding) {
  constexpr std::array<std::string_view, 5> effects{"reaches a store to global memory",
                                                    "goes into an atomic on global memory", "decides a branch",
                                                    "goes into an address", "is printed"};
  const std::string_view effect = effects[static_cast<int>(use.effect)];
  const SourceLocation place = place_of(use.stack);
  finding.related.push_back(related_place(use.stack, format("in {}, the value {} here", name_of(use.thread), effect)));
  return place.line == 0 ? std::string(effect) : format("{} at {}", effect, line_seen_from(place, finding.source));
}

std::string describe_operation(const facts::NonFinite& facts) {
  using enum facts::Operation;
  const auto operand = [&](std::size_t index) { return index < facts.operands.size() ? facts.operands[index] : "?"; };
  switch (facts.operation) {
    case add: return format("{} plus {}", operand(0), operand(1));
    case subtract: return format("{} minus {}", operand(0), operand(1));
    case multiply: return format("{} times {}", operand(0), operand(1));
    case multiply_add: return format("{} times {} plus {}", operand(0), operand(1), operand(2));
    case divide: return format("{} divided by {}", operand(0), operand(1));
    case reciprocal: return format("1 divided by {}", operand(0));
    case root: return format("the square root of {}", operand(0));
    case reciprocal_root: return format("the reciprocal square root of {}", operand(0));
    case logarithm: return format("the logarithm of {}", operand(0));
    case power: return format("2 to the power of {}", operand(0));
    case sine: return format("the sine of {}", operand(0));
    case cosine: return format("the cosine of {}", operand(0));
    case exponential: return format("e to the power of {}", operand(0));
    case outside_domain: return "a call such as `pow` or `fmod`, with arguments that it is not defined for,";
    case outside_range: return "a power that overflows";
    case atomic_add: return format("adding {} to {} atomically", operand(1), operand(0));
    case convert: return format("converting {}", facts.operands.empty() ? "a number that is out of range" : operand(0));
    default:
      return operand(0) == "0" ? "a product of matrices" : format("a product of matrices that hold {}", operand(0));
  }
}

std::string advice_for(const facts::NonFinite& facts) {
  using enum facts::Operation;
  const bool by_zero = !facts.operands.empty() && (facts.operands.back() == "0" || facts.operands.back() == "-0");
  switch (facts.operation) {
    case divide:
    case reciprocal:
    case reciprocal_root:
      if (by_zero) return "handle a divisor of 0 apart, or add an epsilon to it";
      break;
    case logarithm: return "keep the argument above 0, with an epsilon or by working in logarithms throughout";
    case outside_domain: return "a negative base needs a whole exponent, and a remainder a divisor other than 0";
    case convert:
      if (facts.type == "fp8") return "scale the value into range, or convert it with `__NV_SATFINITE`";
      break;
    case exponential:
    case power: return "subtract the largest argument first, as a softmax does, or clamp it";
    default: break;
  }
  if (!facts.is_nan) return "keep the value in range: scale it, or compute it in a wider type";
  if (facts.operation == root || facts.operation == reciprocal_root)
    return "clamp the argument; rounding can take a variance below 0, or a cosine above 1";
  return "handle these operands apart, as for a row that is all masked; `bankshot trace` shows where they come from";
}

void word_unset_variable(const facts::UnwrittenRead& facts, Finding& finding) {
  finding.message = format("use of a local variable before it is set; the value {}", note_use(facts.use, finding));
  finding.cause =
      format("{} comes here by a way that gives it no value, so it may hold anything", name_of(facts.thread));
  finding.advice = "initialise it where it is declared: a sum, an array or a fragment does not start at zero";
}

}  // namespace

template <>
void word(const facts::UnwrittenRead& facts, Finding& finding) {
  if (facts.kind == AccessKind::none) return word_unset_variable(facts, finding);
  const facts::Buffer& buffer = facts.buffer;
  const bool local = buffer.space == Space::local;
  const std::string name = local ? "a local array" : name_of(buffer);
  const std::string use = note_use(facts.use, finding);
  finding.message = format("{} of {} before anything was written there; the value {}", verb_of(facts.kind), name, use);
  finding.cause =
      format("{} {}s {}, which holds whatever was there before", name_of(facts.thread), verb_of(facts.kind),
             local ? "an element" : format("offset {} of {}", with_commas(facts.offset), with_commas(buffer.bytes)));
  finding.advice = buffer.space == Space::global
                       ? "fill the allocation first, as cudaMemset does, or keep the index within what was written"
                       : "write every element that is read, or select the value out; multiplying by zero keeps a NaN";
}

template <>
void word(const facts::AbsentLane& facts, Finding& finding) {
  using enum facts::AbsentLane::Reason;
  const std::string use = note_use(facts.use, finding);
  const std::string lane = facts.reason == beyond_block ? "a lane that the block does not have"
                           : facts.reason == exited     ? "a lane that has exited"
                                                        : "a lane outside its mask";
  finding.message = format("a shuffle reads {}; the value {}", lane, use);
  finding.cause = format("{} reads lane {} with the mask {:#010x}, and gets an undefined value", name_of(facts.thread),
                         facts.source, facts.mask);
  finding.advice = format("{}, or use the value only where the source lane takes part",
                          facts.reason == beyond_block ? "launch whole warps"
                          : facts.reason == exited     ? "keep every lane until after the shuffle"
                                                       : "give the shuffle a width that fits the mask");
}

template <>
void word(const facts::NonFinite& facts, Finding& finding) {
  const std::string use = note_use(facts.use, finding);
  const std::string operation = describe_operation(facts);
  finding.message = format("{} makes {} in {}", operation, facts.is_nan ? "a NaN" : "an infinity", facts.type);
  finding.cause =
      format("it arises in {}, and {} {}", name_of(facts.thread),
             facts.divided_away ? "a result that was divided by it" : "it, or what is computed from it,", use);
  finding.advice = advice_for(facts);
}

template <>
void word(const facts::GivenNan& facts, Finding& finding) {
  const std::string use = note_use(facts.use, finding);
  finding.message = format("a NaN from the host is used here, and {}", use);
  finding.cause = format("{} is given {}, which no analysed kernel computed", name_of(facts.thread),
                         facts.is_exact ? format("the NaN in `{}`", facts.name) : format("a NaN in `{}`", facts.name));
  finding.advice =
      "look at the host code, operator or library call that filled it, or select the value out; multiplying by zero "
      "keeps a "
      "NaN";
}

}  // namespace bankshot::report
