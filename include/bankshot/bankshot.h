/* The C ABI of the Bankshot kernel library. docs/library.md has the contract; bankshot.hpp is the C++ API. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

/* The same type as cudaStream_t and CUstream. */
typedef struct CUstream_st* bankshot_stream;

/* Values never change; new ones are added at the end. */
typedef enum bankshot_status {
  BANKSHOT_OK = 0,
  BANKSHOT_BAD_STRUCT_SIZE = 1,
  BANKSHOT_BAD_DTYPE = 2,
  BANKSHOT_BAD_LAYOUT = 3,
  BANKSHOT_BAD_ACTIVATION = 4,
  BANKSHOT_BAD_PATH = 5,
  BANKSHOT_NEGATIVE_SIZE = 6,
  BANKSHOT_TOO_LARGE = 7,
  BANKSHOT_NULL_POINTER = 8,
  BANKSHOT_MISALIGNED_POINTER = 9,
  BANKSHOT_BAD_LEADING_DIMENSION = 10,
  BANKSHOT_BAD_BATCH_STRIDE = 11,
  BANKSHOT_OVERLAP = 12,
  BANKSHOT_WORKSPACE_TOO_SMALL = 13,
  BANKSHOT_OUT_OF_MEMORY = 14,
  BANKSHOT_NO_DEVICE = 15,
  BANKSHOT_UNSUPPORTED_DEVICE = 16,
  BANKSHOT_CUDA_ERROR = 17,
  BANKSHOT_BAD_GATE = 18,
  BANKSHOT_BAD_FLAGS = 19
} bankshot_status;

enum bankshot_dtype { BANKSHOT_F16 = 0, BANKSHOT_BF16 = 1, BANKSHOT_F32 = 2 };
enum bankshot_layout { BANKSHOT_ROW_MAJOR = 0, BANKSHOT_COL_MAJOR = 1 };
enum bankshot_activation {
  BANKSHOT_IDENTITY = 0,
  BANKSHOT_RELU = 1,
  BANKSHOT_GELU = 2,
  BANKSHOT_SILU = 3,
  BANKSHOT_GELU_TANH = 4
};
enum bankshot_output { BANKSHOT_OUTPUT_SAME = 0, BANKSHOT_OUTPUT_F32 = 1 };
enum bankshot_constant { BANKSHOT_CONSTANT_A = 1, BANKSHOT_CONSTANT_B = 2 };
enum bankshot_path {
  BANKSHOT_PATH_AUTO = 0,
  BANKSHOT_PATH_MMA = 1,  /* fp16 and bf16: the sm_80 kernels, on any device */
  BANKSHOT_PATH_SPLIT = 2 /* fp32 on Hopper's tensor cores */
};

/* A matrix in device memory, or a batch of them. Strides count elements. */
typedef struct bankshot_matrix {
  const void* data;     /* an output is written through this pointer too */
  int64_t ld;           /* from one row to the next, or from one column to the next if column-major */
  int64_t batch_stride; /* from one matrix to the next; 0 repeats an input */
  int32_t layout;       /* a bankshot_layout */
} bankshot_matrix;

/* Each argument struct starts with its own size, so that later versions can add members at the end. Members
   that a caller's struct lacks count as 0. */

/* D = activation(alpha * A * B + beta * C + bias), with A m x k, B k x n, and C and D m x n. */
typedef struct bankshot_gemm_args {
  size_t struct_size;
  int32_t dtype; /* a bankshot_dtype, for every operand unless `output` says otherwise */
  int32_t path;  /* a bankshot_path */
  int64_t m, n, k, batch;
  bankshot_matrix a, b, c, d;
  float alpha, beta;
  const void* bias;   /* n elements, added to every row; may be null */
  int32_t activation; /* a bankshot_activation */
  void* workspace;    /* null: the library allocates what it needs, in stream order */
  size_t workspace_bytes;
  int32_t gated;    /* 1: D is m x n/2, the activation of the first n/2 columns times the last n/2. beta must be 0 */
  int32_t output;   /* a bankshot_output: the type of C and D */
  int32_t constant; /* bankshot_constant bits: operands that no unfinished work writes, and that may be read early */
} bankshot_gemm_args;

/* out = a + b, all rows x cols and of one layout. */
typedef struct bankshot_add_args {
  size_t struct_size;
  int32_t dtype;
  int64_t rows, cols;
  bankshot_matrix a, b, out;
} bankshot_add_args;

/* out (cols x rows) is the transpose of in (rows x cols); both have one layout. */
typedef struct bankshot_transpose_args {
  size_t struct_size;
  int32_t dtype;
  int64_t rows, cols, batch;
  bankshot_matrix in, out;
} bankshot_transpose_args;

/* NOLINTEND(modernize-use-using, performance-enum-size) */

bankshot_status bankshot_gemm(const bankshot_gemm_args* args, bankshot_stream stream);
/* The workspace that this very call would use on the current device; often 0. */
bankshot_status bankshot_gemm_workspace_size(const bankshot_gemm_args* args, size_t* bytes);
bankshot_status bankshot_add(const bankshot_add_args* args, bankshot_stream stream);
bankshot_status bankshot_transpose(const bankshot_transpose_args* args, bankshot_stream stream);

/* A static sentence that names the cause. */
const char* bankshot_status_message(bankshot_status status);

#ifdef __cplusplus
}
#endif
