#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "model/source_location.hpp"

namespace bankshot {

// Bankshot cannot do its job: the input is malformed, past a limit or not supported. The message is for the user.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, SourceLocation place = {})
      : std::runtime_error(message), place_(std::move(place)) {}

  const SourceLocation& place() const { return place_; }

 private:
  SourceLocation place_;
};

}  // namespace bankshot
