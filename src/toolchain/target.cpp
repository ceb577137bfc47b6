#include "toolchain/target.hpp"

#include <algorithm>
#include <tuple>

#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/words.hpp"

namespace bankshot::toolchain {
namespace {

constexpr std::string_view punctuation = ",=[]\"'\\ ";

Architecture architecture_named(std::string_view name) {
  const auto architecture = Architecture::parse(name);
  if (!architecture) throw Error(format("`{}` is not an architecture such as sm_80 or sm_90a", name));
  return *architecture;
}

Code code_named(Architecture source, std::string_view name) {
  return {source, architecture_named(name), !name.starts_with("compute_")};
}

// From "arch=compute_90,code=[sm_90,compute_90]".
void add_generated(std::vector<Code>& codes, const std::string& value) {
  const Words words = split_at(value, punctuation);
  const auto arch = std::ranges::find(words, "arch");
  if (words.end() - arch < 2) throw Error(format("-gencode {} has no `arch=`", value));
  for (auto word = words.begin(); word != words.end(); ++word)
    if (*word != "code" && word != arch && word != arch + 1)
      codes.push_back(code_named(architecture_named(arch[1]), *word));
}

bool is_for_every_card(std::string_view architecture) { return architecture == "all" || architecture == "all-major"; }

}  // namespace

std::vector<Code> CodeFlags::codes() const {
  std::vector<Code> all;
  if (architecture == "native" || is_for_every_card(architecture)) return all;
  for (const std::string& value : generated) add_generated(all, value);
  for (const std::string& name : split_at(code, punctuation))
    all.push_back(code_named(architecture_named(architecture.empty() ? name : architecture), name));
  if (!architecture.empty() && code.empty()) {
    const Architecture asked = architecture_named(architecture);
    all.push_back(code_named(asked, architecture));
    all.push_back({asked, asked, false});
    all.push_back({{asked.capability}, {asked.capability}, false});
  }
  return all;
}

std::string Target::nvcc_flag() const {
  return format("-gencode=arch=compute_{0},code=[sm_{1},compute_{0}]", ptx.number(), cubin.number());
}

Target target_for(const CodeFlags& flags, const DeviceProfile& device) {
  const Architecture plain{device.compute_capability};
  if (is_for_every_card(flags.architecture)) {
    constexpr int oldest = 75;
    const Architecture major{std::max(oldest, plain.capability / 10 * 10)};
    return flags.architecture == "all" ? Target{plain, plain} : Target{major, major};
  }
  std::vector<Code> codes = flags.codes();
  if (codes.empty()) return {Architecture::of(device), Architecture::of(device)};

  const Architecture first = codes.front().output;
  std::erase_if(codes, [&](const Code& code) {
    return !(code.is_cubin ? code.output.cubin_runs_on(device) : code.output.ptx_runs_on(device));
  });
  if (codes.empty()) {
    throw Error(format("the {} is sm_{} and cannot run code for sm_{}; --device chooses another GPU", device.name,
                       plain.capability, first.number()));
  }
  // The driver takes a cubin over any PTX, and of either the newest.
  const Code best = std::ranges::max(codes, {}, [](const Code& code) {
    return std::tuple(code.is_cubin, code.output.capability, code.output.suffix == 'a', code.output, code.source);
  });
  if (best.is_cubin) return {best.source, best.output};
  return {best.source, {plain.capability, best.source.suffix}};
}

}  // namespace bankshot::toolchain
