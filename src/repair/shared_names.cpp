#include "repair/shared_names.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>

#include "model/facts/faults.hpp"
#include "model/facts/misuse.hpp"
#include "model/facts/races.hpp"
#include "model/facts/tiles.hpp"
#include "model/facts/values.hpp"
#include "model/inquiry.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "repair/project.hpp"
#include "report/wording/tiles.hpp"
#include "report/wording/wording.hpp"
#include "source/carving.hpp"
#include "source/slices.hpp"

namespace bankshot::repair {
namespace {

constexpr std::int64_t most_stages = 32;
constexpr std::size_t most_accesses = 64;
constexpr std::uint64_t least_row_bytes = 32;

// Of CUDA C++ in a Python string, only that string, on the lines that it has.
std::string code_around(const SourceLocation& place) {
  std::string text = toolchain::read_file(place.file).value_or("");
  if (!place.file.ends_with(".py")) return text;
  std::size_t at = 0;
  for (int line = 1; line < place.line && at != std::string::npos; ++line) at = text.find('\n', at + 1);
  const auto or_none = [](std::size_t position) { return position == std::string::npos ? 0 : position + 3; };
  const std::size_t begin = std::max(or_none(text.rfind("\"\"\"", at)), or_none(text.rfind("'''", at)));
  if (begin == 0) return "";
  const std::size_t end = text.find(text.substr(begin - 3, 3), begin);
  return std::string(std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(begin), '\n'), '\n') +
         text.substr(begin, end - begin);
}

bool has_word(std::string_view text, std::string_view word) {
  const auto is_in_word = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = text.find(word); at != std::string_view::npos && !word.empty(); at = text.find(word, at + 1))
    if (!is_in_word(at - 1) && !is_in_word(at + word.size())) return true;
  return false;
}

// A type whose name says nothing is taken by its size.
Elements elements_of(std::string_view type, std::int64_t bytes) {
  const Elements named = elements_named(type);
  if (named.type != ElementType::unknown) return named;
  const bool is_scalar = bytes == 2 || bytes == 4 || bytes == 8;
  const ElementType word = unsigned_of_bytes(static_cast<int>(is_scalar                      ? bytes
                                                              : bytes % 4 == 0 && bytes != 0 ? 4
                                                                                             : 1));
  return {word, static_cast<int>(std::max<std::int64_t>(bytes / bytes_of(word), 1))};
}

// Some of each line's, from the start of the tile.
auto accesses_to(const ArrayView& view, const LaunchRecord& launch) {
  std::map<std::pair<SourceLocation, AccessForm>, std::vector<LaneOffsets>> lines;
  for (const SharedUse& use : launch.shared_uses) {
    for (const AccessPattern& pattern : use.patterns) {
      const auto [low, high] = std::ranges::minmax(pattern.offsets);
      for (const std::uint32_t base : pattern.bases) {
        if (!view.holds(base + low) || !view.holds(base + high)) continue;
        std::vector<LaneOffsets>& accesses = lines[{pattern.source, pattern.form}];
        if (accesses.size() == most_accesses) break;
        LaneOffsets& access = accesses.emplace_back(LaneOffsets{pattern.lanes, pattern.form.width});
        for (int lane = 0; lane < warp_size; ++lane) access.at[lane] = base + pattern.offsets[lane] - view.begin;
      }
    }
  }
  return lines;
}

// That of a line's lanes; or, if the line has none, those of TMA and wgmma.
std::vector<ByteSwizzle> swizzles_of(const SourceLocation& line, const ArrayView& view, const LaunchRecord& launch) {
  for (const auto& [place, accesses] : accesses_to(view, launch)) {
    if (place.first.line != line.line || place.first.file != line.file) continue;
    std::vector<ByteSwizzle> swizzles = swizzles_behind(accesses);
    swizzles.resize(std::min<std::size_t>(swizzles.size(), 1));
    return swizzles;
  }
  std::vector<ByteSwizzle> swizzles;
  for (const std::uint32_t bytes : {128, 64, 32}) {
    ByteSwizzle& swizzle = swizzles.emplace_back(ByteSwizzle::of_hardware(bytes));
    swizzle.origin = -view.begin % swizzle.period();
  }
  return swizzles;
}

