#include "report/kernel_labels.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <vector>

#include "model/names.hpp"
#include "model/text.hpp"
#include "report/layout.hpp"
#include "toolchain/words.hpp"

namespace bankshot::report {
namespace {

using Kernels = std::vector<const KernelIdentity*>;
using toolchain::Words;

constexpr std::size_t longest_label = 60;

// The scopes and template arguments in which each differs from another: "gemm<..., 64, half, ...>".
Words by_differing_words(const std::string& label, const Kernels& kernels) {
  std::vector<Words> words;
  for (const KernelIdentity* kernel : kernels) words.push_back(toolchain::split_at(kernel->name, "<>,: "));
  Words labels;
  for (const Words& own : words) {
    std::string differing;
    for (std::size_t at = 0; at < own.size(); ++at) {
      const auto differs = [&](const Words& other) { return at >= other.size() || other[at] != own[at]; };
      if (std::ranges::any_of(words, differs)) differing += own[at] + ", ";
      if (differing.size() > longest_label) break;
    }
    labels.push_back(format("{}<..., {}...>", label.substr(0, label.find('<')), differing));
  }
  return labels;
}

Words each(const Kernels& kernels, const std::function<std::string(const KernelIdentity&)>& label) {
  Words labels;
  for (const KernelIdentity* kernel : kernels) labels.push_back(label(*kernel));
  return labels;
}

bool will_do(const Words& labels) {
  return std::set(labels.begin(), labels.end()).size() == labels.size() &&
         std::ranges::all_of(labels, [](const std::string& label) { return label.size() <= longest_label; });
}

// For kernels whose names shorten to the same `label`.
Words told_apart(const std::string& label, const Kernels& kernels) {
  if (kernels.size() == 1) return {label};
  for (const Words& labels :
       {each(kernels, &KernelIdentity::name), by_differing_words(label, kernels),
        each(kernels, [&](const KernelIdentity& kernel) { return label + kernel.parameters; }),
        each(kernels, [&](const KernelIdentity& kernel) { return format("{} of {}", label, kernel.file); })})
    if (will_do(labels)) return labels;
  int number = 0;
  return each(kernels, [&](const KernelIdentity&) { return format("{} #{}", label, ++number); });
}

}  // namespace

KernelIdentity KernelIdentity::of(const LaunchRecord& launch) {
  return {launch.kernel, parameters_of(launch.symbol), std::filesystem::path(launch.source.file).filename()};
}

std::map<KernelIdentity, std::string> labels_for(const std::set<KernelIdentity>& kernels) {
  std::map<std::string, Kernels> by_short_name;
  for (const KernelIdentity& kernel : kernels) by_short_name[short_name(kernel.name)].push_back(&kernel);
  std::map<KernelIdentity, std::string> labels;
  for (const auto& [label, alike] : by_short_name) {
    const Words own = told_apart(label, alike);
    for (std::size_t i = 0; i < alike.size(); ++i) labels[*alike[i]] = printable(own[i]);
  }
  return labels;
}

}  // namespace bankshot::report
