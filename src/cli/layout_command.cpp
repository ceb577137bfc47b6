#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <set>
#include <sstream>

#include "cli/bank_diagram.hpp"
#include "cli/command.hpp"
#include "layout/sketch.hpp"
#include "layout/wording.hpp"
#include "model/text.hpp"

namespace bankshot::cli {
namespace {

using Ink = report::Terminal::Ink;

class LayoutCommand : public Command {
 public:
  Usage usage() override {
    return {"layout",
            "Find the best layout for a tile before there is a kernel",
            "bankshot layout float 32x32 'store [i][lane]' '[lane][i]'\n"
            "bankshot layout float 64x32 'store float4 [4*i + lane/8][lane%8 * 4]' 'float4 [lane][4*i]'\n"
            "bankshot layout half '(_128,_8):(_1,_128)' ldmatrix.x4.trans\n"
            "bankshot layout fp8_e4m3 128x128 cp.async wgmma",
            {
                {"TYPE", "", "Of the elements: half, float, double, float4, int8, fp8_e4m3 and so on", &type_},
                {"SHAPE", "", "Such as 32x32, which is row-major; or a layout as CuTe prints it", &shape_},
                {"ACCESS", "",
                 "[load|store|atomic] [TYPE] INDEX, where INDEX is over `lane` and a loop counter `i`; "
                 "ldmatrix or stmatrix, with .x1, .x2 or .x4; cp.async[.ca|.cg] [TYPE] [INDEX]; tma; or wgmma",
                 &accesses_},
                {"--column-major", "", "The first extent of SHAPE is the contiguous one, as in an M-major tile",
                 &column_major_},
            }};
  }

  int run() override {
    // The argument parser takes "[lane][i]" for a list, and drops its outer brackets.
    for (std::string& access : accesses_)
      if (access.find(']') < access.find('[')) access = format("[{}]", access);
    const bool has_wgmma =
        std::ranges::any_of(accesses_, [](const std::string& any) { return any.starts_with("wgmma"); });
    layout::Sketch sketch = sketched(has_wgmma);
    layout::Search found = search(sketch);
    if (!has_wgmma && sketch.tile().bulk && found.proposals.empty() && found.present.traffic.conflicts != 0) {
      sketch = sketched(true);
      found = search(sketch);
    }
    const layout::Tile& tile = sketch.tile();
    if (!panels_.empty()) std::cout << terminal_.paragraph("", panels_, Ink::bold) << '\n';

    for (int number = 1; number <= std::ssize(accesses_); ++number) {
      const layout::Tile own = tile.with_only([&](const AccessPattern& any) { return any.source.line == number; });
      if (own.patterns.empty()) {
        std::cout << format("{} no conflicts in any layout that it can have\n\n",
                            terminal_.paint(Ink::bold, report::printable(accesses_[number - 1]) + ':'));
        continue;
      }
      const layout::Traffic traffic = *layout::traffic_under({}, own);
      std::cout << format("{} {}, {}, {}\n", terminal_.paint(Ink::bold, report::printable(accesses_[number - 1]) + ':'),
                          counted(own.patterns.size(), "instruction"),
                          counted(std::llround(traffic.wavefronts), "wavefront"),
                          counted(std::llround(traffic.conflicts), "conflict"))
                << explain_access(tile, own.patterns, found.proposals.empty() ? nullptr : &found.proposals.front(),
                                  terminal_)
                << '\n';
    }
    if (found.proposals.empty()) {
      std::cout
          << (found.present.traffic.conflicts == 0 ? "The layout is right as it is.\n"
              : tile.bulk
                  ? "TMA and wgmma have no better layout for these rows; they swizzle rows of 32, 64 or 128 bytes.\n"
                  : "No padding, swizzle or swap lowers the conflicts of these accesses together.\n");
    }
    list(found, sketch);
    if (has_wgmma && tile.unit != 2)
      std::cout << "wgmma cannot transpose this type, so K must be the contiguous extent.\n";
    return 0;
  }

 private:
  layout::Sketch sketched(bool in_panels) {
    layout::Sketch sketch(type_, shape_, column_major_);
    if (in_panels) panels_ = sketch.cut_into_panels();
    for (const std::string& access : accesses_) sketch.add_access(access);
    return sketch;
  }

  static layout::Search search(const layout::Sketch& sketch) {
    const layout::Tile& tile = sketch.tile();
    if (tile.bulk) {
      // wgmma cannot read longer rows than 16 bytes without their swizzle, whatever that does to the rest.
      layout::Search found{{.traffic = *layout::traffic_under({}, tile)}};
      const std::optional<layout::Layout> swizzle = sketch.hardware_swizzle();
      const auto traffic = swizzle ? layout::traffic_under(*swizzle, tile) : std::nullopt;
      if (traffic && (sketch.feeds_wgmma() || traffic->conflicts < found.present.traffic.conflicts))
        found.proposals.push_back({*swizzle, *traffic});
      return found;
    }
    std::vector<layout::Layout> candidates = layout::candidates_for(tile);
    std::erase_if(candidates, [&](const layout::Layout& layout) { return sketch.code_for(layout).empty(); });
    // With no kernel there is no occupancy to lose.
    return layout::search(tile, candidates, device_named("H100"), {.threads = 1024});
  }

  // The best of each kind that leaves as few conflicts as the best of all.
  void list(const layout::Search& found, const layout::Sketch& sketch) const {
    std::set<layout::Layout::Kind> kinds;
    for (const layout::Proposal& proposal : found.proposals) {
      if (proposal.traffic.conflicts > found.proposals.front().traffic.conflicts ||
          !kinds.insert(proposal.layout.kind).second)
        continue;
      std::cout << terminal_.paragraph(
          kinds.size() == 1 ? "best: " : "  or: ",
          format("{}: {}", layout::label_of(proposal.layout, sketch.tile()), layout::gain_of(proposal, found.present)),
          Ink::green);
      std::istringstream code(sketch.code_for(proposal.layout));
      for (std::string line; std::getline(code, line);) std::cout << "        " << line << '\n';
      if (!sketch.tile().bulk) continue;
      const int bits = proposal.layout.swizzle.bits;
      std::cout << format("        // the {0}-byte swizzle: CU_TENSOR_MAP_SWIZZLE_{0}B in a tensor map\n", 16 << bits);
      if (sketch.feeds_wgmma())
        std::cout << format("        // wgmma needs it: a descriptor has {} in bits 62-63, and a stride of {} bytes\n",
                            4 - bits, 128 << bits);
    }
  }

  std::string type_;
  std::string shape_;
  std::vector<std::string> accesses_;
  bool column_major_ = false;
  std::string panels_;
  report::Terminal terminal_ = report::Terminal::at(STDOUT_FILENO);
};

}  // namespace

std::unique_ptr<Command> make_layout_command() { return std::make_unique<LayoutCommand>(); }

}  // namespace bankshot::cli
