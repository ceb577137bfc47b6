#include "values/member_bounds.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <set>
#include <string>

#include "machine/fault.hpp"
#include "model/error.hpp"
#include "model/facts/misuse.hpp"
#include "values/struct_layout.hpp"

namespace bankshot::values {
namespace {

using machine::Member;

// The lexer of PTX splits C++ well enough, and makes one word of `tile.keys`.
struct SourceFile {
  explicit SourceFile(const std::string& path) {
    std::ifstream file(path);
    text.assign(std::istreambuf_iterator<char>(file), {});
    try {
      for (ptx::Lexer lexer(text); !lexer.at(ptx::Token::Kind::end);) tokens.push_back(lexer.next());
    } catch (const Error&) {
      tokens.clear();
    }
  }

  std::span<const ptx::Token> lines(int first, int last) const {
    return {std::ranges::lower_bound(tokens, first, {}, &ptx::Token::line),
            std::ranges::upper_bound(tokens, last, {}, &ptx::Token::line)};
  }

  std::string text;
  std::vector<ptx::Token> tokens;
  std::map<std::string, std::vector<Member>> layouts;  // by symbol
};

// The compiler may make one access of the two arms of a choice, and its line is then that of either.
bool may_choose_member(const SourceFile& file, int line, const std::string& variable) {
  constexpr int reach = 6;
  bool chooses = false;
  std::set<std::string_view> members;
  for (const ptx::Token& token : file.lines(line - reach, line + reach)) {
    chooses |= token.text == "else" || token.text == "?" || token.text == "case" || token.text == "continue";
    if (token.text.starts_with(variable + '.')) members.insert(token.text);
  }
  return chooses && members.size() > 1;
}

std::vector<Member> members_for(SourceFile& file, int line, const SharedArray& array) {
  const auto tokens = file.lines(line, line);
  const auto is_indexed = [&](const std::string& word) {
    return std::ranges::adjacent_find(tokens, [&](const ptx::Token& token, const ptx::Token& next) {
             return token.text.starts_with(word) && (word.ends_with('.') || token.text == word) && next.text == "[";
           }) != tokens.end();
  };
  // A line that takes an address may mean to go on from there.
  const bool takes_address = std::ranges::adjacent_find(tokens, [&](const ptx::Token& token, const ptx::Token& next) {
                               return token.text == "&" && next.text.starts_with(array.name);
                             }) != tokens.end();
  if (!is_indexed(array.name + '.') || takes_address || may_choose_member(file, line, array.name)) return {};

  const auto [layout, is_new] = file.layouts.try_emplace(array.symbol);
  if (is_new) layout->second = lay_out_struct(file.tokens, array.name, array.bytes);
  std::vector<Member> members = layout->second;
  for (Member& member : members) {
    member.name = array.name + '.' + member.name;
    member.is_named = is_indexed(member.name);
  }
  return members;
}

facts::Buffer buffer_of(const Member& member) {
  return {.space = Space::shared, .name = member.name, .bytes = member.bytes};
}

}  // namespace

void find_named_members(machine::Program& program) {
  std::map<std::string, SourceFile> files;
  for (const Site& site : program.info.sites) {
    machine::SiteFlow& flow = program.flows->by_site[site.id];
    const auto array = std::ranges::find(program.info.shared_arrays, flow.provenance.start, &SharedArray::address);
    if (flow.provenance.kind != machine::Provenance::Kind::shared || array == program.info.shared_arrays.end() ||
        array->dynamic || site.stack.empty() || site.stack.front().library)
      continue;
    flow.members =
        members_for(files.try_emplace(site.source.file, site.source.file).first->second, site.source.line, *array);
  }
}

void MemberBounds::check(const machine::Warp& warp, const MemoryAccess& access, const machine::SiteFlow& site) {
  const Member*& first = first_members_[&access.site()];
  const std::uint64_t start = warp.shared_origin() + site.provenance.start;
  if (first != nullptr && Region{start + first->offset, first->bytes}.holds(access.begin(), access.pattern.span))
    return;
  for (const int lane : each_lane(access.pattern.lanes)) {
    const std::uint64_t offset = access.address(lane) - start;
    const auto own =
        std::ranges::find_if(site.members, [&](const Member& member) { return offset - member.offset < member.bytes; });
    if (own == site.members.end()) continue;
    if (first == nullptr) first = &*own;
    if (first == &*own || (!first->is_named && !own->is_named)) continue;
    // The stray lane is this one, unless those before it were.
    const Member& meant = first->is_named ? *first : *own;
    const int stray = first->is_named ? lane : first_lane(access.pattern.lanes);
    const auto stray_offset = static_cast<std::int64_t>(access.address(stray) - start - meant.offset);
    if (static_cast<std::uint64_t>(stray_offset) < meant.bytes) return void(first = &*own);
    return sightings_.add(access.site(), FindingKind::out_of_bounds, [&] {
      return facts::NeighbourAccess{machine::thread_of(warp, stray), access.site().kind, buffer_of(meant), stray_offset,
                                    buffer_of(first->is_named ? *own : *first)};
    });
  }
}

}  // namespace bankshot::values
