// Integer arithmetic, carry chains, bits, logic and shifts.
#include "forms.cuh"

#define ARITHMETIC(type)   \
  BINARY("add", type);     \
  BINARY("sub", type);     \
  BINARY("mul.lo", type);  \
  BINARY("mul.hi", type);  \
  TERNARY("mad.lo", type); \
  TERNARY("mad.hi", type); \
  TERNARY("sad", type);    \
  BINARY("div", type);     \
  BINARY("rem", type);     \
  BINARY("min", type);     \
  BINARY("max", type);     \
  FORM(type, "shr." #type " d, " #type "a, countb")

#define SIGNED(type)  \
  ARITHMETIC(type);   \
  UNARY("abs", type); \
  UNARY("neg", type)

#define WIDENING(type, wide)                                  \
  FORM(wide, "mul.wide." #type " d, " #type "a, " #type "b"); \
  FORM(wide, "mad.wide." #type " d, " #type "a, " #type "b, " #wide "c")

#define WORDS(type)                                          \
  BINARY("mul24.lo", type);                                  \
  BINARY("mul24.hi", type);                                  \
  TERNARY("mad24.lo", type);                                 \
  TERNARY("mad24.hi", type);                                 \
  TERNARY("dp4a.u32", type);                                 \
  TERNARY("dp4a.s32", type);                                 \
  TERNARY("dp2a.lo.u32", type);                              \
  TERNARY("dp2a.lo.s32", type);                              \
  TERNARY("dp2a.hi.u32", type);                              \
  TERNARY("dp2a.hi.s32", type);                              \
  FORM(type, "szext.clamp." #type " d, " #type "a, countb"); \
  FORM(type, "szext.wrap." #type " d, " #type "a, countb")

#define OF_TWO_WORDS(opcode) FORM(b32, opcode " d, b32a, b32b")

#define CARRIES(type, a, b, c)                                                                                         \
  FORM(type, "add.cc." #type " d, " a ", " b "; addc." #type " d, d, " c);                                             \
  FORM(type, "add.cc." #type " d, " a ", " c "; addc.cc." #type " d, " a ", " b "; addc." #type " d, d, 0");           \
  FORM(type, "sub.cc." #type " d, " a ", " b "; subc." #type " d, d, " c);                                             \
  FORM(type, "sub.cc." #type " d, " a ", " c "; subc.cc." #type " d, " a ", " b "; subc." #type " d, d, 0");           \
  FORM(type, "sub.cc." #type " d, " a ", " b "; addc." #type " d, 0, 0");                                              \
  FORM(type, "add.cc." #type " d, " a ", " b "; subc." #type " d, 0, 0");                                              \
  FORM(type, "mad.lo.cc." #type " d, " a ", " b ", " c "; madc.hi." #type " d, " a ", " b ", d");                      \
  FORM(type, "mad.hi.cc." #type " d, " a ", " b ", " c "; madc.lo." #type " d, " a ", " b ", d");                      \
  FORM(type, "add.cc." #type " d, " a ", " c "; madc.lo.cc." #type " d, " a ", " b ", " c "; addc." #type " d, d, 0"); \
  FORM(type, "add.cc." #type " d, " a ", " c "; madc.hi.cc." #type " d, " a ", " b ", " c "; addc." #type " d, d, 0"); \
  FORM(type, "add.cc." #type " d, " a ", " b "; @pa add.cc." #type " d, " a ", " c "; addc." #type " d, d, 0")

#define NUMBERS(type)                                        \
  CARRIES(type, #type "a", #type "b", #type "c");            \
  FORM(b32, "bfind." #type " d, " #type "a");                \
  FORM(b32, "bfind.shiftamt." #type " d, " #type "a");       \
  FORM(type, "bfe." #type " d, " #type "c, counta, countb"); \
  FORM(type, "bfe." #type " d, " #type "a, 5, 9")

#define LOGIC(type)                                  \
  BINARY("and", type);                               \
  BINARY("or", type);                                \
  BINARY("xor", type);                               \
  UNARY("not", type);                                \
  UNARY("cnot", type);                               \
  FORM(type, "shl." #type " d, " #type "a, countb"); \
  FORM(type, "shr." #type " d, " #type "a, countb")

#define BITS(type)                                                       \
  FORM(b32, "popc." #type " d, " #type "a");                             \
  FORM(b32, "clz." #type " d, " #type "a");                              \
  UNARY("brev", type);                                                   \
  FORM(type, "bfi." #type " d, " #type "c, " #type "a, counta, countb"); \
  FORM(type, "bfi." #type " d, " #type "a, " #type "b, 5, 9")

FORMS {
  ARITHMETIC(u16);
  ARITHMETIC(u32);
  ARITHMETIC(u64);
  SIGNED(s16);
  SIGNED(s32);
  SIGNED(s64);
  WIDENING(u16, u32);
  WIDENING(s16, s32);
  WIDENING(u32, u64);
  WIDENING(s32, s64);
  WORDS(u32);
  WORDS(s32);
  BINARY("add.sat", s32);
  BINARY("sub.sat", s32);
  TERNARY("mad.hi.sat", s32);
  TERNARY("mad24.hi.sat", s32);
  BINARY("min.relu", s32);
  BINARY("max.relu", s32);
  OF_TWO_WORDS("add.u16x2");
  OF_TWO_WORDS("add.s16x2");
  OF_TWO_WORDS("min.u16x2");
  OF_TWO_WORDS("max.u16x2");
  OF_TWO_WORDS("min.s16x2");
  OF_TWO_WORDS("max.s16x2");
  OF_TWO_WORDS("min.relu.s16x2");
  OF_TWO_WORDS("max.s16x2.relu");
  FORM(s32, "div.s32 d, s32a, -7");
  FORM(s32, "mul.wide.s16 d, s16a, -3");
  FORM(s64, "mul.wide.s32 d, s32a, -3");
  FORM(s32, "mov.b32 d, s32c; @!pa add.s32 d, s32a, s32b");
  FORM(s64, "mov.b64 d, s64c; @pa mul.wide.s32 d, s32a, s32b");
  FORM(u16, "add.u16 d, u16a, u16b; shr.u16 d, d, 1");

  NUMBERS(u32);
  NUMBERS(s32);
  NUMBERS(u64);
  NUMBERS(s64);
  BITS(b32);
  BITS(b64);
  FORM(b32,
       ".reg .b32 base, offset; and.b32 base, counta, 31; rem.u32 offset, countb, 65; sub.s32 offset, offset, 32;"
       " fns.b32 d, b32c, base, offset");
  FORM(b32,
       ".reg .b32 base, offset; and.b32 base, counta, 31; and.b32 offset, countb, 7; sub.s32 offset, offset, 3;"
       " fns.b32 d, b32c, base, offset");
  FORM(b32, "bmsk.clamp.b32 d, counta, countb");
  FORM(b32, "bmsk.wrap.b32 d, counta, countb");
  TERNARY("prmt", b32);
  FORM(b32, "prmt.b32.f4e d, b32a, b32b, b32c");
  FORM(b32, "prmt.b32.b4e d, b32a, b32b, b32c");
  FORM(b32, "prmt.b32.rc8 d, b32a, b32b, b32c");
  FORM(b32, "prmt.b32.ecl d, b32a, b32b, b32c");
  FORM(b32, "prmt.b32.ecr d, b32a, b32b, b32c");
  FORM(b32, "prmt.b32.rc16 d, b32a, b32b, b32c");

  LOGIC(b16);
  LOGIC(b32);
  LOGIC(b64);
  PREDICATE("and.pred p, pa, pb");
  PREDICATE("or.pred p, pa, !pb");
  PREDICATE("xor.pred p, pa, pb");
  PREDICATE("not.pred p, pa");
  FORM(b32, "lop3.b32 d, b32a, b32b, b32c, 0x96");
  FORM(b32, "lop3.b32 d, b32a, b32b, b32c, 0x1b");
  FORM(b32, "lop3.b32 d, b32a, b32b, b32c, (0xf0 & 0xcc) | ~0xaa & 0xff");
  FORM(b32, "lop3.or.b32 d|p, b32a, b32b, b32c, 0x80, pa; @p not.b32 d, d");
  PREDICATE("lop3.and.b32 _|p, b32a, b32b, b32c, 0x40, pa");
  FORM(b32, "shf.l.wrap.b32 d, b32a, b32c, countb");
  FORM(b32, "shf.l.clamp.b32 d, b32a, b32c, countb");
  FORM(b32, "shf.r.wrap.b32 d, b32a, b32c, countb");
  FORM(b32, "shf.r.clamp.b32 d, b32a, b32c, countb");
}

int main(int argc, char** argv) { return conformance::print_digests(argc, argv); }
