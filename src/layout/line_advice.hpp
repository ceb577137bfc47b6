#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "layout/search.hpp"

namespace bankshot::layout {

// What to do about the conflicts of each line that touches a tile. A line costs time for its own accesses only.
class LineAdvice {
 public:
  // `best` is the layout to advise, if there is one, and `instruction` other words for it than the usual.
  LineAdvice(Tile tile, const Proposal& present, std::optional<Proposal> best, const DeviceProfile& device,
             const BlockDemand& demand, std::string instruction = {});

  const Tile& tile() const { return tile_; }
  const std::optional<Proposal>& best() const { return best_; }
  // The tile with the accesses of that line alone; null if it has none.
  const Tile* accesses_of(const SourceLocation& line) const;
  // The best layout if it helps that line, or else why none does.
  const std::string& on(const SourceLocation& line);

 private:
  // The line that suffers most under a layout.
  struct Victim {
    Layout layout;
    SourceLocation line{};
    const AccessPattern* broken = nullptr;
    double added_wavefronts = 0;
  };

  std::string obstacle(const SourceLocation& line, const Tile& own);
  std::string objection_to(const Layout& layout, const SourceLocation& line);
  Victim victim_of(const Layout& layout) const;

  Tile tile_;
  Proposal present_;
  std::optional<Proposal> best_;
  const DeviceProfile& device_;
  BlockDemand demand_;
  std::string instruction_;
  std::map<SourceLocation, Tile> lines_;
  std::map<SourceLocation, std::string> advice_;
  std::vector<Victim> victims_;
};

}  // namespace bankshot::layout
