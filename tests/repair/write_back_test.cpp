#include "repair/write_back.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>

#include "model/error.hpp"
#include "toolchain/files.hpp"

namespace bankshot::repair {
namespace {

// A limit on the size of files makes a write fail part of the way, as a full disk does.
TEST(WriteBack, ChangesNoFileIfOneHasNoRoom) {
  const toolchain::TemporaryFolder folder;
  const std::string first = folder / "a.cu", second = folder / "b.cu";
  const source::Texts before{{first, "one"}, {second, "two"}},
      after{{first, "longer"}, {second, std::string(100, 'x')}};
  for (const auto& [path, text] : before) toolchain::write_file(path, text);

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{50, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(write_back(before, after), Error);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  for (const auto& [path, text] : before) EXPECT_EQ(toolchain::read_file(path), text);

  write_back(before, after);
  for (const auto& [path, text] : after) EXPECT_EQ(toolchain::read_file(path), text);
}

}  // namespace
}  // namespace bankshot::repair
