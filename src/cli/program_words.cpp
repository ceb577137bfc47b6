#include "cli/program_words.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "toolchain/compiler.hpp"

namespace bankshot::cli {
namespace {

using toolchain::Words;

bool is_built_program(const std::string& word) {
  return !toolchain::is_source(word) && !toolchain::is_object(word) && access(word.c_str(), X_OK) == 0 &&
         !fs::is_directory(word);
}

}  // namespace

Words take_program_words(Words words, const OptionLookup& own_option, const Usage& usage) {
  runner::ProgramOptions& program = *usage.program;
  const bool runs_commands = usage.runs_commands;
  bool awaits_subject = usage.has_subject;
  Words own;
  Words files;
  for (auto word = words.begin(); word != words.end();) {
    const bool is_flag = word->size() > 1 && word->starts_with('-');
    const bool follows_program = runs_commands && !files.empty() && is_built_program(files.front());
    const bool follows_command = runs_commands && !files.empty() && runner::is_command(files.front());
    if (*word == "--" && files.empty() && runs_commands && !usage.has_subject && word + 1 != words.end() &&
        runner::is_command(word[1])) {
      ++word;
      continue;
    }
    const std::string name = word->substr(0, word->find('='));
    const std::optional<bool> own_takes_value = is_flag ? own_option(name) : std::nullopt;
    if (*word == "--" || follows_command || (follows_program && !own_takes_value)) {
      program.arguments.assign(*word == "--" ? word + 1 : word, words.end());
      break;
    }

    const bool takes_next =
        own_takes_value ? *own_takes_value && name == *word : toolchain::nvcc_flag_takes_next_word(*word);
    const auto end = std::min(word + (takes_next ? 2 : 1), words.end());
    const Words option(word, end);
    if (const Words read = own_takes_value ? option : toolchain::with_options_files_read(option); read != option) {
      word = words.insert(words.erase(word, end), read.begin(), read.end());
      continue;
    }
    toolchain::extend(is_flag && !own_takes_value ? program.nvcc_flags : own, option);
    if (!is_flag && !std::exchange(awaits_subject, false)) files.push_back(*word);
    word = end;
  }
  return own;
}

}  // namespace bankshot::cli
