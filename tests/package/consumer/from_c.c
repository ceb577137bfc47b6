#include <bankshot/bankshot.h>
#include <cuda_runtime_api.h>
#include <stddef.h>
#include <stdio.h>

/* A program that was compiled against version 0.1 passes this size. */
#define FIRST_STRUCT_SIZE (offsetof(bankshot_gemm_args, workspace_bytes) + sizeof(size_t))
_Static_assert(FIRST_STRUCT_SIZE == 216, "members may only be added at the end");

int main(void) {
  const float a[] = {1, 2, 3, 4};
  float* memory = NULL;
  cudaMallocManaged((void**)&memory, 2 * sizeof a, cudaMemAttachGlobal);
  cudaMemcpy(memory, a, sizeof a, cudaMemcpyHostToDevice);

  const bankshot_matrix in = {memory, 2, 0, BANKSHOT_ROW_MAJOR}, out = {memory + 4, 2, 0, BANKSHOT_ROW_MAJOR};
  const bankshot_gemm_args square = {.struct_size = FIRST_STRUCT_SIZE,
                                     .dtype = BANKSHOT_F32,
                                     .m = 2,
                                     .n = 2,
                                     .k = 2,
                                     .batch = 1,
                                     .a = in,
                                     .b = in,
                                     .d = out,
                                     .alpha = 1};
  const bankshot_status status = bankshot_gemm(&square, NULL);
  if (status != BANKSHOT_OK) puts(bankshot_status_message(status));
  return status == BANKSHOT_OK && cudaDeviceSynchronize() == cudaSuccess && memory[7] == 22 ? 0 : 1;
}
