// The library's calls on arrays: their shapes are checked, and a refusal becomes an exception.
#pragma once

#include <functional>

#include "operand.hpp"

namespace bankshot::python {

// Gives that many bytes of the caller's framework, which stay the call's until its work on the stream is done.
using Allocate = std::function<void*(std::size_t bytes)>;

// For arguments that are complete but for their size and workspace.
void gemm(bankshot_gemm_args args, int device, bankshot_stream stream, const Allocate& allocate);

void matmul(const Operand& a, const Operand& b, const Operand& out, bankshot_stream stream, const Allocate& allocate);
void add(const Operand& a, const Operand& b, const Operand& out, bankshot_stream stream);
void transpose(const Operand& x, const Operand& out, bankshot_stream stream);

}  // namespace bankshot::python
