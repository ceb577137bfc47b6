// Split-K within a cluster. Its layers of blocks take the steps of one tile in turns, and then add their sums through
// distributed shared memory: no workspace, and no second launch.
//
// A warp's 16 rows are kept by one layer, the warps' in turn. The others send theirs into that block's ring, which is
// idle by then, since such a cluster computes a single tile.
//
//   ring    | first warp kept: the sums of each other layer | second warp kept | ...
#pragma once

#include "gemm/hopper/scheduler.cuh"
#include "instructions/sync.cuh"

namespace bankshot::kernels::hopper {

template <class Kernel>
class Layers {
 public:
  using Sums = typename Kernel::Sums;

  BANKSHOT_DEVICE Layers(const Params& params, const Place& place, Barriers* barriers, int warp)
      : params_(params), place_(place), count_(params.schedule.layers), barriers_(barriers), warp_(warp) {}

  // For one thread of each consumer warp.
  BANKSHOT_DEVICE void init() const {
    mbarrier_init_if(warp_ == 0, rings_idle(), count_.value() * Kernel::consumer_warps);
    mbarrier_init(delivered(), 1);
  }

  BANKSHOT_DEVICE bool are_several() const { return count_.value() > 1; }
  BANKSHOT_DEVICE bool keeps_rows() const { return count_.divide(warp_).remainder == place_.layer; }

  // Leaves the whole sums with the warp that keeps them. Layers are added in a fixed order.
  BANKSHOT_DEVICE void add(Sums& sums, bool has_rows) const {
    if (lane_index() < count_.value()) mbarrier_arrive_at(rings_idle(), rank_in(lane_index()));
    mbarrier_wait(rings_idle(), 0);
    if (!has_rows) return;
    const auto [turn, keeper] = count_.divide(warp_);
    char* ring = reinterpret_cast<char*>(barriers_ + 1);
    char* inbox = ring + turn * (count_.value() - 1) * sums_bytes() + lane_index() * vector_bytes;
    keeper == place_.layer ? receive(sums, inbox) : send(sums, inbox, keeper);
  }

 private:
  using Fragment = typename Kernel::Fragment;

  BANKSHOT_DEVICE uint32_t rings_idle() const { return shared_address(&barriers_->rings_idle); }
  BANKSHOT_DEVICE uint32_t delivered() const { return shared_address(&barriers_->warps[warp_].sums_delivered); }
  BANKSHOT_DEVICE int rank_in(int layer) const { return layer * place_.layer_blocks + place_.rank; }
  BANKSHOT_DEVICE int sums_bytes() const { return warp_sums_bytes(params_.tile_n); }

  // Calls visit(i, offset, inside) for each four sums of a lane, to the end of the 32 columns in which the tile ends.
  template <class Visit>
  BANKSHOT_DEVICE void for_each_four(const Visit& visit) const {
#pragma unroll
    for (int i = 0; i < Fragment::size; i += 4) {
      if (Fragment::col(i) % 32 == 0 && Fragment::col(i) >= params_.tile_n) return;
      visit(i, i * warp_lanes * static_cast<int>(sizeof(float)), Fragment::col(i) < params_.tile_n);
    }
  }

  BANKSHOT_DEVICE void send(const Sums& sums, const char* inbox, int keeper) const {
    const int sender = place_.layer - (place_.layer > keeper);
    const uint32_t target = address_at(shared_address(inbox) + sender * sums_bytes(), rank_in(keeper)),
                   counter = address_at(delivered(), rank_in(keeper));
    for_each_four([&](int i, int offset, bool inside) {
      if (inside) send_four(target + offset, sums + i, counter);
    });
  }

  BANKSHOT_DEVICE void receive(Sums& sums, const char* inbox) const {
    if (elect_one()) mbarrier_arrive_expecting(delivered(), (count_.value() - 1) * sums_bytes());
    mbarrier_wait(delivered(), 0);
#pragma unroll 1
    for (int sender = 1; sender < count_.value(); ++sender, inbox += sums_bytes()) {
      for_each_four([&](int i, int offset, bool inside) {
        const float4 four = inside ? *reinterpret_cast<const float4*>(inbox + offset) : float4{};
        sums[i] += four.x, sums[i + 1] += four.y, sums[i + 2] += four.z, sums[i + 3] += four.w;
      });
    }
  }

  const Params& params_;
  const Place& place_;
  const Divisor& count_;
  Barriers* barriers_;
  int warp_;
};

}  // namespace bankshot::kernels::hopper
