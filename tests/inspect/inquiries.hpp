#pragma once

#include <string>

#include "support/end_to_end.hpp"
#include "support/marked_lines.hpp"

namespace bankshot::inquiries {

using end_to_end::Outcome;
using end_to_end::Words;

inline const std::string program = "tests/inspect/programs/kernels.cu";

inline std::string path() { return end_to_end::source_path(program); }

// "kernels.cu:20", for the line whose comment is `mark`.
inline std::string place(const std::string& mark) {
  return path() + ':' + std::to_string(end_to_end::line_ending_with(program, "// " + mark));
}

// The command, on the kernel of that name.
inline Outcome ask(Words words, const std::string& kernel) {
  words.insert(words.end(), {path(), "--", kernel});
  return end_to_end::invoke(words);
}

// All that it printed, once it has succeeded.
inline std::string answer(const Words& words, const std::string& kernel) {
  const Outcome outcome = ask(words, kernel);
  return outcome.status == 0 ? outcome.output : "failed: " + outcome.errors;
}

// Its message, once it has refused.
inline std::string refusal(const Words& words, const std::string& kernel) {
  const Outcome outcome = ask(words, kernel);
  return outcome.status == 2 ? outcome.errors : "did not refuse";
}

}  // namespace bankshot::inquiries
