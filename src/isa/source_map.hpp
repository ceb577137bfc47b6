#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "model/stack.hpp"
#include "ptx/syntax.hpp"

namespace bankshot::isa {

// From the positions of a PTX unit to places and names that its user knows.
class SourceMap {
 public:
  SourceMap(const ptx::Unit& unit, std::span<const std::string> library_roots);

  bool is_users(const ptx::Position& position) const;
  // `function` is the name of the function that holds the code, for a position that was not inlined.
  Frame frame_at(const ptx::Position& position, std::string_view function);

 private:
  struct File {
    std::string path;
    bool library;
  };

  const std::string& function_named_at(std::string_view label);

  std::map<int, File> files_;
  std::map<std::string_view, std::string_view> strings_;  // the text after each label of .debug_str
  std::map<std::string_view, std::string> functions_;
};

}  // namespace bankshot::isa
