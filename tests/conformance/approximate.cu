// The approximate functions.
#include "forms.cuh"

#define SINGLE(SHAPE, opcode) \
  SHAPE(opcode, f32);         \
  SHAPE(opcode ".ftz", f32)

FORMS {
  SINGLE(BINARY, "div.approx");
  SINGLE(BINARY, "div.full");
  SINGLE(UNARY, "rcp.approx");
  SINGLE(UNARY, "sqrt.approx");
  SINGLE(UNARY, "rsqrt.approx");
  SINGLE(UNARY, "sin.approx");
  SINGLE(UNARY, "cos.approx");
  SINGLE(UNARY, "lg2.approx");
  SINGLE(UNARY, "ex2.approx");
  UNARY("tanh.approx", f32);
  UNARY("rcp.approx.ftz", f64);
  UNARY("rsqrt.approx", f64);
  UNARY("rsqrt.approx.ftz", f64);
  UNARY("ex2.approx", f16);
  UNARY("ex2.approx", f16x2);
  UNARY("ex2.approx.ftz", bf16);
  UNARY("ex2.approx.ftz", bf16x2);
  UNARY("tanh.approx", f16);
  UNARY("tanh.approx", f16x2);
  UNARY("tanh.approx", bf16);
  UNARY("tanh.approx", bf16x2);
}

int main(int argc, char** argv) { return conformance::print_digests(argc, argv); }
