#pragma once

#include <map>
#include <string>

#include "toolchain/files.hpp"

namespace bankshot::runner {

using Environment = std::map<std::string, std::string>;

// Libraries for the loader to put into a process, and into all that descend from it whatever environment they are
// given. They lie in a folder that lasts as long as this object.
class Preloads {
 public:
  Preloads();
  Preloads(const Preloads&) = delete;
  Preloads& operator=(const Preloads&) = delete;
  ~Preloads();

  void add(const fs::path& library);
  // A process that asks for `soname` gets `library`.
  void substitute(const std::string& soname, const fs::path& library);

  // What to start the process with. Its descendants inherit `variables` too.
  Environment environment(Environment variables = {}) const;

 private:
  toolchain::TemporaryFolder folder_;
  int descriptor_ = -1;
  fs::path loaders_name_;  // of the folder
  std::string preloads_;
  bool has_substitutes_ = false;
};

// Throws Error if the installation lacks it.
fs::path required_stand_in();

// Puts the stand-in in the place of NVIDIA's libraries, so that a program starts with no driver or toolkit.
void add_stand_in(Preloads& preloads);

}  // namespace bankshot::runner