// The buffer of a finding and the offset in it, if it has them.
std::pair<facts::Buffer*, std::int64_t> place_in(Finding& finding) {
  const auto of_access = [](facts::FaultyAccess& access) {
    return std::pair(access.buffer ? &*access.buffer : nullptr, access.offset);
  };
  if (auto* race = std::any_cast<facts::Race>(&finding.facts)) return {&race->buffer, race->offset};
  if (auto* read = std::any_cast<facts::UnwrittenRead>(&finding.facts)) return {&read->buffer, read->offset};
  if (auto* unset = std::any_cast<facts::UnsetMbarrier>(&finding.facts)) return {&unset->buffer, unset->offset};
  if (auto* mixed = std::any_cast<facts::MixedMappings>(&finding.facts)) return {&mixed->buffer, mixed->offset};
  if (auto* stray = std::any_cast<facts::StrayAccess>(&finding.facts)) return of_access(stray->access);
  if (auto* misaligned = std::any_cast<facts::MisalignedAccess>(&finding.facts)) return of_access(misaligned->access);
  return {};
}

void move_origin(Finding& finding, std::uint64_t by) {
  if (auto* race = std::any_cast<facts::Race>(&finding.facts)) race->offset -= by;
  if (auto* read = std::any_cast<facts::UnwrittenRead>(&finding.facts)) read->offset -= by;
  if (auto* unset = std::any_cast<facts::UnsetMbarrier>(&finding.facts)) unset->offset -= by;
  if (auto* stray = std::any_cast<facts::StrayAccess>(&finding.facts))
    stray->access.offset -= static_cast<std::int64_t>(by);
  if (auto* misaligned = std::any_cast<facts::MisalignedAccess>(&finding.facts))
    misaligned->access.offset -= static_cast<std::int64_t>(by);
}

}  // namespace

SharedNames::SharedNames(const LaunchRecord& launch, std::span<const SharedArray> arrays,
                         const binary::Declarations& declarations, const source::Code& code)
    : launch_(launch) {
  for (const SharedArray& array : arrays) {
    if (array.dynamic && !add_carved(array, code)) {
      source::Code own;
      own.add(launch.source.file, code_around(launch.source));
      if (!add_carved(array, own) && launch.source.file.ends_with(".py")) {
        source::Code slices;
        slices.add(launch.source.file, source::slices_as_pointers(launch.source, plain_function_name(launch.symbol)));
        add_carved(array, slices);
      }
    }
    if (const auto declaration = layout::declaration_of(array, declarations); declaration && !array.dynamic)
      add_declared(array.name, *declaration, array.address);
    entries_.push_back({{array.name, array.address, array.bytes}, array.name});
  }
}

void SharedNames::add(Entry entry, Subscripts rows, int vector_size) {
  ArrayView& view = entry.view;
  if (std::ranges::count(rows, 0) != 0) rows.clear();
  if (vector_size > 1) rows.push_back(vector_size);
  if (!rows.empty()) view.set_rows(rows);
  if (std::ssize(rows) <= (vector_size > 1 ? 2 : 1) || view.extents.front() > most_stages)
    return entries_.push_back(entry);
  const std::uint64_t stage_bytes = view.strides.front() * view.element_bytes();
  const Subscripts inner(rows.begin() + 1, rows.end() - (vector_size > 1 ? 1 : 0));
  for (std::int64_t stage = 0; stage < view.extents.front(); ++stage)
    add({{format("{}[{}]", view.name, stage), view.begin + stage * stage_bytes, stage_bytes, view.type},
         entry.variable,
         entry.only_if_named},
        inner, vector_size);
}

