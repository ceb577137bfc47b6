// The scheduler policy: which tiles a block computes, and in what order.
#pragma once

#include "gemm/hopper/params.hpp"

namespace bankshot::kernels::hopper {

// A block's place in its cluster, whose ranks count down the columns.
struct Place {
  int cluster_blocks, rank, rank_m, rank_n;

  BANKSHOT_DEVICE explicit Place(const Params& params)
      : cluster_blocks(params.cluster_blocks.value()),
        rank(params.cluster_blocks.divide(blockIdx.x).remainder),
        rank_m(params.cluster_m.divide(rank).remainder),
        rank_n(params.cluster_m.divide(rank).quotient) {}
};

// Clusters stay for the whole launch and take the schedule's items in turn. Producers and consumers each walk the same
// sequence, so they need not tell one another.
class PersistentScheduler {
 public:
  BANKSHOT_DEVICE explicit PersistentScheduler(const Params& params)
      : schedule_(params.schedule), item_(params.cluster_blocks.divide(blockIdx.x).quotient) {}

  // Has no steps when the cluster is done.
  BANKSHOT_DEVICE Work next() {
    const Work work = schedule_.work(item_);
    item_ += schedule_.workers.value();
    return work;
  }

 private:
  const Schedule& schedule_;
  int item_;
};

}  // namespace bankshot::kernels::hopper
