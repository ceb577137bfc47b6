#include "binary/ptx_outline.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "binary/lines.hpp"

namespace bankshot::binary {
namespace {

// Empty for a line that only one of the two texts may have.
std::string_view statement_in(std::string_view line) {
  line = trimmed(line.substr(0, line.find("//")));
  std::string_view rest = line;
  const std::string_view word = take_word(rest);
  return word == ".loc" || word == ".file" ? std::string_view() : line;
}

bool differ_only_in_blanks(std::string_view one, std::string_view other) {
  const auto visible = std::views::filter([](char letter) { return letter != ' ' && letter != '\t'; });
  return one == other || std::ranges::equal(one | visible, other | visible);
}

}  // namespace

PtxOutline::PtxOutline(std::string_view cubin_text, std::string_view ptx) {
  std::vector<std::string_view> statements(1);
  while (!cubin_text.empty()) statements.push_back(statement_in(take_until(cubin_text, '\0')));
  align(statements, ptx);
  find_blocks_and_loops(statements);
}

int PtxOutline::translate(int ptx_line) const {
  return static_cast<std::size_t>(ptx_line) < translations_.size() ? translations_[ptx_line] : 0;
}

const PtxOutline::Line& PtxOutline::line(int number) const {
  return lines_[static_cast<std::size_t>(number) < lines_.size() ? number : 0];
}

void PtxOutline::align(const std::vector<std::string_view>& statements, std::string_view ptx) {
  translations_.push_back(0);
  std::size_t next = 1;
  while (!ptx.empty()) {
    const std::string_view statement = statement_in(take_until(ptx, '\n'));
    while (next < statements.size() && statements[next].empty()) ++next;
    const bool agrees = next < statements.size() && differ_only_in_blanks(statement, statements[next]);
    translations_.push_back(agrees ? static_cast<int>(next++) : 0);
    agreeing_lines_ += agrees ? 1 : 0;
  }
}

void PtxOutline::find_blocks_and_loops(const std::vector<std::string_view>& statements) {
  struct Jump {
    int line;
    std::string_view target;  // empty for one out of the function
  };
  std::unordered_map<std::string_view, int> labels;
  std::vector<Jump> jumps;
  lines_.resize(statements.size());

  const auto close_loop = [&](int first, int last, bool conditional) {
    const auto inside = std::ranges::lower_bound(jumps, first, {}, &Jump::line);
    Loop loop{.first = first, .last = last, .single_exit = conditional};
    for (const Jump& jump : std::ranges::subrange(inside, jumps.end())) {
      const auto target = labels.find(jump.target);
      loop.single_exit &= target != labels.end() && target->second > jump.line;
    }
    for (int number = first; number <= last; ++number) {
      if (lines_[number].loop < 0) {
        lines_[number].loop = static_cast<int>(loops_.size());
      } else {
        loop.innermost = false;
        number = std::max(number, loops_[lines_[number].loop].last);
      }
    }
    loops_.push_back(loop);
  };

  int block = 1;
  for (int number = 1; number < std::ssize(statements); ++number) {
    std::string_view rest = statements[number];
    if (rest.find(".entry") != std::string_view::npos || rest.find(".func") != std::string_view::npos) labels.clear();
    if (rest.ends_with(':')) {
      labels[take_until(rest, ':')] = number;
      ++block;
    }
    const bool conditional = rest.starts_with('@');
    if (conditional) take_word(rest);
    const std::string_view opcode = take_word(rest), name = opcode.substr(0, opcode.find('.'));
    lines_[number] = {.block = block, .is_branch = name == "bra"};
    if (name != "bra" && name != "brx" && name != "ret" && name != "exit" && name != "trap") continue;

    const std::string_view target = name == "bra" ? take_word(rest) : "";
    if (const auto label = labels.find(target); label != labels.end()) close_loop(label->second, number, conditional);
    jumps.push_back({number, target});
    ++block;
  }
}

}  // namespace bankshot::binary
