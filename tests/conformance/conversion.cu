// cvt, between every two types.
#include "forms.cuh"

#define CVT(modifiers, to, from) FORM(to, "cvt" modifiers "." #to "." #from " d, " #from "a")

#define ROUNDED(modifiers, to, from) \
  CVT(".rn" modifiers, to, from);    \
  CVT(".rz" modifiers, to, from);    \
  CVT(".rm" modifiers, to, from);    \
  CVT(".rp" modifiers, to, from)

#define WHOLE(modifiers, to, from) \
  CVT(".rni" modifiers, to, from); \
  CVT(".rzi" modifiers, to, from); \
  CVT(".rmi" modifiers, to, from); \
  CVT(".rpi" modifiers, to, from)

#define WITH_FLOATS(integer)     \
  ROUNDED("", f16, integer);     \
  ROUNDED("", f32, integer);     \
  ROUNDED("", f64, integer);     \
  CVT(".rn.sat", f32, integer);  \
  WHOLE("", integer, f16);       \
  WHOLE("", integer, f32);       \
  WHOLE("", integer, f64);       \
  CVT(".rpi.ftz", integer, f32); \
  CVT(".rmi.ftz.sat", integer, f32)

#define WITH_BF16(integer)    \
  ROUNDED("", bf16, integer); \
  WHOLE("", integer, bf16)

#define FROM_INTEGER(from) \
  CVT("", u8, from);       \
  CVT("", s8, from);       \
  CVT("", u16, from);      \
  CVT("", s16, from);      \
  CVT("", u32, from);      \
  CVT("", s32, from);      \
  CVT("", u64, from);      \
  CVT("", s64, from);      \
  WITH_FLOATS(from)

// .sat is only allowed where it can matter.
#define SATURATED_TO_BYTES(from) \
  CVT(".sat", u8, from);         \
  CVT(".sat", s8, from)

#define SATURATED_TO_SHORTS(from) \
  SATURATED_TO_BYTES(from);       \
  CVT(".sat", u16, from);         \
  CVT(".sat", s16, from)

#define CLAMPED(SHAPE, to)         \
  SHAPE(".rn.relu", to, f32);      \
  SHAPE(".rz.relu", to, f32);      \
  SHAPE(".rn.satfinite", to, f32); \
  SHAPE(".rz.satfinite", to, f32); \
  SHAPE(".rn.relu.satfinite", to, f32)

#define PAIR(modifiers, to, from) FORM(b32, "cvt" modifiers "." #to "." #from " d, f32a, f32b")
#define TF32(modifiers) FORM(b32, "cvt" modifiers ".tf32.f32 d, f32a")

#define FP8(modifiers, type)                                             \
  FORM(b16, "cvt.rn.satfinite" modifiers "." type ".f32 d, f32a, f32b"); \
  FORM(b16, "cvt.rn.satfinite" modifiers "." type ".f16x2 d, f16x2a");   \
  FORM(b32, "cvt.rn" modifiers ".f16x2." type " d, b16a")

#define PACK(type) FORM(b32, "cvt.pack.sat." type ".s32.b32 d, s32a, s32b, b32c")

