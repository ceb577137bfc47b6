#include "binary/fatbin.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <fstream>
#include <iterator>

#include "binary/cubin.hpp"
#include "binary/elf.hpp"
#include "model/error.hpp"

namespace bankshot::binary {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string fatbin(const std::string& way) { return read_file(BANKSHOT_FATBIN_DIR "/" + way + ".fatbin"); }

std::string with_word(std::string image, std::size_t offset, std::uint64_t word) {
  std::memcpy(&image[offset], &word, sizeof word);
  return image;
}

TEST(Fatbin, ChoosesTheSpecificPtxOfSm90a) {
  const DeviceCode code = device_code(fatbin("zstd"), 90);
  EXPECT_THAT(code.ptx, HasSubstr(".target sm_90a"));
  EXPECT_EQ(code.ptx.find('\0'), std::string::npos);
  EXPECT_TRUE(Elf::has_magic(code.cubin));
}

TEST(Fatbin, GivesALaterDeviceThePortablePtxAndNoCubinOfOtherCode) {
  const DeviceCode code = device_code(fatbin("zstd"), 100);
  EXPECT_THAT(code.ptx, HasSubstr(".target sm_90\n"));
  EXPECT_EQ(code.cubin, "");
}

TEST(Fatbin, GivesAnEarlierDeviceNothing) {
  const DeviceCode code = device_code(fatbin("plain"), 80);
  EXPECT_EQ(code.ptx, "");
  EXPECT_EQ(code.cubin, "");
}

TEST(Fatbin, ReadsEachCompression) {
  for (const auto& [way, compression] : {std::pair{"zstd", FatbinEntry::Compression::zstd},
                                         {"lz4", FatbinEntry::Compression::lz4},
                                         {"plain", FatbinEntry::Compression::none}}) {
    const std::string image = fatbin(way);
    EXPECT_EQ(fatbin_entries(image).back().compression, compression) << way;
    EXPECT_THAT(device_code(image, 90).ptx, HasSubstr(".entry with_local")) << way;
  }
}

TEST(Fatbin, SplitsASection) {
  const std::string first = fatbin("zstd"), second = fatbin("lz4");
  const std::string section = first + std::string(8, '\0') + second;
  EXPECT_THAT(split_fatbins(section), testing::ElementsAre(first, second));
  EXPECT_EQ(fatbin_at(section.data()), first);
}

TEST(Fatbin, RefusesEveryTruncation) {
  const std::string image = fatbin("lz4");
  for (std::size_t size = 0; size < image.size(); size += 7)
    EXPECT_THAT([&] { device_code(image.substr(0, size), 90); }, ThrowsMessage<Error>(HasSubstr("truncated"))) << size;
}

TEST(Fatbin, RefusesOversizedAndDamagedInput) {
  const std::string image = fatbin("lz4");
  const auto expect_refusal = [](const std::string& bad, const char* message) {
    EXPECT_THAT([&] { device_code(bad, 90); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  constexpr std::size_t body_size_at = 8, first_decompressed_size_at = 16 + 56;
  expect_refusal(with_word(image, body_size_at, max_fatbin_bytes + 1), "the limit is");
  expect_refusal(with_word(image, first_decompressed_size_at, max_fatbin_bytes + 1), "the limit is");
  expect_refusal(with_word(image, first_decompressed_size_at, 100), "does not decompress");
  expect_refusal(std::string(64, 'x'), "not a fatbin");
}

TEST(Cubin, GivesResourcesAsTheRuntimeReportsThem) {
  for (const char* way : {"zstd", "lz4", "plain"}) {
    SCOPED_TRACE(way);
    const std::string cubin = device_code(fatbin(way), 90).cubin;
    const KernelResources plain = kernel_resources(cubin, "plain").value();
    EXPECT_THAT(plain.registers, testing::AllOf(testing::Gt(0), testing::Le(16)));
    EXPECT_EQ(plain.static_shared_bytes, 0);
    EXPECT_EQ(plain.local_bytes, 0);
    EXPECT_EQ(kernel_resources(cubin, "with_shared").value().static_shared_bytes, 400);
    EXPECT_EQ(kernel_resources(cubin, "with_local").value().local_bytes, 256);
    EXPECT_FALSE(kernel_resources(cubin, "absent"));
  }
  EXPECT_FALSE(kernel_resources("", "plain"));
}

TEST(Cubin, RefusesTruncation) {
  const std::string cubin = device_code(fatbin("plain"), 90).cubin;
  for (const std::size_t size : {std::size_t{10}, std::size_t{64}, cubin.size() / 2})
    EXPECT_THAT([&] { kernel_resources(cubin.substr(0, size), "plain"); },
                ThrowsMessage<Error>(HasSubstr("truncated")));
}

TEST(Elf, ReadsAHostProgram) {
  const std::string image = read_file("/proc/self/exe");
  const Elf elf(image);
  EXPECT_THAT(elf.needed_libraries(), testing::Contains("libc.so.6"));
  EXPECT_THAT(elf.symbols(), testing::Contains(testing::Field(&ElfSymbol::name, "main")));
  EXPECT_EQ(elf.section(".absent"), nullptr);
}

}  // namespace
}  // namespace bankshot::binary
