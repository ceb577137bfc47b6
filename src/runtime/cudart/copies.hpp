#pragma once

#include <cstddef>

#include "driver/copies.hpp"
#include "runtime/abi.hpp"

// The runtime API's ways of describing a copy, as the driver's one.
namespace bankshot::runtime {

Copy copy_of(Context& context, const cudaMemcpy3DParms& parameters);
Copy copy_of(Context& context, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
Copy copy_of(Context& context, void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
             std::size_t width, std::size_t height, cudaMemcpyKind kind);
Copy copy_to_symbol(Context& context, const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                    cudaMemcpyKind kind);
Copy copy_from_symbol(Context& context, void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                      cudaMemcpyKind kind);

cudaMemcpy3DParms parameters_of(const Copy& copy);

// For a copy of which one side is in device memory whatever `kind` says.
void require_direction(cudaMemcpyKind kind, cudaMemcpyKind with_host);

}  // namespace bankshot::runtime
