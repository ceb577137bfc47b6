#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "model/launch_record.hpp"
#include "toolchain/files.hpp"

// Runs bin/bankshot as a user would. Its compile cache is in the build folder, so a program with the same path and
// flags is compiled once for all tests.
namespace bankshot::end_to_end {

using Words = std::vector<std::string>;

struct Setting {
  std::string input{};
  std::map<std::string, std::string> environment{};
};

struct Outcome {
  int status = 0;
  std::string output{};  // stdout
  std::string errors{};  // stderr: the report

  // From --json, for `run`.
  std::string json_text{};
  std::vector<LaunchRecord> launches{};  // with their findings
  std::vector<Finding> findings{};       // all of them, with a launch or without

  std::vector<Finding> findings_of(FindingKind kind) const;
  nlohmann::json json() const;  // the caller includes <nlohmann/json.hpp>
};

// Any program, by its path.
Outcome execute(const Words& command, const Setting& setting = {});
// `bankshot WORDS...`
Outcome invoke(const Words& words, const Setting& setting = {});
// `bankshot run --json ... WORDS...`
Outcome run(const Words& words, const Setting& setting = {});

std::string bankshot_program();
// "tests/truth/programs/transpose.cu", made absolute.
std::string source_path(const std::string& relative);

// A folder for the files that a test writes.
class Scratch : public toolchain::TemporaryFolder {
 public:
  // Returns the file's path.
  std::string write(const std::string& name, std::string_view text) const;
  std::string read(const std::string& name) const;
};

}  // namespace bankshot::end_to_end
