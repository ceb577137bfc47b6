#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "model/source_location.hpp"
#include "ptx/syntax.hpp"

namespace bankshot::isa {

// From the positions of a PTX unit to places that its user knows.
class SourceMap {
 public:
  SourceMap(const ptx::Unit& unit, std::span<const std::string> library_roots);

  // The innermost frame of the inlined calls that is in the user's own files.
  std::optional<SourceLocation> user_place(const ptx::Body& body, int position) const;
  SourceLocation innermost_place(const ptx::Body& body, int position) const;

 private:
  struct File {
    std::string path;
    bool library;
  };

  std::map<int, File> files_;
};

}  // namespace bankshot::isa