void SharedNames::add_declared(const std::string& name, const binary::Declaration& declaration, std::uint64_t address) {
  const Elements elements = elements_of(declaration.element_type, declaration.element_bytes);
  const std::uint64_t count = declaration.bytes() / std::max(declaration.element_bytes, 1U);
  const bool has_arrays =
      std::ranges::any_of(declaration.members, [](const auto& member) { return !member.extents.empty(); });
  if (has_arrays && count <= most_stages && declaration.extents.size() <= 1) {
    for (std::uint64_t index = 0; index < count; ++index)
      for (const binary::Declaration& member : declaration.members)
        add_declared(format("{}{}.{}", name, declaration.extents.empty() ? "" : format("[{}]", index), member.name),
                     member, address + index * declaration.element_bytes + member.offset);
    return;
  }
  const auto rows = declaration.extents.begin() + (declaration.extents.empty() ? 0 : 1);
  add({{name, address, declaration.bytes(), elements.type}, declaration.name}, {rows, declaration.extents.end()},
      elements.count);
  if (entries_.back().view.extents.empty()) guess_rows(entries_.back().view, 0);
}

bool SharedNames::add_carved(const SharedArray& array, const source::Code& code) {
  const source::Node* kernel = definition_of(launch_, code);
  if (kernel == nullptr) return false;
  source::Values values(code, kernel, launch_.kernel);
  using source::Range;
  values.limit_block(
      {Range::exactly(launch_.block.x), Range::exactly(launch_.block.y), Range::exactly(launch_.block.z)});
  const Subscripts arguments = launch_.answer.empty() ? Subscripts() : inquiry::answer_in(launch_.answer).arguments;
  const std::vector<const source::Node*> parameters = source::parameters_of(*kernel);
  for (std::size_t index = 0; index < parameters.size() && parameters.size() == arguments.size(); ++index)
    if (const auto parameter = source::variable_in(*parameters[index]); parameter && parameter->pointers == 0)
      values.bind(*parameter, Range::exactly(arguments[index]));

  for (const source::Carving& carving : source::carvings_of(values, array.address, array.bytes)) {
    const Elements elements = elements_of(carving.type, carving.element_bytes);
    const std::uint64_t bytes = std::clamp<std::int64_t>(array.bytes - carving.offset, 0, carving.bytes);
    add({{carving.name, array.address + static_cast<std::uint64_t>(carving.offset), bytes, elements.type},
         carving.variable,
         carving.only_if_named},
        carving.rows, elements.count);
    if (entries_.back().view.extents.empty()) guess_rows(entries_.back().view, carving.index_factor);
  }
  return true;
}

// From what the source multiplies an index by, and from how far apart the lanes of each line were.
void SharedNames::guess_rows(ArrayView& view, std::int64_t index_factor) const {
  std::uint64_t pitch = 0;
  for (const auto& [line, accesses] : accesses_to(view, launch_))
    if (const std::vector<ByteSwizzle> swizzles = swizzles_behind(accesses); !swizzles.empty())
      pitch = std::gcd<std::uint64_t>(pitch, pitch_behind(accesses, swizzles.front()));
  // Lanes may skip rows, and a small factor may only step along one.
  if (const std::uint64_t factor = index_factor * view.element_bytes();
      factor >= (pitch == 0 ? 1 : 2) * least_row_bytes)
    pitch = std::gcd(pitch, factor);
  if (pitch < least_row_bytes || pitch >= view.bytes || pitch % view.element_bytes() != 0) return;
  view.set_rows({static_cast<std::int64_t>(pitch / view.element_bytes())});
  view.guessed = true;
}

bool SharedNames::declare(const ArrayView& declared) {
  std::vector<Entry> before = std::exchange(entries_, {});
  bool is_known = false;
  for (Entry& entry : before) {
    ArrayView& view = entry.view;
    if (entry.variable != declared.name && view.name != declared.name) {
      entries_.push_back(entry);
      continue;
    }
    is_known = true;
    const ElementType type = declared.type == ElementType::unknown ? view.type : declared.type;
    Subscripts rows;
    if (!declared.extents.empty())
      rows.assign(declared.extents.begin() + 1, declared.extents.end());
    else if (!view.extents.empty())
      rows = {static_cast<std::int64_t>(view.strides.front() * view.element_bytes()) / bytes_of(type)};
    add({{view.name, view.begin, view.bytes, type}, entry.variable, entry.only_if_named}, rows, 1);
  }
  return is_known;
}

