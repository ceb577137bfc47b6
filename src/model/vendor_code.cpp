#include "model/vendor_code.hpp"

#include <algorithm>
#include <string_view>

namespace bankshot {
namespace {

bool is_under(const Frame& frame, std::string_view part) {
  return frame.library && frame.source.file.find(part) != std::string::npos;
}

}  // namespace

bool is_in_cub_kernel(const Stack& stack) {
  return !stack.empty() && (is_under(stack.back(), "/cub/") || is_under(stack.back(), "/thrust/")) &&
         std::ranges::all_of(stack, &Frame::library);
}

bool is_in_group_collective(const Stack& stack) {
  return !stack.empty() && is_under(stack.front(), "/cooperative_groups") && !is_under(stack.front(), "async.h");
}

bool is_in_memcpy_async(const Stack& stack) {
  return std::ranges::any_of(stack, [](const Frame& frame) {
    return is_under(frame, "/cuda/") && frame.function.find("memcpy_async") != std::string::npos;
  });
}

}  // namespace bankshot
