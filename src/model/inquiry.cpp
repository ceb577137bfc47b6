#include "model/inquiry.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "model/packer.hpp"

namespace bankshot::inquiry {
namespace {

class Packer : public BasicPacker<Packer> {};

class Unpacker : public BasicUnpacker<Unpacker> {
 public:
  explicit Unpacker(std::string_view bytes) : BasicUnpacker(bytes) {}
};

std::string packed(const auto& record) {
  Packer packer;
  packer.put(record);
  return std::move(packer.bytes);
}

struct Arguments {
  std::mutex mutex;
  std::map<std::string, std::vector<ArrayView>> by_kernel;
};

Arguments& arguments() {
  static Arguments all;
  return all;
}

}  // namespace

std::string pack(const Question& question) { return packed(question); }
std::string pack(const Answer& answer) { return packed(answer); }
Question question_in(std::string_view bytes) { return Unpacker(bytes).take<Question>(); }
Answer answer_in(std::string_view bytes) { return Unpacker(bytes).take<Answer>(); }

void declare_argument(const std::string& kernel, ArrayView array) {
  const std::scoped_lock lock(arguments().mutex);
  std::vector<ArrayView>& known = arguments().by_kernel[kernel];
  if (is_by_position(array)) std::erase_if(known, [&](const ArrayView& any) { return any.begin == array.begin; });
  const auto same = std::ranges::find(known, array.name, &ArrayView::name);
  (same != known.end() ? *same : known.emplace_back()) = std::move(array);
}

std::vector<ArrayView> arguments_declared_for(const std::string& kernel) {
  const std::scoped_lock lock(arguments().mutex);
  return arguments().by_kernel[kernel];
}

}  // namespace bankshot::inquiry