const ArrayView* SharedNames::at(std::uint64_t address, std::span<const SourceLocation> lines) const {
  const Entry* likeliest = nullptr;
  for (const Entry& entry : entries_) {
    if (!entry.view.holds(address)) continue;
    if (std::ranges::any_of(
            lines, [&](const auto& line) { return has_word(sources_.line(line.file, line.line), entry.variable); }))
      return &entry.view;
    if (likeliest == nullptr && !entry.only_if_named) likeliest = &entry;
  }
  return likeliest == nullptr ? nullptr : &likeliest->view;
}

std::vector<ArrayView> SharedNames::within(std::span<const Region> ranges,
                                           std::span<const SourceLocation> lines) const {
  std::vector<ArrayView> views;
  for (const Region& range : ranges) {
    for (std::uint64_t next = range.begin; next < range.begin + range.bytes;
         next = views.back().begin + views.back().bytes) {
      if (!views.empty() && views.back().holds(next)) continue;
      const ArrayView* view = at(next, lines);
      if (view == nullptr) break;
      views.push_back(*view);
      if (view->name != report::tritons_shared_array) continue;
      const std::string_view block =
          lines.empty() ? "" : report::block_loaded_by(sources_.line(lines.front().file, lines.front().line));
      if (!block.empty()) views.back().name = block;
    }
  }
  return views;
}

// As they lie in memory, unless a swizzle has scattered what is one column or one block to the line.
std::string SharedNames::elements_in(const ArrayView& view, std::span<const Region> ranges,
                                     std::span<const SourceLocation> lines, bool& is_unswizzled) const {
  std::string as_they_lie = view.set_of(ranges);
  const auto is_one_box = [&](const std::string& text) {
    return text.find(", " + view.name) == std::string::npos && !text.ends_with(" more runs]");
  };
  if (is_one_box(as_they_lie) || lines.empty()) return as_they_lie;
  for (const ByteSwizzle& swizzle : swizzles_of(lines.front(), view, launch_)) {
    ByteSet plain;
    for (const auto [begin, bytes] : ranges)
      for (std::uint64_t at = begin; at < begin + bytes; ++at)
        if (view.holds(at)) plain.add({view.begin + swizzle.undone(at - view.begin), 1});
    std::string text = view.set_of(plain.ranges());
    if (!is_one_box(text)) continue;
    is_unswizzled = true;
    return text;
  }
  return as_they_lie;
}

std::string SharedNames::describe(std::span<const Region> ranges, std::span<const SourceLocation> lines) const {
  const std::vector<ArrayView> views = within(ranges, lines);
  // Where Triton puts a block is its own affair.
  if (!views.empty() && at(views.front().begin, lines)->name == report::tritons_shared_array)
    return views.front().name == report::tritons_shared_array ? "shared memory"
                                                              : format("the tile of {}", views.front().name);
  bool is_unswizzled = false;
  // The stages of one tile often have the same elements.
  std::vector<std::tuple<std::string, Subscripts, std::string>> parts;
  for (const ArrayView& view : views) {
    std::string text = elements_in(view, ranges, lines, is_unswizzled);
    if (view.type == ElementType::unknown) text = format("bytes {} of {}", text.substr(view.name.size()), view.name);
    const std::size_t open = view.name.find('['), close = view.name.find(']');
    if (open == std::string::npos || text.find(view.name, 1) != std::string::npos) {
      parts.emplace_back(text, Subscripts(), "");
      continue;
    }
    const std::string head = text.substr(0, open), tail = text.substr(close + 1);
    auto same = std::ranges::find_if(
        parts, [&](const auto& part) { return std::get<0>(part) == head && std::get<2>(part) == tail; });
    if (same == parts.end()) same = parts.emplace(same, head, Subscripts(), tail);
    std::get<1>(*same).push_back(std::stoll(view.name.substr(open + 1)));
  }
  std::string text;
  for (const auto& [head, stages, tail] : parts)
    text += format("{}{}{}{}", text.empty() ? "" : ", ", head, stages.empty() ? "" : format("[{}]", index_list(stages)),
                   tail);
  return is_unswizzled ? text + " (before its swizzle)" : text;
}

