#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "isa/decoder.hpp"
#include "machine/access.hpp"
#include "machine/cluster.hpp"

// What the operations of the Tensor Memory Accelerator have in common. Their bytes move at once.
namespace bankshot::isa {

inline constexpr std::uint32_t bulk_granule = 16;

// One side of a copy or of wgmma.
Site& add_bulk_site(Decoder& decoder, AccessKind kind, Space space, Completion completion);

// An address among the operands of an instruction that has several.
struct BoundAddress {
  int operand = 0;
  std::int64_t offset = 0;

  std::uint64_t in(const Warp& warp, const Instruction& instruction, int lane) const;
};

// Where a write to shared memory goes, and the mbarrier that counts its bytes.
struct Delivery {
  BoundAddress target, mbarrier;
  bool multicast = false;  // the operand after the mbarrier has a bit for each block that gets a copy
};

// Binds the mbarrier and, with .multicast::cluster, the mask. `bound` is how many operands the handler has before them.
void bind_delivery(Decoder& decoder, Delivery& delivery, std::size_t mbarrier_index, std::size_t mask_index, int bound);

// The addresses, in `Space::shared` or generic, that one lane's delivery has in each block that it reaches.
struct Recipient {
  std::uint64_t target, mbarrier;
};
using Recipients = std::array<Recipient, 16>;
std::span<const Recipient> find_recipients(const Warp& warp, const Instruction& instruction, int lane,
                                           const Delivery& delivery, Recipients& storage);

// The mbarrier that tells the issuing block when the source has been read: its own, if it is among the recipients.
SyncObject source_mbarrier(Warp& warp, const Site& site, int lane, std::span<const Recipient> recipients);

// These tell the observers of one side of a lane's operation. The first also completes the bytes on the mbarrier, so
// it comes last.
void complete_write(Warp& warp, const Site& site, int lane, std::span<const Extent> ranges, std::uint64_t mbarrier,
                    bool unchanged);
// Without an mbarrier, the lane's next bulk group waits for it.
void note_shared_source(Warp& warp, const Site& site, int lane, std::span<const Extent> ranges,
                        std::optional<SyncObject> mbarrier = {});
void note_global_side(Warp& warp, const Site& site, int lane, std::span<const Extent> ranges,
                      std::optional<SyncObject> mbarrier, bool unchanged = false);

// `problem` says what the thread did with a count of bytes that is not a multiple of the granule.
[[noreturn]] void fail_off_granule(const Warp& warp, const Site& site, int lane, Outcome outcome,
                                   const std::string& problem, std::string cause);

}  // namespace bankshot::isa
