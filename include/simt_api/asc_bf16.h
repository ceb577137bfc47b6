// Ascend C's cache-hinted loads and stores for its bfloat16 types.
#pragma once

#include <cuda_bf16.h>

#include "simt_api/device_functions.h"

using bfloat16_t = __nv_bfloat16;
using bfloat16x2_t = __nv_bfloat162;
