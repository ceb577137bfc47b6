#include "model/vendor_code.hpp"

#include <gtest/gtest.h>

namespace bankshot {
namespace {

Frame library(const std::string& path) { return {.source = {"/cuda/include/" + path, 1}, .library = true}; }

const Frame exchange = library("cub/warp/warp_exchange.cuh"), own{.source = {"/home/cub/own.cu", 1}};

TEST(VendorCode, IsAWholeKernelOfCubOrThrust) {
  EXPECT_TRUE(is_in_cub_kernel({exchange, library("thrust/agent_launcher.h")}));
  EXPECT_FALSE(is_in_cub_kernel({exchange, own}));
  EXPECT_FALSE(is_in_cub_kernel({own, library("cub/device/kernel.cuh")}));
  EXPECT_FALSE(is_in_cub_kernel({library("bankshot/gemm.cuh")}));
}

TEST(VendorCode, LeavesOutTheCopiesOfGroups) {
  EXPECT_TRUE(is_in_group_collective({library("cooperative_groups/details/scan.h"), own}));
  EXPECT_FALSE(is_in_group_collective({library("cooperative_groups/details/async.h"), own}));
}

}  // namespace
}  // namespace bankshot
