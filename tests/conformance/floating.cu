// f16, bf16, f32 and f64 arithmetic that has one right answer.
#include "forms.cuh"

#define ROUNDINGS(SHAPE, name, modifiers, type) \
  SHAPE(name ".rn" modifiers, type);            \
  SHAPE(name ".rz" modifiers, type);            \
  SHAPE(name ".rm" modifiers, type);            \
  SHAPE(name ".rp" modifiers, type)

#define SUMS_AND_PRODUCTS(modifiers, type)    \
  BINARY("add" modifiers, type);              \
  ROUNDINGS(BINARY, "add", modifiers, type);  \
  ROUNDINGS(BINARY, "sub", modifiers, type);  \
  ROUNDINGS(BINARY, "mul", modifiers, type);  \
  ROUNDINGS(TERNARY, "fma", modifiers, type); \
  TERNARY("mad.rz" modifiers, type)

#define SIGNS_AND_EXTREMES(modifiers, type) \
  UNARY("abs" modifiers, type);             \
  UNARY("neg" modifiers, type);             \
  BINARY("min" modifiers, type);            \
  BINARY("max" modifiers, type)

#define SPECIAL_EXTREMES(modifiers, type)       \
  BINARY("min" modifiers ".NaN", type);         \
  BINARY("max" modifiers ".NaN", type);         \
  BINARY("min" modifiers ".xorsign.abs", type); \
  BINARY("max" modifiers ".xorsign.abs", type); \
  BINARY("max" modifiers ".NaN.xorsign.abs", type)

#define IEEE(modifiers, type)                \
  SUMS_AND_PRODUCTS(modifiers, type);        \
  SIGNS_AND_EXTREMES(modifiers, type);       \
  ROUNDINGS(BINARY, "div", modifiers, type); \
  ROUNDINGS(UNARY, "rcp", modifiers, type);  \
  ROUNDINGS(UNARY, "sqrt", modifiers, type)

#define HALF_ARITHMETIC(modifiers, type) \
  BINARY("add" modifiers, type);         \
  BINARY("sub.rn" modifiers, type);      \
  BINARY("mul" modifiers, type);         \
  TERNARY("fma.rn" modifiers, type)

#define HALF(modifiers, type)          \
  HALF_ARITHMETIC(modifiers, type);    \
  SIGNS_AND_EXTREMES(modifiers, type); \
  SPECIAL_EXTREMES(modifiers, type);   \
  TERNARY("fma.rn" modifiers ".relu", type)

#define F16(type)                \
  HALF("", type);                \
  HALF(".ftz", type);            \
  HALF_ARITHMETIC(".sat", type); \
  HALF_ARITHMETIC(".ftz.sat", type)

// Any of the operands may be the NaN that a tensor copy fills in.
#define OUT_OF_BOUNDS(modifiers, type, nan)                                                                        \
  FORM(type, "selp." REGISTER_##type " d, " nan ", " #type "a, pa; fma.rn.oob" modifiers "." #type " d, d, " #type \
                                     "b, " #type "c");                                                             \
  FORM(type, "selp." REGISTER_##type " d, " nan ", " #type "b, pa; fma.rn.oob" modifiers "." #type " d, " #type    \
                                     "a, d, " #type "c");                                                          \
  FORM(type, "selp." REGISTER_##type " d, " nan ", " #type "c, pa; fma.rn.oob" modifiers "." #type " d, " #type    \
                                     "a, " #type "b, d")

FORMS {
  IEEE("", f32);
  IEEE(".ftz", f32);
  IEEE("", f64);
  SUMS_AND_PRODUCTS(".sat", f32);
  SUMS_AND_PRODUCTS(".ftz.sat", f32);
  SPECIAL_EXTREMES("", f32);
  SPECIAL_EXTREMES(".ftz", f32);
  BINARY("copysign", f32);
  BINARY("copysign", f64);
  FORM(f32, "mov.b32 d, f32c; @pa add.rm.sat.f32 d, f32a, f32b");

  F16(f16);
  F16(f16x2);
  HALF("", bf16);
  HALF("", bf16x2);
  OUT_OF_BOUNDS("", f16, "0x7ff7");
  OUT_OF_BOUNDS(".relu", f16x2, "0xfff77ff7");
  OUT_OF_BOUNDS(".relu", bf16, "0x7ff7");
  OUT_OF_BOUNDS("", bf16x2, "0x7ff7fff7");
}

int main(int argc, char** argv) { return conformance::print_digests(argc, argv); }
