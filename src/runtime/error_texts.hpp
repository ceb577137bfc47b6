#pragma once

#include <span>

namespace bankshot::runtime {

struct ErrorText {
  int code;
  const char* name;
  const char* description;
};

// Both are written at build time, from the toolkit. The driver's have no descriptions: codes are shared between the
// two.
std::span<const ErrorText> runtime_error_texts();
std::span<const ErrorText> driver_error_texts();

// Null if there is none.
inline const ErrorText* find_text(std::span<const ErrorText> texts, int code) {
  for (const ErrorText& text : texts)
    if (text.code == code) return &text;
  return nullptr;
}

}  // namespace bankshot::runtime
