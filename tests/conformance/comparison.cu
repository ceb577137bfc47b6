// setp, set, selp, slct and testp.
#include "forms.cuh"

#define SETP(test, type) PREDICATE("setp." test "." #type " p, " #type "a, " #type "b")
#define SETP_BOTH(test, type, c) \
  FORM(b32, "setp." test "." #type " p|q, " #type "a, " #type "b" c "; selp.b32 d, 1, 0, p; @q add.u32 d, d, 2")
#define SET(test, result, type) FORM(result, "set." test "." #result "." #type " d, " #type "a, " #type "b")
#define SET_WITH(test, result, type, c) FORM(result, "set." test "." #result "." #type " d, " #type "a, " #type "b, " c)

#define EQUALITY(type) \
  SETP("eq", type);    \
  SETP("ne", type)

#define ORDER(type) \
  EQUALITY(type);   \
  SETP("lt", type); \
  SETP("le", type); \
  SETP("gt", type); \
  SETP("ge", type); \
  SET("lt", u32, type)

#define UNSIGNED(type) \
  ORDER(type);         \
  SETP("lo", type);    \
  SETP("ls", type);    \
  SETP("hi", type);    \
  SETP("hs", type)

#define FLOATING(type) \
  ORDER(type);         \
  SETP("equ", type);   \
  SETP("neu", type);   \
  SETP("ltu", type);   \
  SETP("leu", type);   \
  SETP("gtu", type);   \
  SETP("geu", type);   \
  SETP("num", type);   \
  SETP("nan", type)

#define COMBINED(type)                 \
  SETP_BOTH("lt", type, "");           \
  SETP_BOTH("ge.and", type, ", pa");   \
  SETP_BOTH("ne.or", type, ", !pa");   \
  SETP_BOTH("le.xor", type, ", pa");   \
  SET_WITH("gt.and", s32, type, "pa"); \
  SET_WITH("eq.xor", u32, type, "!pa")

#define SELECT(type)                                                \
  FORM(type, "selp." #type " d, " #type "a, " #type "c, pa");       \
  FORM(type, "slct." #type ".s32 d, " #type "a, " #type "c, s32b"); \
  FORM(type, "slct." #type ".f32 d, " #type "a, " #type "c, f32b"); \
  FORM(type, "slct.ftz." #type ".f32 d, " #type "a, " #type "c, f32b")

#define CLASSES(type)                                    \
  PREDICATE("testp.finite." #type " p, " #type "a");     \
  PREDICATE("testp.infinite." #type " p, " #type "a");   \
  PREDICATE("testp.number." #type " p, " #type "a");     \
  PREDICATE("testp.notanumber." #type " p, " #type "a"); \
  PREDICATE("testp.normal." #type " p, " #type "a");     \
  PREDICATE("testp.subnormal." #type " p, " #type "a")

FORMS {
  EQUALITY(b16);
  EQUALITY(b32);
  EQUALITY(b64);
  ORDER(s16);
  ORDER(s32);
  ORDER(s64);
  UNSIGNED(u16);
  UNSIGNED(u32);
  UNSIGNED(u64);
  FLOATING(f16);
  FLOATING(bf16);
  FLOATING(f32);
  FLOATING(f64);
  COMBINED(s32);
  COMBINED(u64);
  COMBINED(f32);
  COMBINED(f64);
  COMBINED(f16x2);
  COMBINED(bf16x2);
  PREDICATE("setp.lt.and.f16 p, f16a, f16b, pa");
  PREDICATE("mov.pred p, pa; setp.lt.or.s32 p|q, s32a, s32b, p; xor.pred p, p, q");
  PREDICATE("mov.pred p, pa; @p setp.lt.s32 p, s32a, s32b");
  PREDICATE("setp.gt.f32 p, f32a, 0f3F800000");
  PREDICATE("setp.gt.f64 p, f64a, 1.5");
  PREDICATE("setp.lt.s16 p, s16a, -2");
  SETP("eq.ftz", f32);
  SETP("ltu.ftz", f32);
  SETP("eq.ftz", f16);
  SETP("gt.ftz", f16);
  SETP_BOTH("geu.ftz", f16x2, "");

  SET("le", f32, s32);
  SET("neu", f32, f64);
  SET("le.ftz", f32, f32);
  SET("le", f16, f16);
  SET("le.ftz", f16, f16);
  SET("le", f16, f32);
  SET("le.ftz", f16, f32);
  SET("le", f16, s32);
  SET("le", f16, f64);
  SET("le", bf16, f16);
  SET("le", bf16, u64);
  SET("le", bf16, f32);
  SET("le", u16, f16);
  SET("le", s16, bf16);
  SET("le", f16x2, f16x2);
  SET("le.ftz", f16x2, f16x2);
  SET("gtu", bf16x2, bf16x2);
  SET("le", u32, f16x2);
  SET("le", s32, bf16x2);
  SET_WITH("lt.or", f16x2, f16x2, "pa");

  SELECT(b16);
  SELECT(s32);
  SELECT(u64);
  SELECT(f32);
  SELECT(f64);
  FORM(f32, "selp.f32 d, 0f3F800000, 2.5, pa");
  FORM(f64, "selp.f64 d, 0d3FF0000000000000, 2.5, pa");
  CLASSES(f32);
  CLASSES(f64);
}

int main(int argc, char** argv) { return conformance::print_digests(argc, argv); }
