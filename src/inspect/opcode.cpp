#include "inspect/opcode.hpp"

#include <algorithm>

#include "ptx/type.hpp"

namespace bankshot::inspect {

Opcode::Opcode(std::string_view text) {
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find('.', start), text.size());
    const std::string_view word = words_.emplace_back(text.substr(start, end - start));
    if (const auto type = ptx::type_named(word)) types_.push_back({elements_named(word), ptx::bytes_of(*type)});
  }
}

bool Opcode::has(std::string_view modifier) const { return std::ranges::find(words_, modifier) != words_.end(); }

}  // namespace bankshot::inspect
