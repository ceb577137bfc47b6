#include "toolchain/target.hpp"

#include <gmock/gmock.h>

#include "model/error.hpp"
#include "toolchain/nvcc_flags.hpp"
#include "toolchain/words.hpp"

namespace bankshot::toolchain {
namespace {

using ::testing::ElementsAre;

CodeFlags flags_in(std::string_view line) { return NvccFlags::parse(split_at(line, " ")).code; }

// "PTX>cubin"
std::string target_of(std::string_view line, std::string_view device = "H100") {
  const Target target = target_for(flags_in(line), device_named(device));
  return target.ptx.number() + '>' + target.cubin.number();
}

std::string device_of(std::string_view line) {
  std::vector<Architecture> architectures;
  for (const Code& code : flags_in(line).codes()) architectures.push_back(code.output);
  const DeviceProfile* device = device_meant_by(architectures);
  return device == nullptr ? "none" : device->name;
}

TEST(Target, IsWhatTheDriverWouldChoose) {
  EXPECT_EQ(target_of(""), "90a>90a");
  EXPECT_EQ(target_of("-gencode arch=compute_90,code=sm_90 -gencode arch=compute_80,code=compute_80"), "90>90");
  EXPECT_EQ(target_of("-gencode=arch=compute_90a,code=sm_90a -gencode=arch=compute_90,code=[sm_90,compute_90]"),
            "90a>90a");
  EXPECT_EQ(target_of(R"(--generate-code=arch=compute_80,code=\"sm_90,compute_80\" -arch=compute_90)"), "80>90");
  EXPECT_EQ(target_of("-arch=sm_80"), "80>90");
  EXPECT_EQ(target_of("-arch=sm_80", "RTX 4090"), "80>80");
  EXPECT_EQ(target_of("-arch=compute_80 -code=sm_80,sm_86", "RTX 4090"), "80>86");
  EXPECT_EQ(target_of("-arch=sm_90a", "B200"), "90>100");
  EXPECT_EQ(target_of("-arch=all-major", "RTX 3060"), "80>80");
  EXPECT_EQ(target_of("-dlto -gencode arch=compute_90,code=lto_90"), "90>90");
  EXPECT_THROW(target_of("-gencode arch=compute_80,code=sm_80"), Error);
}

TEST(Target, TheDeviceIsTheOneThatWasBuiltFor) {
  EXPECT_EQ(device_of("-arch=sm_89"), "RTX 4090");
  EXPECT_EQ(device_of("-arch=sm_120"), "RTX 5090");
  EXPECT_EQ(device_of("-arch=sm_87"), "RTX 4090");
  EXPECT_EQ(device_of("-arch=sm_103"), "none");
  EXPECT_EQ(device_of("-gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80"), "A100");
  EXPECT_EQ(device_of("-gencode arch=compute_90,code=sm_90 -gencode arch=compute_100,code=sm_100"), "H100");
}

TEST(Words, AreSplitAsByAShell) {
  EXPECT_THAT(words_of(R"(nvcc -I"a b" -DS=\"x\" 'c\d' "")", "\"'"),
              ElementsAre("nvcc", "-Ia b", "-DS=\"x\"", "c\\d", ""));
}

}  // namespace
}  // namespace bankshot::toolchain
