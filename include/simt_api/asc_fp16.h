// Ascend C's cache-hinted loads and stores for `half` and `half2`, which CUDA calls by the same names.
#pragma once

#include <cuda_fp16.h>

#include "simt_api/device_functions.h"
