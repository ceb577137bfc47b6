#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "layout/search.hpp"
#include "model/launch_record.hpp"
#include "repair/edits/draft.hpp"
#include "repair/subject.hpp"
#include "source/patch.hpp"

namespace bankshot::repair {

// An array in the source, whatever the instantiation: the name in its declaration, and that of its part if it is one.
using ArrayKey = std::pair<const source::Node*, std::string>;

// A patch that is right by construction, and has yet to be run.
struct Attempt {
  layout::Tile tile{};  // what it is for: the one asked about, or all the memory that this is carved from
  layout::Proposal present{};
  layout::Proposal proposal{};
  std::string instruction{};  // "declare `tile[32][33]`"
  source::Patch patch{};
  std::set<ArrayKey> arrays{};  // that it re-maps
  bool is_confined = false;     // to this instantiation
  std::set<SourceLocation> unrun_lines{};
  double cycles = 0;  // by which attempts are ranked
};

struct Plan {
  std::vector<Attempt> attempts{};  // the most promising first
  std::string obstacle{};           // what rules out the best layout, if anything does
};

// The template arguments, such as "<16, 16>", of those instantiations of a kernel that were compiled but are not in
// `ran`.
std::vector<std::string> unrun_instances(const layout::Tile& tile, const binary::Declarations& declarations,
                                         const std::set<std::string>& ran);

// Plans patches for the shared arrays of one kernel.
class Planner {
 public:
  // `ran` are the symbols of the shared arrays that any launch touched.
  Planner(const LaunchRecord& launch, const source::Code& code, const binary::Declarations& declarations,
          const DeviceProfile& device, const std::set<std::string>& ran);

  // `tile` is one of those in `use`.
  Plan plan_for(const layout::Tile& tile, const SharedUse& use, std::size_t most_attempts);

 private:
  // The source as seen from one function, with or without what the launches say of the block's shape.
  struct View {
    source::Values values;
    source::Launches launches{};
    std::map<std::pair<const source::Node*, std::string>, source::Flow> flows{};
    std::optional<std::deque<Subject>> neighbours{};
  };
  enum class Way : std::uint8_t { plain, by_address };

  View& view_from(const source::Wanted& wanted, const layout::Tile& tile, bool knows_block);
  const source::Flow& flow_in(View& view, const source::Wanted& wanted, const layout::Tile& tile);
  const std::deque<Subject>& neighbours_in(View& view);
  layout::Search search_for(const Subject& subject, bool may_shrink) const;

  void add_attempts(Plan& plan, const Subject& subject, View& view, std::size_t most_attempts);
  bool add_correction(Plan& plan, Subject subject, View& view);
  std::vector<Attempt> attempts_at(const Subject& subject, const layout::Layout& layout, Way way, View& view);
  Draft draft_of(const Subject& subject, const layout::Layout& layout, Way way, View& view, std::string guard,
                 Attempt& attempt);
  layout::Layout layout_for_neighbour(const Subject& neighbour, const Subject& subject, const layout::Layout& layout,
                                      Way way, View& view) const;

  const LaunchRecord& launch_;
  const source::Code& code_;
  const binary::Declarations& declarations_;
  const DeviceProfile& device_;
  const std::set<std::string>& ran_;
  const source::Node* kernel_;
  std::map<std::pair<const source::Node*, bool>, View> views_;
};

}  // namespace bankshot::repair
