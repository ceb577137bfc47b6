#include "model/names.hpp"

#include <gtest/gtest.h>

#include <string>

namespace bankshot {
namespace {

TEST(Names, OfFunctions) {
  EXPECT_EQ(function_name("_Z6matmulILi16ELi0EEvPKfS1_Pfi"), "matmul<16, 0>");
  EXPECT_EQ(plain_function_name("_Z6matmulILi16ELi0EEvPKfS1_Pfi"), "matmul");
  EXPECT_EQ(parameters_of("_Z5scalePfi"), "(float*, int)");
  EXPECT_EQ(function_name("_ZN8__main__4main12_3clocals_3e7reverseB2v1B4cw51Ei"), "reverse");  // Numba's
  EXPECT_EQ(function_name("step_1a2b3c4d_cuda_kernel_forward"), "step");                       // Warp's
  EXPECT_EQ(function_name("step_1a2b3c4d_cuda_kernel_backward"), "step_backward");
  EXPECT_EQ(function_name("_helion_sums"), "sums");
  EXPECT_EQ(function_name("kernel_cutlass_row_sums__of__tensorptr_0"), "row_sums");
  EXPECT_EQ(function_name("plain_c"), "plain_c");
  EXPECT_EQ(plain_function_name("_ZN4tile4peekIfEET_PKS1_"), "tile::peek");
  EXPECT_EQ(plain_function_name("_ZNK4TileclEii"), "Tile::operator()");
}

TEST(Names, DoNotHoldAHashOfTheFolder) {
  EXPECT_EQ(function_name("__nv_static_21__643577a8_4_k_cu_main__Z1kPf"), "k");
  EXPECT_EQ(function_name("_ZN32_GLOBAL__N__643577a8_4_k_cu_main1kEPf"), "k");
  EXPECT_EQ(function_name("_ZN30_INTERNAL_643577a8_4_k_cu_main1kEPf"), "k");
}

TEST(Names, TooLongForTheDemanglerKeepTheirStart) {
  EXPECT_EQ(function_name("_ZN7cutlass13device_kernelI" + std::string(2000, 'i') + "EEvv"),
            "cutlass::device_kernel<...>");
}

TEST(Names, InAnyLanguage) {
  EXPECT_EQ(variable_name("_ZZ1kPfE12_u74e6_u7247"), "瓦片");
  EXPECT_EQ(unescaped("gr_u00f6_u00dfe"), "größe");
  EXPECT_EQ(unescaped("buffer_u4096"), "buffer_u4096");
  EXPECT_EQ(unescaped("row_u32"), "row_u32");
}

}  // namespace
}  // namespace bankshot
