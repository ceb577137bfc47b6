#pragma once

#include <cstddef>

#include "runtime/work.hpp"

// Each kind of copy and fill is reduced to one form. Making one checks it, and fails the call as the driver would.
namespace bankshot::runtime {

Copy make_copy(Context& context, const cudaMemcpy3DParms& parameters);
Copy make_copy(Context& context, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
Copy make_copy(Context& context, void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t width, std::size_t height, cudaMemcpyKind kind);
Copy copy_to_symbol(Context& context, const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                    cudaMemcpyKind kind);
Copy copy_from_symbol(Context& context, void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                      cudaMemcpyKind kind);
Fill make_fill(Context& context, const cudaMemsetParams& parameters);

// For a copy of which one side is in device memory whatever `kind` says.
void require_direction(cudaMemcpyKind kind, cudaMemcpyKind with_host);

// These check again: a graph may outlive its memory.
void run_copy(Context& context, const Copy& copy);
void run_fill(Context& context, const Fill& fill);

}  // namespace bankshot::runtime
