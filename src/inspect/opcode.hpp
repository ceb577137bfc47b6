#pragma once

#include <string_view>
#include <vector>

#include "model/element_type.hpp"

namespace bankshot::inspect {

// The parts of an opcode such as "cvt.rn.f16x2.f32".
class Opcode {
 public:
  struct Type {
    Elements elements{};
    int bytes = 4;
  };

  // The text must outlive it.
  explicit Opcode(std::string_view text);

  std::string_view name() const { return words_.front(); }
  bool has(std::string_view modifier) const;
  const std::vector<std::string_view>& words() const { return words_; }
  const std::vector<Type>& types() const { return types_; }
  Type result() const { return types_.empty() ? Type{} : types_.front(); }
  Type input() const { return types_.empty() ? Type{} : types_.back(); }

 private:
  std::vector<std::string_view> words_;
  std::vector<Type> types_;
};

}  // namespace bankshot::inspect
