#include "checks/races/shadow.hpp"

#include <gtest/gtest.h>

namespace bankshot::checks {
namespace {

constexpr std::uint64_t pages = 64;

// How many pages get cells for pieces of a size, when there is no room but what they bring.
int pages_with_cells(int shift, ShadowRoom& room) {
  room.bytes = 0;
  Shadow shadow({0, pages * Shadow::page_bytes}, &room);
  int count = 0;
  for (std::uint64_t page = 0; page < pages; ++page) {
    const Piece piece{page * Shadow::page_bytes, shift};
    if (shadow.cell(shadow.plane(AccessClass::write, piece), 0, piece) != nullptr) ++count;
  }
  return count;
}

TEST(Shadow, HasRoomForScatteredWords) {
  ShadowRoom room;
  EXPECT_EQ(pages_with_cells(2, room), pages);
  EXPECT_FALSE(room.ran_out);
}

TEST(Shadow, StaysWithinItsRoomAndSaysSo) {
  ShadowRoom room;
  EXPECT_LE(pages_with_cells(0, room) * sizeof(Stamp), 3 * pages);
  EXPECT_TRUE(room.ran_out);
}

}  // namespace
}  // namespace bankshot::checks
