#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "toolchain/files.hpp"

namespace bankshot::toolchain {

// What tools have made, kept between runs. A product is found by its recipe and by the contents of the files that went
// into it. Every file is written in one step and carries a checksum, so runs share a cache without locks. A cache that
// cannot be read or written only costs time.
class Cache {
 public:
  static constexpr std::uintmax_t default_capacity = std::uintmax_t{1} << 30;

  // BANKSHOT_CACHE, or bankshot/ in the user's cache folder.
  static Cache of_user();
  // With an empty folder, nothing is kept.
  explicit Cache(fs::path folder, std::uintmax_t capacity = default_capacity)
      : folder_(std::move(folder)), capacity_(capacity) {}

  const fs::path& folder() const { return folder_; }
  bool is_writable() const;

  std::optional<std::string> find(std::string_view recipe) const;
  // An input may be a file that does not exist: the product is then stale once it does.
  void keep(std::string_view recipe, const std::vector<std::string>& inputs, std::string_view product) const;

 private:
  bool is_usable() const;
  std::optional<std::string> load(const std::string& name) const;
  void store(const std::string& name, std::string_view bytes) const;
  void drop_least_recently_used() const;

  fs::path folder_;
  std::uintmax_t capacity_;
};

}  // namespace bankshot::toolchain
