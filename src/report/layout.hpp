#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/dim3.hpp"
#include "model/source_location.hpp"

// Arranging text for a terminal.
namespace bankshot::report {

struct Terminal {
  bool colour = false;
  std::size_t columns = 120;

  // Colour only if the descriptor is a terminal, NO_COLOR is unset and TERM is not dumb.
  static Terminal at(int descriptor);

  enum class Ink : std::uint8_t { bold, faint, red, yellow, green };
  std::string paint(Ink ink, std::string_view text) const;

  // `text` after `label`, broken at spaces, with later lines indented as far as the label is wide. Ends in a newline.
  std::string paragraph(std::string_view label, std::string_view text, Ink label_ink = Ink::bold) const;
  // The first row is the heading. The first `left_aligned` columns are text and the rest numbers.
  std::string table(const std::vector<std::vector<std::string>>& rows, std::size_t left_aligned) const;
};

// UTF-8 with no control or bidirectional characters but tab and newline: a user's text cannot drive the terminal.
std::string printable(const std::string& text);

// A path below the working directory is shown relative to it.
std::string short_path(const std::string& path);
std::string short_place(const SourceLocation& place);  // "transpose.cu:20", or "bankshot" for nowhere
// A long name loses its namespaces, and then its template arguments.
std::string short_name(const std::string& kernel);
std::string short_extent(Dim3 extent);  // "32x8"
std::string launch_count(std::uint64_t count);

}  // namespace bankshot::report
