#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/command.hpp"
#include "cli/program_words.hpp"
#include "model/text.hpp"
#include "project/build.hpp"
#include "report/layout.hpp"
#include "runner/follower/variables.hpp"

namespace bankshot::cli {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view program_footer =
    "Any other flag goes to nvcc: -I, -D, -std=c++20, -rdc=true, --use_fast_math and so on. What follows -- goes to "
    "the\n"
    "program, whose host code runs natively: this is no sandbox.\n\n";

void add_option(CLI::App& app, const Option& option) {
  std::visit(
      [&]<typename T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
          app.add_flag(option.name, *target, option.help);
        } else {
          CLI::Option* added = app.add_option(option.name, *target, option.help);
          added->option_text(option.value_name.empty() ? " " : option.value_name);
          if (added->get_positional()) {
            added->required();
          } else if constexpr (std::is_same_v<T, Words>) {
            added->allow_extra_args(false);
          } else {
            added->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
          }
          if constexpr (std::is_arithmetic_v<T>) {
            added->check([](const std::string& value) { return value.starts_with('-') ? "must not be negative" : ""; });
          }
        }
      },
      option.target);
}

CLI::App& add_command(CLI::App& app, const Usage& usage) {
  CLI::App& command = *app.add_subcommand(usage.name, usage.summary);
  for (const Option& option : usage.options) add_option(command, option);
  if (usage.program != nullptr)
    for (const Option& option : program_options(*usage.program)) add_option(command, option);

  std::string footer = format("{}Examples:", usage.program != nullptr ? program_footer : "");
  std::istringstream examples(usage.examples);
  for (std::string example; std::getline(examples, example);) footer += "\n  " + example;
  command.footer(footer);
  return command;
}

OptionLookup options_of(const CLI::App& command) {
  return [&command](const std::string& name) -> std::optional<bool> {
    const CLI::Option* option = command.get_option_no_throw(name);
    if (option == nullptr) return std::nullopt;
    return option->get_expected_min() != 0;
  };
}

int dispatch(Words words) {
  CLI::App app("Bankshot runs CUDA programs on the CPU, counts what an H100 would count, and says what to change.",
               "bankshot");
  app.set_version_flag("--version", "bankshot " BANKSHOT_VERSION);
  app.footer(
      "Start with `bankshot run kernel.cu`. `bankshot COMMAND --help` has each command's options and examples.\n"
      "Exit status: 2 if Bankshot could not do its job, 1 for a bug or a --fail-on match, else the program's.");
  app.get_formatter()->column_width(24);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("Commands");
  app.require_subcommand(0, 1);

  const auto commands = all_commands();
  Command* chosen = nullptr;
  for (const auto& command : commands) {
    const Usage usage = command->usage();
    const CLI::App& parser = add_command(app, usage);
    if (words.empty() || words.front() != usage.name) continue;
    chosen = command.get();
    // All of a command is its own, whether or not -- comes first.
    const bool takes_command = !usage.options.empty() && usage.options.front().name == "COMMAND";
    if (takes_command && words.size() > 1 && !words[1].starts_with('-')) words.insert(words.begin() + 1, "--");
    if (usage.program == nullptr) continue;
    words = take_program_words({words.begin() + 1, words.end()}, options_of(parser), usage);
    words.insert(words.begin(), usage.name);
  }
  if (chosen == nullptr && !words.empty() && !words.front().starts_with('-')) {
    throw Error(fs::exists(words.front()) ? format("a command comes first, as in `bankshot run {}`", words.front())
                                          : format("there is no command `{}`; --help lists them", words.front()));
  }

  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Error(format("{}; see `bankshot {}--help`", error.what(), chosen != nullptr ? words.front() + ' ' : ""));
  }
  if (chosen != nullptr) {
    if (const Usage usage = chosen->usage();
        usage.program != nullptr && !usage.runs_commands && !usage.program->inputs.empty())
      adopt_project(*usage.program);
    return chosen->run();
  }
  std::cerr << app.help();
  return report::status_failure;
}

// The first errors are the ones that matter, and a template's can run to pages.
void show_diagnostics(const std::string& diagnostics) {
  constexpr int most_lines = 40;
  std::istringstream lines(report::printable(diagnostics));
  std::string line;
  for (int shown = 0; shown < most_lines && std::getline(lines, line); ++shown) std::cerr << line << '\n';
  if (std::getline(lines, line)) std::cerr << "...\n";
}

int fail(const std::string& message, const SourceLocation& place = {}) {
  const auto terminal = report::Terminal::at(STDERR_FILENO);
  std::cerr << format("{}: {} {}\n", report::short_place(place), terminal.paint(report::Terminal::Ink::red, "error:"),
                      report::printable(message));
  return report::status_failure;
}

}  // namespace
}  // namespace bankshot::cli

int main(int argc, char** argv) {
  using namespace bankshot::cli;
  namespace toolchain = bankshot::toolchain;
  try {
    if (argc > 2 && std::string_view(argv[1]) == bankshot::runner::wrapper_flag)
      return bankshot::project::run_as_tool({argv + 2, argv + argc});
    toolchain::handle_stop_requests();
    return dispatch({argv + 1, argv + argc});
  } catch (const toolchain::Interrupted& interruption) {
    toolchain::die_of(interruption.signal);
  } catch (const toolchain::CompileError& error) {
    show_diagnostics(error.diagnostics());
    return fail(error.what());
  } catch (const bankshot::Error& error) {
    return fail(error.what(), error.place());
  } catch (const std::exception& error) {
    return fail(error.what());
  }
}
