#pragma once

#include <string>

#include "machine/cluster.hpp"
#include "model/finding.hpp"

namespace bankshot::machine {

// Who waits where in a cluster that cannot go on.
// `resident_clusters` is given if the rest of the grid cannot start.
Finding describe_deadlock(const Cluster& cluster, std::uint64_t resident_clusters = 0);
// For a cluster that may be waiting for one that --sample left out.
Finding describe_vain_wait(const Cluster& cluster);
// Where the threads of a cluster were when its time ran out.
Finding describe_timeout(const Cluster& cluster, double seconds);

}  // namespace bankshot::machine
