// The video instructions, scalar and SIMD.
#include "forms.cuh"

#define VIDEO(text) FORM(b32, text)

#define SCALAR_WITH_SIGNS(name, types, mode, b)              \
  VIDEO(name types mode " d, b32a, " b);                     \
  VIDEO(name types ".sat" mode " d, b32a, " b);              \
  VIDEO(name types ".sat" mode " d, b32a.h1, " b ".b0");     \
  VIDEO(name types mode ".add d, b32a.b2, " b ".h0, b32c");  \
  VIDEO(name types mode ".min d, b32a, " b ", b32c");        \
  VIDEO(name types ".sat" mode ".max d, b32a, " b ", b32c"); \
  VIDEO(name types mode " d.h1, b32a, " b ".b1, b32c");      \
  VIDEO(name types ".sat" mode " d.b2, b32a.b3, " b ".h0, b32c")

#define SCALAR(name)                                   \
  SCALAR_WITH_SIGNS(name, ".u32.u32.u32", "", "b32b"); \
  SCALAR_WITH_SIGNS(name, ".s32.s32.s32", "", "b32b"); \
  SCALAR_WITH_SIGNS(name, ".s32.u32.s32", "", "b32b")

#define SHIFT(name)                                            \
  SCALAR_WITH_SIGNS(name, ".u32.u32.u32", ".clamp", "countb"); \
  SCALAR_WITH_SIGNS(name, ".s32.s32.u32", ".wrap", "countb")

#define MULTIPLY_ADD(types)                                  \
  VIDEO("vmad" types " d, b32a, b32b, b32c");                \
  VIDEO("vmad" types ".sat d, b32a, b32b, b32c");            \
  VIDEO("vmad" types ".sat.shr7 d, b32a.h0, b32b.b1, b32c"); \
  VIDEO("vmad" types ".po.shr15 d, b32a.h1, b32b.h0, b32c"); \
  VIDEO("vmad" types ".sat d, -b32a.h0, b32b.h1, b32c");     \
  VIDEO("vmad" types ".sat d, -b32a.h0, -b32b.h1, b32c");    \
  VIDEO("vmad" types ".sat.shr7 d, b32a.b0, b32b.h1, -b32c")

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
  VIDEO("vset.s32.s32." test ".max d, b32a.h1, b32b, b32c");      \
  VIDEO("vset.s32.s32." test " d.b1, b32a, b32b, b32c");          \
  VIDEO("vset2.u32.u32." test " d, b32a, b32b, b32c");            \
  VIDEO("vset2.s32.s32." test ".add d.h0, b32a, b32b.h23, b32c"); \
  VIDEO("vset4.s32.s32." test " d.b20, b32a, b32b, b32c");        \
  VIDEO("vset4.u32.s32." test ".add d, b32a, b32b, b32c")

FORMS {
  SCALAR("vadd");
  SCALAR("vsub");
  SCALAR("vabsdiff");
  SCALAR("vmin");
  SCALAR("vmax");
  SHIFT("vshl");
  SHIFT("vshr");
  MULTIPLY_ADD(".u32.u32.u32");
  MULTIPLY_ADD(".s32.s32.s32");
  MULTIPLY_ADD(".s32.u32.s32");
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