FORMS {
  FROM_INTEGER(u8);
  FROM_INTEGER(s8);
  FROM_INTEGER(u16);
  FROM_INTEGER(s16);
  FROM_INTEGER(u32);
  FROM_INTEGER(s32);
  FROM_INTEGER(u64);
  FROM_INTEGER(s64);
  WITH_BF16(u16);
  WITH_BF16(s16);
  WITH_BF16(u32);
  WITH_BF16(s32);
  WITH_BF16(u64);
  WITH_BF16(s64);
  CVT(".sat", s8, u8);
  CVT(".sat", u8, s8);
  CVT(".sat", u64, s8);
  SATURATED_TO_BYTES(u16);
  SATURATED_TO_BYTES(s16);
  CVT(".sat", s16, u16);
  CVT(".sat", u16, s16);
  CVT(".sat", u32, s16);
  SATURATED_TO_SHORTS(u32);
  SATURATED_TO_SHORTS(s32);
  CVT(".sat", s32, u32);
  CVT(".sat", u32, s32);
  CVT(".sat", u64, s32);
  SATURATED_TO_SHORTS(u64);
  SATURATED_TO_SHORTS(s64);
  CVT(".sat", u32, u64);
  CVT(".sat", s32, u64);
  CVT(".sat", s64, u64);
  CVT(".sat", u32, s64);
  CVT(".sat", s32, s64);
  CVT(".sat", u64, s64);

  // Registers wider than the type.
  FORM(b32, "cvt.s8.s32 d, s32a");
  FORM(b32, "cvt.u16.s8 d, s32a");
  FORM(b64, "cvt.s16.u32 d, b64a");
  FORM(b64, "cvt.u32.s16 d, b64a");
  FORM(b64, "cvt.s64.s32 d, b64a");
  FORM(b32, "cvt.rzi.s8.f32 d, f32a");
  FORM(b64, "cvt.rzi.s32.f32 d, f32a");
  FORM(b32, "cvt.rn.f32.s8 d, b32a");

  WHOLE("", f16, f16);
  WHOLE("", bf16, bf16);
  WHOLE("", f32, f32);
  WHOLE(".ftz", f32, f32);
  WHOLE("", f64, f64);
  CVT(".rni.sat", f32, f32);
  CVT("", f16, f16);
  CVT("", bf16, bf16);
  CVT("", f32, f32);
  CVT("", f64, f64);
  CVT(".ftz", f32, f32);
  CVT(".sat", f16, f16);
  CVT(".sat", f32, f32);
  CVT(".ftz.sat", f32, f32);
  CVT(".sat", f64, f64);

  CVT("", f32, f16);
  CVT(".ftz", f32, f16);
  CVT(".sat", f32, f16);
  CVT("", f32, bf16);
  CVT(".ftz", f32, bf16);
  CVT("", f64, f16);
  CVT("", f64, bf16);
  CVT("", f64, f32);
  CVT(".ftz", f64, f32);
  CVT(".sat", f64, f32);
  ROUNDED("", f32, f64);
  ROUNDED(".ftz", f32, f64);
  CVT(".rz.sat", f32, f64);
  ROUNDED("", f16, f64);
  ROUNDED("", bf16, f64);
  ROUNDED("", f16, f32);
  ROUNDED(".ftz", f16, f32);
  ROUNDED(".sat", f16, f32);
  ROUNDED("", bf16, f32);
  ROUNDED(".ftz", bf16, f32);
  ROUNDED("", f16, bf16);
  ROUNDED("", bf16, f16);

  CLAMPED(CVT, f16);
  CLAMPED(CVT, bf16);
  CLAMPED(PAIR, f16x2);
  CLAMPED(PAIR, bf16x2);
  PAIR(".rn", f16x2, f32);
  PAIR(".rz", f16x2, f32);
  PAIR(".rn", bf16x2, f32);
  PAIR(".rz", bf16x2, f32);
  TF32(".rna");
  TF32(".rna.satfinite");
  TF32(".rn");
  TF32(".rz");
  TF32(".rn.relu");
  TF32(".rz.relu");
  FP8("", "e4m3x2");
  FP8("", "e5m2x2");
  FP8(".relu", "e4m3x2");
  FP8(".relu", "e5m2x2");

  FORM(b32, "cvt.pack.sat.u16.s32 d, s32a, s32b");
  FORM(b32, "cvt.pack.sat.s16.s32 d, s32a, s32b");
  PACK("u8");
  PACK("s8");
  PACK("u4");
  PACK("s4");
  PACK("u2");
  PACK("s2");
}

int main(int argc, char** argv) { return conformance::print_digests(argc, argv); }
