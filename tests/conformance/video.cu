// The video instructions, scalar and SIMD.
#include "forms.cuh"

#define VIDEO(text) FORM(b32, text)

#define EACH_SIGN_OF_D_AND_A(SHAPE, name, b) \
  SHAPE(name ".u32.u32" b);                  \
  SHAPE(name ".u32.s32" b);                  \
  SHAPE(name ".s32.u32" b);                  \
  SHAPE(name ".s32.s32" b)
#define EACH_SIGN(SHAPE, name)               \
  EACH_SIGN_OF_D_AND_A(SHAPE, name, ".u32"); \
  EACH_SIGN_OF_D_AND_A(SHAPE, name, ".s32")

#define SCALAR(opcode)                            \
  VIDEO(opcode " d, b32a, b32b");                 \
  VIDEO(opcode ".add d, b32a.b2, b32b.h0, b32c"); \
  VIDEO(opcode ".sat d, b32a, b32b");             \
  VIDEO(opcode ".sat.add d, b32a.h1, b32b.b0, b32c")

#define SHIFT(opcode)                     \
  VIDEO(opcode ".clamp d, b32a, countb"); \
  VIDEO(opcode ".wrap.add d, b32a.b1, countb.h0, b32c")

#define SATURATED_SHIFT(opcode) VIDEO(opcode ".sat.wrap d, b32a, countb")

#define MULTIPLY_ADD(opcode)                           \
  VIDEO(opcode " d, b32a, b32b, b32c");                \
  VIDEO(opcode ".sat d, b32a, b32b, b32c");            \
  VIDEO(opcode ".sat.shr7 d, b32a.h0, b32b.b1, b32c"); \
  VIDEO(opcode ".po.shr15 d, b32a.h1, b32b.h0, b32c"); \
  VIDEO(opcode ".sat d, -b32a.h0, b32b.h1, b32c");     \
  VIDEO(opcode ".sat d, -b32a.h0, -b32b.h1, b32c");    \
  VIDEO(opcode ".sat.shr7 d, b32a.b0, b32b.h1, -b32c")

#define SIMD_WITH_SIGNS(opcode, mask, a, b)                   \
  VIDEO(opcode " d, b32a, b32b, b32c");                       \
  VIDEO(opcode ".sat d, b32a, b32b, b32c");                   \
  VIDEO(opcode ".add d, b32a, b32b, b32c");                   \
  VIDEO(opcode ".sat d" mask ", b32a" a ", b32b" b ", b32c"); \
  VIDEO(opcode ".add d" mask ", b32a" a ", b32b" b ", b32c")

#define SIMD(name)                                                    \
  SIMD_WITH_SIGNS(name "2.u32.u32.u32", ".h1", ".h03", ".h21");       \
  SIMD_WITH_SIGNS(name "2.s32.s32.s32", ".h0", ".h11", ".h02");       \
  SIMD_WITH_SIGNS(name "4.u32.u32.u32", ".b31", ".b0527", ".b1144");  \
  SIMD_WITH_SIGNS(name "4.s32.s32.s32", ".b210", ".b7031", ".b6420"); \
  VIDEO(name "4.u32.s32.u32.sat d, b32a, b32b, b32c")

#define SET(test)                                                 \
  VIDEO("vset.s32.u32." test " d, b32a, b32b");                   \
  VIDEO("vset.u32.u32." test ".add d, b32a.b1, b32b.b0, b32c");   \
  VIDEO("vset2.u32.u32." test " d, b32a, b32b, b32c");            \
  VIDEO("vset2.s32.s32." test ".add d.h0, b32a, b32b.h23, b32c"); \
  VIDEO("vset4.s32.s32." test " d.b20, b32a, b32b, b32c");        \
  VIDEO("vset4.u32.s32." test ".add d, b32a, b32b, b32c")

FORMS {
  EACH_SIGN(SCALAR, "vadd");
  EACH_SIGN(SCALAR, "vsub");
  EACH_SIGN(SCALAR, "vabsdiff");
  EACH_SIGN(SCALAR, "vmin");
  EACH_SIGN(SCALAR, "vmax");
  EACH_SIGN_OF_D_AND_A(SHIFT, "vshl", ".u32");
  EACH_SIGN_OF_D_AND_A(SHIFT, "vshr", ".u32");
  EACH_SIGN_OF_D_AND_A(SATURATED_SHIFT, "vshr", ".u32");
  EACH_SIGN(MULTIPLY_ADD, "vmad");
  SIMD("vadd");
  SIMD("vsub");
  SIMD("vavrg");
  SIMD("vabsdiff");
  SIMD("vmin");
  SIMD("vmax");
  SET("eq");
  SET("ne");
  SET("lt");
  SET("le");
  SET("gt");
  SET("ge");
}

int main(int argc, char** argv) { return conformance::print_digests(argc, argv); }
