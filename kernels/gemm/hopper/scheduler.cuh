// The scheduler policy: which tiles a block computes, and in what order.
#pragma once

#include "gemm/hopper/params.hpp"

namespace bankshot::kernels::hopper {

// A block's place in its cluster. The blocks of a layer share their loads, and their ranks count down the columns.
struct Place {
  int layer_blocks, layer, rank, rank_m, rank_n;

  BANKSHOT_DEVICE explicit Place(const Params& params)
      : layer_blocks(params.layer_blocks.value()),
        layer(params.layer_blocks.divide(params.cluster_blocks.divide(blockIdx.x).remainder).quotient),
        rank(params.layer_blocks.divide(blockIdx.x).remainder),
        rank_m(params.cluster_m.divide(rank).remainder),
        rank_n(params.cluster_m.divide(rank).quotient) {}

  // In the cluster.
  BANKSHOT_DEVICE int first_of_layer() const { return layer * layer_blocks; }
};

// Clusters stay for the whole launch and take the schedule's items in turn. Producers and consumers each walk the same
// sequence, so they need not tell one another.
class PersistentScheduler {
 public:
  BANKSHOT_DEVICE PersistentScheduler(const Params& params, const Place& place)
      : schedule_(params.schedule), layer_(place.layer), item_(params.cluster_blocks.divide(blockIdx.x).quotient) {}

  // Every cluster has some work.
  BANKSHOT_DEVICE Work first() {
    __builtin_assume(item_ < schedule_.items);
    return next();
  }

  // Has no steps when the cluster is done.
  BANKSHOT_DEVICE Work next() {
    const Work work = schedule_.work(item_, layer_);
    item_ += schedule_.workers.value();
    return work;
  }

 private:
  const Schedule& schedule_;
  int layer_, item_;
};

}  // namespace bankshot::kernels::hopper
