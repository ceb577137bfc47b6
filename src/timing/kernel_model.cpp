#include "timing/kernel_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bankshot::timing {
namespace {

constexpr std::size_t launches_remembered = 64;
constexpr double share_of_work = 0.02;

bool have_one_shape(const LaunchConfig& one, const LaunchConfig& other) {
  return one.grid == other.grid && one.block == other.block && one.cluster == other.cluster &&
         one.dynamic_shared_bytes == other.dynamic_shared_bytes && one.shared_carveout == other.shared_carveout;
}

}  // namespace

Code& KernelModel::code(const lowering::KernelCode& machine_code, const TimeProfile& profile) {
  if (!code_)
    code_.emplace(machine_code.instructions, lowering::FlowGraph(machine_code),
                  operations_of(machine_code.instructions, profile));
  return *code_;
}

const std::vector<SourceLocation>& KernelModel::user_lines_at(int ptx_line, const StackAt& stack_at) {
  const auto [entry, is_new] = user_lines_.try_emplace(ptx_line);
  if (is_new) entry->second = user_lines(stack_at(ptx_line));
  return entry->second;
}

bool KernelModel::should_model(const LaunchConfig& config) const {
  return predictions_.size() < launches_remembered || debt_ <= 0 ||
         std::ranges::none_of(predictions_, [&](const auto& known) { return have_one_shape(known->config, config); });
}

std::shared_ptr<Prediction> KernelModel::remember(Prediction prediction, double cost) {
  debt_ = cost - share_of_work * prediction.work;
  if (predictions_.size() == launches_remembered) {
    // The oldest of this shape goes, so that launches of several shapes in turn do not push each other out.
    const auto alike = std::ranges::find_if(
        predictions_, [&](const auto& known) { return have_one_shape(known->config, prediction.config); });
    predictions_.erase(alike == predictions_.end() ? predictions_.begin() : alike);
  }
  return predictions_.emplace_back(std::make_shared<Prediction>(std::move(prediction)));
}

std::shared_ptr<Prediction> KernelModel::recall(const LaunchConfig& config, double work) {
  debt_ -= share_of_work * work;
  const std::shared_ptr<Prediction>* nearest = nullptr;
  for (const std::shared_ptr<Prediction>& known : predictions_)
    if (have_one_shape(known->config, config) &&
        (nearest == nullptr || std::abs(known->work - work) <= std::abs((*nearest)->work - work)))
      nearest = &known;
  return nearest == nullptr ? nullptr : *nearest;
}

}  // namespace bankshot::timing
