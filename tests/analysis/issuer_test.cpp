#include "analysis/issuer.hpp"

#include <gmock/gmock.h>

namespace bankshot::analysis {
namespace {

using testing::ElementsAre;

struct Issued {
  std::uint32_t width;
  LaneMask lanes;
  std::uint64_t address;  // of the first lane

  bool operator==(const Issued&) const = default;
};

class IssuerTest : public testing::Test, public Observer {
 public:
  void on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t /*times*/) override {
    issued.push_back({width, access.lanes, access.address[first_lane(access.lanes)]});
  }

  void read(LaneMask lanes, std::uint64_t address) {
    WarpAccess access{.site = &load, .lanes = lanes};
    access.address.fill(address);
    issuer.on_access(access, 1);
  }

  // Lane l makes turns[l] turns, and reads word k in its turn k.
  void run_loop(const std::vector<int>& versions, const std::vector<int>& turns) {
    kernel.unrolled_loops = {{.versions = versions}};
    load.lowering.loop = branch.lowering.loop = 0;
    LaneMask lanes = lanes_below(static_cast<int>(turns.size()));
    for (int turn = 0; lanes != 0; ++turn) {
      read(lanes, 4 * turn);
      LaneMask leaving = 0;
      for (const int lane : each_lane(lanes)) leaving |= turns[lane] == turn + 1 ? lane_bit(lane) : 0;
      lanes &= ~leaving;
      issuer.on_branch({.site = &branch, .taken = lanes, .not_taken = leaving});
    }
  }

  KernelInfo kernel;
  Site load{.kind = AccessKind::load, .width = 4};
  Site branch{.id = 1};
  Issuer issuer{kernel, *this};
  std::vector<Issued> issued;
};

TEST_F(IssuerTest, AWiderAccessStartsAtItsOwnAlignment) {
  load.lowering.copies = {{16}};
  read(1, 44);
  EXPECT_THAT(issued, ElementsAre(Issued{16, 1, 32}));
}

TEST_F(IssuerTest, TurnsTakeTheCopyThatPtxasGaveThem) {
  load.lowering.copies = {{16}, {}, {}, {}, {8}, {}, {4}};
  run_loop({4, 2, 1}, {11});
  EXPECT_THAT(issued, ElementsAre(Issued{16, 1, 0}, Issued{16, 1, 16}, Issued{8, 1, 32}, Issued{4, 1, 40}));
}

TEST_F(IssuerTest, LanesMeetAgainInTheLaterVersions) {
  load.lowering.copies.assign(7, {4});
  run_loop({4, 2, 1}, {5, 3});
  EXPECT_THAT(issued, ElementsAre(Issued{4, 1, 0}, Issued{4, 1, 4}, Issued{4, 1, 8}, Issued{4, 1, 12}, Issued{4, 2, 0},
                                  Issued{4, 2, 4}, Issued{4, 3, 16}));
}

TEST_F(IssuerTest, ALaunchCutShortLosesNothing) {
  load.lowering = {.copies = {{4}, {4}}, .loop = 0};
  read(1, 0);
  EXPECT_THAT(issued, testing::IsEmpty());
  issuer.flush();
  EXPECT_THAT(issued, ElementsAre(Issued{4, 1, 0}));
}

}  // namespace
}  // namespace bankshot::analysis
