#include "runner/preloads.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "model/error.hpp"
#include "model/text.hpp"
#include "runner/follower/variables.hpp"
#include "toolchain/process.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::runner {
namespace {

// Programs that open one themselves often give no version.
constexpr std::array replaced_libraries{"libcuda.so",      "libcuda.so.1",      "libcudart.so",      "libcudart.so.12",
                                        "libcudart.so.13", "libcublas.so",      "libcublas.so.12",   "libcublas.so.13",
                                        "libcublasLt.so",  "libcublasLt.so.12", "libcublasLt.so.13", "libcurand.so",
                                        "libcurand.so.10"};

fs::path required(fs::path library) {
  if (library.empty()) throw Error("a library is missing from lib/, beside bin/bankshot: reinstall Bankshot");
  return library;
}

}  // namespace

Preloads::Preloads() : loaders_name_(folder_.path()) {
  // The loader splits its lists at these, or expands them.
  if (folder_.path().string().find_first_of(" :;$\n") != std::string::npos) {
    descriptor_ = open(folder_.path().c_str(), O_PATH | O_CLOEXEC);
    loaders_name_ = format("/proc/{}/fd/{}", getpid(), descriptor_);
  }
  add(required(toolchain::find_follower()));
}

Preloads::~Preloads() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Preloads::add(const fs::path& library) {
  fs::create_symlink(library, folder_ / library.filename());
  preloads_ += format("{}{}", preloads_.empty() ? "" : ":", (loaders_name_ / library.filename()).string());
}

void Preloads::substitute(const std::string& soname, const fs::path& library) {
  fs::create_symlink(library, folder_ / soname);
  has_substitutes_ = true;
}

Environment Preloads::environment(Environment variables) const {
  variables["LD_PRELOAD"] = preloads_;
  if (has_substitutes_) {
    variables["LD_LIBRARY_PATH"] = loaders_name_;
    // Any Python imports the start-up hook from there. Only we know where our own ptxas is.
    variables["PYTHONPATH"] = required_stand_in().parent_path() / "startup";
    if (const fs::path ptxas = toolchain::find_ptxas(); !ptxas.empty()) variables["BANKSHOT_PTXAS"] = ptxas;
  }
  std::string inheritance;
  for (auto& [name, value] : variables) {
    inheritance += format("{}={}\n", name, value);
    const auto users = toolchain::environment_variable(name.c_str());
    if (users && is_search_list(name)) value += ':' + *users;
  }
  variables[inheritance_variable] = inheritance;
  return variables;
}

fs::path required_stand_in() { return required(toolchain::find_stand_in()); }

void add_stand_in(Preloads& preloads) {
  const fs::path stand_in = required_stand_in();
  preloads.add(stand_in);
  for (const char* soname : replaced_libraries) preloads.substitute(soname, stand_in);
}

}  // namespace bankshot::runner
