#include "bankshot/bankshot.h"

const char* bankshot_status_message(bankshot_status status) {
  switch (status) {
    case BANKSHOT_OK: return "success";
    case BANKSHOT_BAD_STRUCT_SIZE: return "struct_size is not the size of the argument struct";
    case BANKSHOT_BAD_DTYPE: return "dtype is not fp16, bf16 or fp32, or the output type is unknown";
    case BANKSHOT_BAD_LAYOUT: return "a layout is unknown, or the operands of add or transpose differ in layout";
    case BANKSHOT_BAD_ACTIVATION: return "activation is not identity, ReLU, GELU, SiLU or tanh-GELU";
    case BANKSHOT_BAD_PATH: return "path is unknown or does not suit the dtype: mma takes fp16 and bf16, split fp32";
    case BANKSHOT_NEGATIVE_SIZE: return "a dimension or the batch count is negative";
    case BANKSHOT_TOO_LARGE: return "a matrix spans 2^40 bytes or more, or K is past its limit";
    case BANKSHOT_NULL_POINTER: return "a pointer that the call needs is null";
    case BANKSHOT_MISALIGNED_POINTER: return "a pointer is not aligned to its element type";
    case BANKSHOT_BAD_LEADING_DIMENSION: return "a leading dimension is shorter than the row or column it steps over";
    case BANKSHOT_BAD_BATCH_STRIDE: return "a batch stride is negative, or makes the output's matrices overlap";
    case BANKSHOT_OVERLAP: return "the output or the workspace overlaps another operand";
    case BANKSHOT_WORKSPACE_TOO_SMALL: return "the workspace is smaller than bankshot_gemm_workspace_size reports";
    case BANKSHOT_OUT_OF_MEMORY: return "there is not enough memory for the workspace";
    case BANKSHOT_NO_DEVICE: return "there is no CUDA device, or its driver is older than CUDA 13";
    case BANKSHOT_UNSUPPORTED_DEVICE: return "the library needs sm_80 or later, and path split needs sm_90";
    case BANKSHOT_CUDA_ERROR: return "a CUDA call failed; cudaGetLastError has the cause";
    case BANKSHOT_BAD_GATE: return "gated is 0 or 1, and a gated product needs an even n and a beta of 0";
    case BANKSHOT_BAD_FLAGS: return "constant has a bit that names no operand";
  }
  return "unknown status";
}
