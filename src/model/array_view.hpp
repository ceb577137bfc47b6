#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/element_type.hpp"
#include "model/events.hpp"

namespace bankshot {

using Subscripts = std::vector<std::int64_t>;

// Bytes of memory as their user thinks of them: an array with a name, a type and a shape.
struct ArrayView {
  std::string name{};
  std::uint64_t begin = 0;
  std::uint64_t bytes = 0;
  ElementType type = ElementType::unknown;
  Subscripts extents{};  // outermost first; none for a flat array
  Subscripts strides{};  // in elements
  bool guessed = false;  // the shape comes from the addresses that a kernel used

  bool holds(std::uint64_t address) const { return address - begin < bytes; }
  std::uint64_t element_bytes() const { return bytes_of(type); }
  std::int64_t elements() const { return static_cast<std::int64_t>(bytes / element_bytes()); }
  // Row-major, with these extents after the outermost, which is as long as the bytes allow.
  void set_rows(const Subscripts& inner);

  Subscripts subscripts_of(std::uint64_t address) const;
  // One subscript counts elements from the start, whatever the shape. Nothing if there is no such element.
  std::optional<std::uint64_t> address_of(const Subscripts& subscripts) const;

  std::string declaration() const;                   // "float c[64][64]"
  std::string element(std::uint64_t address) const;  // "c[3][5]"
  // The elements that some bytes lie in, folded: "a[3][0..63]".
  std::string set_of(std::span<const Region> ranges) const;
  // Elements in their order: "b[5][8..15, 0..7]".
  std::string sequence_of(std::span<const std::uint64_t> addresses) const;
};

// "0..63", "0, 8, ..., 56", "8..15, 0..7"; a long and irregular list is cut short.
std::string index_list(std::span<const std::int64_t> indices);

// Bytes that are added in any order, and kept as few ranges.
class ByteSet {
 public:
  void add(Region range);
  bool empty() const { return ranges_.empty(); }
  // Rising, and apart from one another.
  const std::vector<Region>& ranges();
  bool overlaps(Region range);

 private:
  std::vector<Region> ranges_;
  std::size_t tidy_ = 0;  // how many there were when they were last in order
  bool is_tidy_ = true;
};

}  // namespace bankshot
