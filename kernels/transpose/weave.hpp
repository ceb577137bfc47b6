// Transposes with a short side. One of the two matrices is then a few long runs, the strands. The other, if it is
// dense, is a single run in which the strands are woven together element by element.
#pragma once

#include "common/region.hpp"

namespace bankshot::kernels {

// `whole_vectors` says that both are made of aligned vectors, which square tiles handle well unless they are few.
bool suits_weave(const Region& in, const Region& out, int element_bytes, bool whole_vectors);

void launch_weave(const Region& in, const Region& out, int element_bytes, cudaStream_t stream);

}  // namespace bankshot::kernels
