#include "model/device.hpp"

#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot {
namespace {

std::string spelling_of(std::string_view name) {
  std::string plain;
  for (const unsigned char letter : name)
    if (std::isalnum(letter) != 0) plain += static_cast<char>(std::tolower(letter));
  return plain.starts_with("rtx") ? plain.substr(3) : plain;
}

const DeviceProfile* find_built_in(std::string_view name) {
  for (const DeviceProfile& profile : device_profiles())
    if (spelling_of(profile.name) == spelling_of(name)) return &profile;
  return nullptr;
}

const DeviceProfile& built_in(std::string_view name) {
  if (const DeviceProfile* profile = find_built_in(name)) return *profile;
  std::string known;
  for (const DeviceProfile& profile : device_profiles()) known += profile.name + ", ";
  throw Error(format("unknown device `{}`; the known ones are {}or a profile in a .json file", name, known));
}

// Hands out the members of a file's object, so that those which nobody took can be refused.
class Members {
 public:
  explicit Members(nlohmann::json object) : object_(std::move(object)) {}

  template <typename T>
  void take(const char* key, T& value) {
    if (!object_.contains(key)) return;
    object_.at(key).get_to(value);
    object_.erase(key);
  }
  template <typename T>
  void take(const char* key, T& value, std::uint64_t least, std::uint64_t most) {
    auto number = static_cast<double>(value);
    take(key, number);
    if (number < static_cast<double>(least) || number > static_cast<double>(most))
      throw Error(format("`{}` must be from {} to {}", key, with_commas(least), with_commas(most)));
    value = static_cast<T>(number);
  }
  void refuse_the_rest() const {
    if (!object_.empty()) throw Error(format("a profile has no `{}`", object_.begin().key()));
  }

 private:
  nlohmann::json object_;
};

DeviceProfile read_profile(const std::string& path) try {
  std::ifstream file(path);
  if (!file) throw Error(std::strerror(errno));
  Members members(nlohmann::json::parse(file));
  std::string like, name;
  members.take("like", like);
  members.take("name", name);
  if (like.empty() || name.empty()) throw Error("it needs a `name`, and the known device that it is most `like`");
  if (find_built_in(name) != nullptr) throw Error(format("the name `{}` is taken", name));

  DeviceProfile device = built_in(like);
  device.name = device.product = name;
  device.validated = false;
  const int family = device.compute_capability / 10 * 10;
  const int capability = device.compute_capability;
  members.take("product", device.product);
  members.take("compute_capability", device.compute_capability, family, family + 9);
  if (device.compute_capability != capability) device.architecture = format("sm_{}", device.compute_capability);
  members.take("multiprocessors", device.multiprocessors, 1, 1024);
  members.take("max_threads_per_multiprocessor", device.max_threads_per_multiprocessor, 1024, 2048);
  members.take("shared_bytes_per_multiprocessor", device.shared_bytes_per_multiprocessor, 64 << 10, 228 << 10);
  device.max_shared_bytes_per_block = device.shared_bytes_per_multiprocessor - device.reserved_shared_bytes_per_block;
  members.take("l1_bytes", device.l1_bytes, device.shared_bytes_per_multiprocessor, 1 << 20);
  members.take("l2_bytes", device.l2_bytes, 1 << 18, 1 << 30);
  members.take("memory_bytes", device.memory_bytes, 1 << 26, std::uint64_t{1} << 40);
  members.take("clock_khz", device.clock_khz, 100'000, 10'000'000);
  members.take("memory_clock_khz", device.memory_clock_khz, 100'000, 100'000'000);
  members.take("memory_bus_bits", device.memory_bus_bits, 32, 1 << 16);
  members.take("tensor_flops_per_clock", device.tensor_flops_per_clock, 1, 1 << 16);
  members.take("fp32_per_fp64", device.fp32_per_fp64, 1, 128);
  members.take("ecc", device.ecc);
  members.refuse_the_rest();
  device.dram_bytes_per_second = 2e3 * device.memory_clock_khz * device.memory_bus_bits / 8;
  return device;
} catch (const std::exception& error) {
  throw Error(format("cannot read {} as a device profile: {}", path, error.what()));
}

}  // namespace

bool names_a_profile_file(std::string_view name) { return name.ends_with(".json"); }

const DeviceProfile& device_named(std::string_view name) {
  static std::mutex mutex;
  static auto& by_path = *new std::map<std::string, DeviceProfile>;  // a program may launch a kernel while it exits
  const std::scoped_lock lock(mutex);
  for (const auto& [path, profile] : by_path)
    if (path == name || profile.name == name) return profile;
  if (!names_a_profile_file(name)) return built_in(name);
  return by_path.emplace(name, read_profile(std::string(name))).first->second;
}

}  // namespace bankshot
