#pragma once

#include <utility>

#include "analysis/analysis.hpp"
#include "costs/appraisal.hpp"
#include "costs/profile.hpp"
#include "timing/predictor.hpp"

namespace bankshot::costs {

// Adds the findings that only the model of time can make, and says of every performance finding what mending it would
// save. It comes after the Predictor.
class Appraiser final : public analysis::Analysis {
 public:
  Appraiser(const timing::Predictor& predictor, const lowering::KernelCode& code, StackAt stack_at, Appraisals& earlier)
      : predictor_(predictor), code_(code), stack_at_(std::move(stack_at)), earlier_(earlier) {}

  void report(analysis::Sheet& sheet) override;

 private:
  const Appraisal* appraisal_for(const analysis::Sheet& sheet);
  Appraisal appraise(const analysis::Sheet& sheet, const timing::Workload& workload) const;

  const timing::Predictor& predictor_;
  const lowering::KernelCode& code_;
  StackAt stack_at_;
  Appraisals& earlier_;
};

}  // namespace bankshot::costs
