// When ptxas fuses a mul and an add or sub into an fma, and when it does not.
#include "forms.cuh"

// Each form flips a different bit pattern in its operands, or ptxas would share products between forms.
#define TEXT(number) #number
#define FRESH(type, salt, text)                                                                      \
  FORM(type, ".reg ." REGISTER_##type " a, b, c, e, m, n, x, y; xor." REGISTER_##type                \
       " a, " #type "a, " TEXT(salt) "; mov." REGISTER_##type " b, " #type "b; xor." REGISTER_##type \
       " c, " #type "c, " TEXT(salt) "; xor." REGISTER_##type " e, b, 5; " text)
#define OF(type, text) FRESH(type, __COUNTER__, text)
#define OP(name, type, operands) name "." #type " " operands "; "

#define AS_IT_IS(type) "mov." REGISTER_##type " d, x"
// f64 keeps the payloads of NaNs, and which one wins is up to ptxas, so min makes numbers of them.
#define WITHOUT_NAN(type) "min." #type " d, x, 1e300"
#define CASES(type, FINISH)                                                                                \
  OF(type, OP("mul", type, "m, a, b") OP("add", type, "x, m, c") FINISH(type));                            \
  OF(type, OP("mul", type, "m, a, b") OP("sub", type, "x, m, c") FINISH(type));                            \
  OF(type, OP("mul", type, "m, a, b") OP("sub", type, "x, c, m") FINISH(type));                            \
  OF(type, OP("mul.rn", type, "m, a, b") OP("add", type, "x, m, c") FINISH(type));                         \
  OF(type, OP("mul", type, "m, a, b") OP("add.rn", type, "x, m, c") FINISH(type));                         \
  OF(type, OP("mul", type, "m, a, b") OP("neg", type, "n, m") OP("add", type, "x, n, c") FINISH(type));    \
  OF(type, OP("mul", type, "m, a, b") OP("mul", type, "n, c, e") OP("sub", type, "x, m, n") FINISH(type)); \
  OF(type, OP("mul", type, "m, a, b") OP("mul", type, "n, c, e") OP("add", type, "x, n, m") FINISH(type)); \
  OF(type, OP("mul", type, "m, a, b") OP("add", type, "y, m, c") OP("sub", type, "x, y, m") FINISH(type)); \
  OF(type, OP("mul", type, "m, a, b") OP("add", type, "y, m, c") OP("fma.rn", type, "x, y, e, m") FINISH(type))
#define NEGATED_TWICE(type, FINISH) \
  OF(type, OP("mul", type, "m, a, b") OP("neg", type, "n, m") OP("sub", type, "x, n, c") FINISH(type))

FORMS {
  CASES(f32, AS_IT_IS);
  CASES(f16, AS_IT_IS);
  CASES(f16x2, AS_IT_IS);
  CASES(bf16, AS_IT_IS);
  CASES(bf16x2, AS_IT_IS);
  CASES(f64, WITHOUT_NAN);
  OF(f32, "mul.ftz.f32 m, a, b; add.ftz.f32 d, m, c");
  OF(f32, "mul.ftz.f32 m, a, b; add.f32 d, m, c");
  OF(f32, "mul.f32 m, a, b; add.sat.f32 d, m, c");
  OF(f32, "mul.sat.f32 m, a, b; add.f32 d, m, c");
  OF(f32, "mul.f32 m, a, 0f40490FDB; sub.f32 d, m, 0f3F490FDB");
  OF(f32, "mul.f32 m, a, b; mov.b32 n, m; add.f32 d, n, c");
  OF(f32, "mul.f32 m, a, b; abs.f32 n, m; add.f32 d, n, c");
  OF(f32, "mul.f32 m, a, b; add.f32 d, m, m");
  OF(f32, "mul.f32 m, a, b; mov.b32 d, e; @pa add.f32 d, m, c");
  OF(f32, "mul.f32 m, a, b; add.f32 x, m, c; xor.b32 d, x, m");
  OF(f32, "mul.f32 m, a, b; mul.f32 n, c, e; sub.f32 x, m, n; xor.b32 d, x, m");
  OF(f32, "mul.f32 m, a, b; mul.f32 n, c, e; sub.f32 x, m, n; add.f32 y, m, e; xor.b32 d, x, y");
  OF(f32, "mul.f32 m, a, b; mul.f32 n, c, e; sub.f32 x, m, n; add.f32 y, m, n; xor.b32 d, x, y");
  NEGATED_TWICE(f32, AS_IT_IS);
  NEGATED_TWICE(f16x2, AS_IT_IS);
  NEGATED_TWICE(f64, WITHOUT_NAN);
  // Registers that are assigned again.
  OF(f32, "mul.f32 a, a, b; add.f32 d, a, c");
  OF(f32, "mul.f32 m, a, b; xor.b32 a, a, e; add.f32 x, m, c; xor.b32 d, x, a");
  OF(f32, "mul.f32 m, a, b; add.f32 x, m, c; mul.f32 m, x, e; sub.f32 d, a, m");
  OF(f32, "mul.f32 m, a, b; sub.f32 m, m, c; mov.b32 d, m");
  OF(f32, "mul.f32 m, a, b; @pa mov.b32 m, e; add.f32 d, m, c");
  OF(f64, "mul.f64 a, a, b; sub.f64 x, c, a; " WITHOUT_NAN(f64));
  // Branches that ptxas removes.
  OF(f32, "mul.f32 m, a, b; mov.b32 d, e; @pa bra OVER; add.f32 d, m, c; OVER: mov.b32 x, d");
  OF(f32, "mul.f32 m, a, b; @pa bra OVER; xor.b32 c, c, e; OVER: sub.f32 d, m, c");
}

int main(int argc, char** argv) { return conformance::print_digests(argc, argv); }