std::string SharedNames::list() const {
  std::vector<std::string> names;
  std::string text;
  for (const Entry& entry : entries_)
    if (!entry.only_if_named && std::ranges::count(names, entry.variable) == 0)
      text += (text.empty() ? "" : ", ") + names.emplace_back(entry.variable);
  return text;
}

namespace {

void name(layout::Tile& tile, const SharedNames& names) {
  std::vector<SourceLocation> lines;
  ByteSet touched;
  for (const AccessPattern& pattern : tile.patterns) {
    lines.push_back(pattern.source);
    lines.insert(lines.end(), pattern.callers.begin(), pattern.callers.end());
    for (const std::uint32_t base : pattern.bases) touched.add({base + pattern.offsets[first_lane(pattern.lanes)], 1});
  }
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  tile.carvings = names.within(touched.ranges(), lines);
  std::erase_if(tile.carvings, [&](const ArrayView& view) { return view.name == tile.array.name; });
  if (tile.array.name == report::tritons_shared_array) tile.carvings.clear();

  // The memory that a launch has to spare is not the last tile's.
  if (tile.carvings.size() != 1) return;
  ArrayView& last = tile.carvings.front();
  if (last.extents.empty() || last.begin + last.bytes != tile.array.address + tile.array.bytes) return;
  std::uint64_t highest = last.begin;
  for (const AccessPattern& pattern : tile.patterns)
    highest = std::max<std::uint64_t>(highest, pattern.bases.back() + std::ranges::max(pattern.offsets));
  last.extents.front() = std::clamp<std::int64_t>(
      last.subscripts_of(highest).front() + 1, std::min<std::int64_t>(last.extents.front(), 2), last.extents.front());
}

}  // namespace

std::vector<layout::Tile> named_tiles_of(const SharedUse& use, const LaunchRecord& launch,
                                         const binary::Declarations& declarations, const source::Code& code) {
  std::vector<layout::Tile> tiles = layout::tiles_of(use, launch, declarations);
  if (!use.array.dynamic) return tiles;
  const SharedNames names(launch, {&use.array, 1}, declarations, code);
  for (layout::Tile& tile : tiles) name(tile, names);
  return tiles;
}

void name_tile_in(Finding& finding, const LaunchRecord& launch, const std::function<const source::Code&()>& code) {
  const auto [buffer, offset] = place_in(finding);
  if (buffer == nullptr || !buffer->dynamic || launch.answer.empty() || offset < 0) return;
  const std::vector<SharedArray> arrays = inquiry::answer_in(launch.answer).shared_arrays;
  if (arrays.empty() || !arrays.back().dynamic || arrays.back().bytes == 0) return;
  const SharedArray whole{
      .name = buffer->name, .address = arrays.back().address, .bytes = arrays.back().bytes, .dynamic = true};
  // Without the accesses of the launch, which only one with conflicts has.
  const LaunchRecord bare{.kernel = launch.kernel,
                          .symbol = launch.symbol,
                          .source = launch.source,
                          .block = launch.block,
                          .answer = launch.answer};
  const SharedNames names(bare, {&whole, 1}, {}, code());
  // What is past the end belongs to the last tile.
  const ArrayView* view =
      names.at(whole.address + std::min<std::uint64_t>(offset, whole.bytes - 1), user_lines(finding.stack));
  if (view == nullptr || view->name == whole.name) return;
  buffer->name = view->name;
  buffer->bytes = view->bytes;
  move_origin(finding, view->begin - whole.address);
  report::put_in_words(finding);
  if (finding.facts_as<facts::MixedMappings>() == nullptr)
    finding.cause += format(". The element is {}", view->element(whole.address + offset));
}

}  // namespace bankshot::repair
