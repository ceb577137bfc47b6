#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "model/inquiry.hpp"
#include "model/launch_record.hpp"
#include "repair/input_replay.hpp"
#include "repair/shared_names.hpp"

// What `trace`, `show` and `explain` have in common. What is malformed throws Error.
namespace bankshot::cli {

// "transpose.cu:20"
SourceLocation parse_place(const std::string& word);
// With its whole path. nvcc puts an `asm` statement on the last of its lines.
SourceLocation as_compiled(const SourceLocation& place);
// Of an option. Nothing if the word is empty.
std::optional<std::uint64_t> parse_number(const std::string& word, std::string_view option);
// "c[3][5]" or "c[3,5]", as a name and its `extents`. A subscript that is left out is -1.
ArrayView parse_element(const std::string& word);
// "half a[64][64]", "a[][64]" or "half a"
std::vector<ArrayView> parse_declarations(const std::vector<std::string>& words);

// Takes the program from `words`, and from `file` if that is a whole one. A script is run by the `python` on PATH.
void choose_program(runner::ProgramOptions& program, std::vector<std::string> words, const std::string& file = {});

// "12, 14 and tiles.cuh:30", with those of `file` first and by their numbers alone.
std::string list_of(std::span<const SourceLocation> lines, const std::string& file);

struct Reply {
  LaunchRecord launch;
  inquiry::Answer answer;

  std::string title() const;  // "launch 0 of `gemm`"
};

// Runs a program once for each question, always on the same input, and without its output.
class Inquirer {
 public:
  explicit Inquirer(runner::ProgramOptions options);

  // Throws Error if no launch answers.
  void ask(const inquiry::Question& question, const std::function<void(Reply&&)>& take);
  // It refers to the reply, whose findings get the names too.
  // Throws Error if one of `declared` is neither a tile nor an array of the launch.
  repair::SharedNames shared_names(Reply& reply, std::span<const ArrayView> declared);

  const std::string& program_name() const { return name_; }
  // Says that --sample left blocks out, if it has.
  const std::string& sampling() const { return sampling_; }

 private:
  runner::ProgramOptions options_;
  std::string name_;
  std::string sampling_;
  std::optional<runner::Program> program_;
  repair::InputReplay input_;
};

}  // namespace bankshot::cli
