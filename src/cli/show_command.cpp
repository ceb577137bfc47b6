#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <iostream>

#include "cli/inquiry.hpp"
#include "cli/matrix_output.hpp"
#include "cli/tile_matrix.hpp"
#include "model/text.hpp"
#include "toolchain/words.hpp"

namespace bankshot::cli {
namespace {

using inquiry::Matrix;
using Ink = report::Terminal::Ink;

constexpr std::uint64_t largest_index = 0x7fff'ffff;

Dim3 parse_block(const std::string& word) {
  const std::vector<std::string> parts = toolchain::split_at(word, ",");
  const bool has_gap = !word.empty() && std::ranges::count(word, ',') + 1 != std::ssize(parts);
  if (parts.size() > 3 || has_gap) throw Error(format("--block takes X, X,Y or X,Y,Z, not `{}`", word));
  const auto part = [&](std::size_t index) {
    return static_cast<std::uint32_t>(
        std::min(largest_index, index < parts.size() ? parse_number(parts[index], "--block").value_or(0) : 0));
  };
  return {part(0), part(1), part(2)};
}

std::optional<Window> parse_window(const std::string& word, std::string_view option) {
  if (word.empty()) return std::nullopt;
  const std::size_t dots = word.find("..");
  const std::uint64_t first = parse_number(word.substr(0, dots), option).value_or(0);
  const std::uint64_t last =
      dots == std::string::npos ? first : parse_number(word.substr(dots + 2), option).value_or(largest_index);
  if (last < first) throw Error(format("{} takes a range such as 16..31, not `{}`", option, word));
  return Window{static_cast<int>(std::min(first, largest_index)), static_cast<int>(std::min(last, largest_index))};
}

void check_npy_destination(const fs::path& path) {
  std::error_code absent;
  std::string head(6, '\0');
  if (fs::is_regular_file(path, absent) && !fs::is_empty(path) &&
      (std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)), head != "\x93NUMPY"))
    throw Error(format("will not write over {}, which is not a .npy file", path.string()));
  toolchain::check_writable(path);
}

class ShowCommand : public Command {
 public:
  Usage usage() override {
    return {
        .name = "show",
        .summary = "Print the shared tiles or the tensor-core fragments of one line as matrices",
        .examples =
            "bankshot show gemm.cu:69 --block 1,0 --turn 2\n"
            "bankshot show attention.cu:88 --warp 3 --only B --npy b.npy\n"
            "bankshot show matmul.py:31 python matmul.py",
        .options = {{"PLACE", "", "FILE:LINE; then any other sources of the program, or the program itself", &words_},
                    {"--launch", "N", "In this launch (default: the first that runs the line)", &launch_},
                    {"--block", "X,Y,Z", "In this block (default: 0)", &block_},
                    {"--warp", "N", "As this warp of the block has it (default: the lowest that runs the line)",
                     &warp_},
                    {"--turn", "N",
                     "From 0: of fragments, the warp's Nth product there; of a tile, the Nth stretch between barriers",
                     &turn_},
                    {"--only", "NAME", "Only this tile, or the fragment A, B, C or D", &only_},
                    {"--rows", "A..B", "Print these rows (default: the first 16)", &rows_},
                    {"--columns", "A..B", "Print these columns (default: as many as fit)", &columns_},
                    {"--raw", "", "Leave a tile swizzled, as it lies in memory", &raw_},
                    {"--as", "DECLARATION", "The type or shape of a tile or an array, such as 'half tile[][64]'",
                     &declarations_},
                    {"--npy", "FILE", "Save the values; of several matrices, each to FILE with its name added", &npy_}},
        .program = &program_,
        .runs_commands = true,
        .has_subject = true};
  }

  int run() override {
    place_ = parse_place(words_.front());
    const std::optional<Window> rows = parse_window(rows_, "--rows"), columns = parse_window(columns_, "--columns");
    question_ = {.topic = inquiry::Topic::matrices,
                 .launch = parse_number(launch_, "--launch"),
                 .declared = parse_declarations(declarations_),
                 .line = as_compiled(place_),
                 .block = parse_block(block_),
                 .warp = parse_number(warp_, "--warp"),
                 .turn = turn_};
    if (!npy_.empty()) check_npy_destination(npy_);
    choose_program(program_, {words_.begin() + 1, words_.end()}, place_.file);

    Inquirer inquirer(program_);
    Reply reply = find_launch(inquirer);
    const inquiry::Answer& answer = reply.answer;
    const bool names_fragment = only_.size() == 1 && only_ >= "A" && only_ <= "D";
    const bool shows_fragments =
        !answer.products.warps.empty() && (only_.empty() || names_fragment || answer.tiles.warps.empty());
    const inquiry::Visits& visits = shows_fragments ? answer.products : answer.tiles;
    check_visits(visits, reply);
    std::vector<Matrix> matrices =
        shows_fragments ? answer.fragments
                        : tiles_in(answer, inquirer.shared_names(reply, question_.declared), question_.declared, raw_);
    select(matrices);

    std::string text = heading_of(reply, visits, shows_fragments);
    const auto has_windows = [&](const Matrix& matrix) {
      return rows.value_or(Window{}).first < matrix.rows && columns.value_or(Window{}).first < matrix.columns;
    };
    for (const Matrix& matrix : matrices)
      if (has_windows(matrix) || std::ranges::none_of(matrices, has_windows))
        text += '\n' + matrix_text(matrix, answer.arrays, rows, columns, terminal_);
    if (!inquirer.sampling().empty()) text += format("\nInputs may be missing, since {}.\n", inquirer.sampling());
    if (!toolchain::is_standard_output(npy_)) std::cout << text;
    if (!npy_.empty()) save(matrices);
    return 0;
  }

