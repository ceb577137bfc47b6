#include "toolchain/cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <tuple>

#include "model/digest.hpp"
#include "model/text.hpp"
#include "toolchain/process.hpp"

namespace bankshot::toolchain {
namespace {

constexpr const char* products = "bankshot-products";

// `inputs` has a path on each line.
std::string product_name(std::string_view recipe, const std::string& inputs) {
  std::string state = format("{}\n{}", recipe, inputs);
  std::istringstream paths(inputs);
  for (std::string path; std::getline(paths, path);) {
    std::error_code absent;
    const auto contents = fs::is_regular_file(path, absent) ? read_file(path) : std::nullopt;
    state += contents ? digest_of(*contents) : "absent";
  }
  return digest_of(state);
}

std::string inputs_name(std::string_view recipe) { return digest_of(recipe) + ".inputs"; }

}  // namespace

Cache Cache::of_user() {
  if (const auto folder = environment_variable("BANKSHOT_CACHE")) return Cache(fs::absolute(*folder));
  const fs::path home = environment_variable("HOME").value_or("/nonexistent");
  const fs::path folder = fs::absolute(environment_variable("XDG_CACHE_HOME").value_or(home / ".cache")) / "bankshot";
  std::error_code absent;
  fs::permissions(folder, fs::perms::owner_all, absent);  // this one holds nothing but Bankshot's
  return Cache(folder);
}

// What is kept holds the user's source, so only they may enter the folder, and one that is another's is not used.
bool Cache::is_usable() const {
  if (folder_.empty()) return false;
  const fs::path path = folder_ / products;
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
  mkdir(path.c_str(), S_IRWXU);
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid()) return false;
  return (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 || chmod(path.c_str(), S_IRWXU) == 0;
}

bool Cache::is_writable() const { return is_usable() && access((folder_ / products).c_str(), W_OK) == 0; }

std::optional<std::string> Cache::find(std::string_view recipe) const {
  if (!is_usable()) return std::nullopt;
  const auto inputs = load(inputs_name(recipe));
  return inputs ? load(product_name(recipe, *inputs)) : std::nullopt;
}

void Cache::keep(std::string_view recipe, const std::vector<std::string>& inputs, std::string_view product) const try {
  std::string lines;
  for (const std::string& input : inputs) lines += input + '\n';
  if (!is_usable()) return;
  store(product_name(recipe, lines), product);
  store(inputs_name(recipe), lines);
  drop_least_recently_used();
} catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the next run compiles again
}

std::optional<std::string> Cache::load(const std::string& name) const {
  const fs::path path = folder_ / products / name;
  auto bytes = read_file(path);
  if (!bytes || bytes->size() < digest_size) return std::nullopt;
  const std::string checksum = bytes->substr(0, digest_size);
  if (digest_of(bytes->erase(0, digest_size)) != checksum) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
  return bytes;
}

void Cache::store(const std::string& name, std::string_view bytes) const {
  write_file(folder_ / products / name, [&](std::ostream& out) { out << digest_of(bytes) << bytes; });
  fs::permissions(folder_ / products / name, fs::perms::owner_read | fs::perms::owner_write);
}

void Cache::drop_least_recently_used() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::error_code gone;  // another run may be tidying too
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / products, gone)) {
    const std::uintmax_t size = entry.file_size(gone);
    if (!gone) files.emplace_back(entry.last_write_time(gone), size, entry.path());
  }
  std::ranges::sort(files, std::greater());
  std::uintmax_t total = 0;
  for (const auto& [time, size, path] : files) {
    total += size;
    if (total > capacity_) fs::remove(path, gone);
  }
}

}  // namespace bankshot::toolchain
