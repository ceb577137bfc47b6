#include "model/array_view.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <utility>

#include "model/text.hpp"

namespace bankshot {
namespace {

constexpr std::size_t most_runs = 8;
constexpr std::size_t most_boxes = 4;

// A list of indices for each dimension, which stands for all their combinations.
using Box = std::vector<Subscripts>;

struct Run {
  std::int64_t first;
  std::int64_t last;

  std::string text() const { return first == last ? std::to_string(first) : format("{}..{}", first, last); }
};

std::vector<Run> runs_in(std::span<const std::int64_t> indices) {
  std::vector<Run> runs;
  for (std::size_t start = 0, end = 0; start < indices.size(); start = end) {
    const auto end_of_steps = [&](std::int64_t step) {
      std::size_t next = start + 1;
      while (next < indices.size() && indices[next] == indices[next - 1] + step) ++next;
      return next;
    };
    // Pairs that are swapped are easier to see one by one.
    const std::size_t falling = end_of_steps(-1);
    end = falling - start > 2 ? falling : end_of_steps(1);
    runs.push_back({indices[start], indices[end - 1]});
  }
  return runs;
}

bool is_progression(const std::vector<Run>& runs) {
  const std::int64_t step = runs[1].first - runs[0].first;
  return std::ranges::adjacent_find(runs, [step](const Run& run, const Run& next) {
           return next.first - run.first != step || next.last - run.last != step;
         }) == runs.end();
}

// `elements` are sorted and distinct, and agree in the dimensions before this one.
std::vector<Box> boxes_of(std::span<const Subscripts> elements, std::size_t dimension) {
  if (dimension == elements.front().size()) return {Box{}};
  std::map<std::vector<Box>, Subscripts> by_rest;
  while (!elements.empty()) {
    const std::int64_t index = elements.front()[dimension];
    const auto end = std::ranges::find_if(elements, [&](const Subscripts& any) { return any[dimension] != index; });
    by_rest[boxes_of({elements.begin(), end}, dimension + 1)].push_back(index);
    elements = {end, elements.end()};
  }
  std::vector<Box> boxes;
  for (const auto& [rest, indices] : by_rest) {
    for (const Box& inner : rest) {
      Box& box = boxes.emplace_back(1, indices);
      box.insert(box.end(), inner.begin(), inner.end());
    }
  }
  std::ranges::sort(boxes);
  return boxes;
}

// The one dimension in which two elements differ, if there is just one.
std::optional<std::size_t> only_difference(const Subscripts& one, const Subscripts& other) {
  const auto [own, others] = std::ranges::mismatch(one, other);
  if (own == one.end() || !std::equal(own + 1, one.end(), others + 1)) return std::nullopt;
  return own - one.begin();
}

// Each stretch in which only one subscript changes is a box.
std::vector<Box> stretches_of(const std::vector<Subscripts>& elements) {
  std::vector<Box> boxes;
  for (std::size_t next = 0; next < elements.size();) {
    Box& box = boxes.emplace_back();
    for (const std::int64_t index : elements[next]) box.push_back({index});
    const auto along = ++next < elements.size() ? only_difference(elements[next - 1], elements[next]) : std::nullopt;
    for (; along && next < elements.size() && only_difference(elements[next - 1], elements[next]) == along; ++next)
      box[*along].push_back(elements[next][*along]);
  }
  return boxes;
}

std::string text_of(const std::string& name, const std::vector<Box>& boxes, std::size_t elements) {
  std::string text;
  for (const Box& box : std::span(boxes).first(std::min(boxes.size(), most_boxes))) {
    text += (text.empty() ? "" : ", ") + name;
    for (const Subscripts& indices : box) text += format("[{}]", index_list(indices));
  }
  return boxes.size() <= most_boxes ? text : format("{}, ... ({} in all)", text, with_commas(elements));
}

}  // namespace

std::string index_list(std::span<const std::int64_t> indices) {
  const std::vector<Run> runs = runs_in(indices);
  if (runs.size() > 2 && is_progression(runs) && runs[0].first == runs[1].first)
    return format("{}, {} times over", runs[0].text(), runs.size());
  if (runs.size() > 3 && is_progression(runs))
    return format("{}, {}, ..., {}", runs[0].text(), runs[1].text(), runs.back().text());
  std::string text;
  for (const Run& run : std::span(runs).first(std::min(runs.size(), most_runs)))
    text += (text.empty() ? "" : ", ") + run.text();
  return runs.size() <= most_runs ? text : format("{} and {} more runs", text, runs.size() - most_runs);
}

void ArrayView::set_rows(const Subscripts& inner) {
  extents = inner;
  strides.assign(1, 1);
  for (std::size_t axis = inner.size(); axis-- > 0;) strides.insert(strides.begin(), strides.front() * inner[axis]);
  extents.insert(extents.begin(), (elements() + strides.front() - 1) / strides.front());
}

Subscripts ArrayView::subscripts_of(std::uint64_t address) const {
  auto rest = static_cast<std::int64_t>((address - begin) / element_bytes());
  if (extents.empty()) return {rest};
  Subscripts subscripts(extents.size());
  for (std::int64_t above = INT64_MAX; rest != 0;) {
    std::optional<std::size_t> widest;
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
      if (extents[axis] > 1 && strides[axis] > 0 && strides[axis] < above &&
          (!widest || strides[axis] > strides[*widest]))
        widest = axis;
    if (!widest) break;
    above = strides[*widest];
    subscripts[*widest] = rest / above;
    rest %= above;
  }
  return subscripts;
}

std::optional<std::uint64_t> ArrayView::address_of(const Subscripts& subscripts) const {
  std::int64_t index = subscripts.size() == 1 && extents.size() != 1 ? subscripts.front() : -1;
  if (subscripts.size() == extents.size()) {
    if (!std::ranges::equal(subscripts, extents, std::less())) return std::nullopt;
    index = std::inner_product(subscripts.begin(), subscripts.end(), strides.begin(), std::int64_t{0});
  }
  if (index < 0 || index >= elements()) return std::nullopt;
  return begin + index * element_bytes();
}

std::string ArrayView::declaration() const {
  std::string text = format("{} {}", name_of(type), name);
  for (const std::int64_t extent : extents.empty() ? Subscripts{elements()} : extents) text += format("[{}]", extent);
  return text;
}

std::string ArrayView::element(std::uint64_t address) const { return sequence_of({&address, 1}); }

std::string ArrayView::set_of(std::span<const Region> ranges) const {
  std::vector<Subscripts> all;
  for (const Region& range : ranges) {
    const std::uint64_t first = std::max(range.begin, begin), end = std::min(range.begin + range.bytes, begin + bytes);
    for (std::uint64_t at = first - (first - begin) % element_bytes(); first < end && at < end; at += element_bytes())
      all.push_back(subscripts_of(at));
  }
  if (!std::ranges::is_sorted(all)) std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all.empty() ? "" : text_of(name, boxes_of(all, 0), all.size());
}

std::string ArrayView::sequence_of(std::span<const std::uint64_t> addresses) const {
  std::vector<Subscripts> all;
  all.reserve(addresses.size());
  for (const std::uint64_t address : addresses) all.push_back(subscripts_of(address));
  if (std::ranges::adjacent_find(all, std::greater_equal()) == all.end())
    if (const std::vector<Box> boxes = boxes_of(all, 0); boxes.size() == 1) return text_of(name, boxes, all.size());
  return text_of(name, stretches_of(all), all.size());
}

void ByteSet::add(Region range) {
  if (!ranges_.empty() && range.begin - ranges_.back().begin <= ranges_.back().bytes) {
    Region& last = ranges_.back();
    last.bytes = std::max(last.bytes, range.begin + range.bytes - last.begin);
    return;
  }
  ranges_.push_back(range);
  is_tidy_ = false;
  constexpr std::size_t least_untidy = 4096;
  if (ranges_.size() > 2 * tidy_ + least_untidy) ranges();
}

const std::vector<Region>& ByteSet::ranges() {
  if (std::exchange(is_tidy_, true)) return ranges_;
  std::ranges::sort(ranges_, {}, &Region::begin);
  tidy_ = 1;
  for (const Region range : ranges_) {
    Region& last = ranges_[tidy_ - 1];
    if (range.begin - last.begin <= last.bytes)
      last.bytes = std::max(last.bytes, range.begin + range.bytes - last.begin);
    else
      ranges_[tidy_++] = range;
  }
  ranges_.resize(tidy_);
  return ranges_;
}

bool ByteSet::overlaps(Region range) {
  const auto after = std::ranges::lower_bound(ranges(), range.begin + range.bytes, {}, &Region::begin);
  return after != ranges_.begin() && std::prev(after)->begin + std::prev(after)->bytes > range.begin;
}

}  // namespace bankshot