 private:
  // The first in which the block runs the line. Throws Error with the lines that there are.
  Reply find_launch(Inquirer& inquirer) const {
    std::optional<Reply> found;
    std::vector<SourceLocation> lines;
    std::string small_grid, of_launch;
    std::optional<Finding> fault;
    inquirer.ask(question_, [&](Reply&& reply) {
      const Dim3 grid = reply.launch.grid, block = question_.block;
      if (question_.launch) of_launch = " of " + reply.title();
      const auto is_the_line = [&](const SourceLocation& any) {
        return any.line == question_.line.line && toolchain::is_same_file(any.file, place_.file);
      };
      if (block.x >= grid.x || block.y >= grid.y || block.z >= grid.z) {
        if (small_grid.empty() && std::ranges::any_of(reply.answer.lines, is_the_line))
          small_grid = format("there is no block {}: the grid of {} is {}", to_string(block), reply.title(),
                              report::short_extent(grid));
      }
      for (const SourceLocation& line : reply.answer.lines)
        if (!is_the_line(line) && std::ranges::count(lines, line) == 0) lines.push_back(line);
      for (const Finding& finding : reply.launch.findings)
        if (!fault && finding.severity == Severity::error) fault = finding;
      if (!found && !(reply.answer.products.warps.empty() && reply.answer.tiles.warps.empty()))
        found = std::move(reply);
    });
    if (found) return std::move(*found);
    if (!small_grid.empty()) throw Error(small_grid, place_);
    if (!inquirer.sampling().empty())
      throw Error(format("block {} did not show anything on this line, but {}", to_string(question_.block),
                         inquirer.sampling()),
                  place_);
    if (fault)
      throw Error(format("a launch failed before the line had anything to show: {}", fault->message), fault->source);
    throw Error(
        format("block {}{} touched no tile and multiplied no fragments on this line; {}", to_string(question_.block),
               of_launch, lines.empty() ? "nor does any line" : "these lines do: " + list_of(lines, place_.file)),
        place_);
  }

  void check_visits(const inquiry::Visits& visits, const Reply& reply) const {
    if (!reply.answer.problem.empty()) throw Error(reply.answer.problem, place_);
    if (visits.turns == 0)
      throw Error(format("warp {} did not run this line; these did: {}", visits.warp, index_list(visits.warps)),
                  place_);
    if (turn_ >= visits.turns)
      throw Error(format("there is no turn {}: warp {} has {} on this line, counted from 0", turn_, visits.warp,
                         counted(visits.turns, "turn")),
                  place_);
  }

  void select(std::vector<Matrix>& matrices) const {
    std::string names;
    for (const Matrix& matrix : matrices) names += format("{}{}", names.empty() ? "" : ", ", matrix.name);
    std::erase_if(matrices, [&](const Matrix& matrix) {
      return !only_.empty() && matrix.name != only_ && !matrix.name.starts_with(only_ + '[');
    });
    if (matrices.empty()) throw Error(format("this line has no `{}`; it has {}", only_, names), place_);
  }

  std::string heading_of(const Reply& reply, const inquiry::Visits& visits, bool of_fragments) const {
    report::Sources sources;
    const std::string_view when = of_fragments                  ? ""
                                  : reply.answer.shared->writes ? ", after the line has written"
                                                                : ", as the line reads";
    return format("{} {}\n{}\n", terminal_.paint(Ink::faint, format("{:5} |", place_.line)),
                  sources.line(place_.file, place_.line),
                  report::printable(format("{}, block {}, warp {}, turn {} of {}{}", reply.title(),
                                           to_string(question_.block), visits.warp, turn_,
                                           visits.turns == 1 ? "1" : format("0..{}", visits.turns - 1), when)));
  }

  void save(const std::vector<Matrix>& matrices) const {
    if (matrices.size() > 1 && (toolchain::is_stream(npy_) || toolchain::is_standard_output(npy_)))
      throw Error("there are several matrices to save: choose one with --only");
    for (const Matrix& matrix : matrices) {
      std::string suffix = matrix.name;
      std::erase(suffix, ']');
      std::ranges::replace_if(suffix, [](char c) { return c == '[' || c == '.' || c == '/'; }, '_');
      fs::path path = npy_;
      if (matrices.size() > 1)
        path.replace_filename(format("{}_{}{}", path.stem().string(), suffix, path.extension().string()));
      check_npy_destination(path);
      toolchain::write_file(path, npy_of(matrix));
      std::cerr << report::printable(format("saved `{}` to {}\n", matrix.name, path.string()));
    }
  }

  std::vector<std::string> words_;
  std::string launch_, block_, warp_, only_, rows_, columns_, npy_;
  std::uint64_t turn_ = 0;
  bool raw_ = false;
  std::vector<std::string> declarations_;
  runner::ProgramOptions program_;
  SourceLocation place_;
  inquiry::Question question_;
  report::Terminal terminal_ = report::Terminal::at(STDOUT_FILENO);
};

}  // namespace

std::unique_ptr<Command> make_show_command() { return std::make_unique<ShowCommand>(); }

}  // namespace bankshot::cli
