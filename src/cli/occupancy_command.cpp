#include <unistd.h>

#include <climits>
#include <iostream>

#include "cli/command.hpp"
#include "model/occupancy.hpp"
#include "model/text.hpp"
#include "report/layout.hpp"

namespace bankshot::cli {
namespace {

class OccupancyCommand : public Command {
 public:
  Usage usage() override {
    return {"occupancy",
            "Work out how many blocks fit on an SM, and what limits them",
            "bankshot occupancy --threads 256 --registers 46\n"
            "bankshot occupancy --threads 128 --registers 96 --shared 49152 --device A100",
            {
                {"--threads", "N", "Threads per block", &demand_.threads},
                {"--registers", "N", "Registers per thread, as `nvcc -Xptxas -v` prints them", &demand_.registers},
                {"--shared", "BYTES", "Static and dynamic shared memory per block", &shared_bytes_},
                device_option(device_),
            }};
  }

  int run() override {
    const DeviceProfile& device = device_named(device_);
    check_range("--threads", demand_.threads, 1, 1024);
    check_range("--registers", demand_.registers, 0, 255);
    check_range(format("--shared on the {}", device.name), shared_bytes_, 0, device.max_shared_bytes_per_block);
    demand_.shared_bytes = static_cast<std::uint32_t>(shared_bytes_);
    const Occupancy occupancy = occupancy_of(device, demand_);

    const auto row = [&](Limiter limiter, const std::string& use, int blocks) {
      return std::vector<std::string>{std::string(name_of(limiter)), use,
                                      blocks == INT_MAX ? "any" : std::to_string(blocks)};
    };
    std::cout
        << format("{:.4g}% occupancy on the {}: {} and {} of {} warps per SM, limited by {}\n\n", occupancy.percent,
                  device.name, counted(occupancy.blocks, "block"), occupancy.warps,
                  device.max_threads_per_multiprocessor / warp_size, name_of(occupancy.limiter))
        << report::Terminal::at(STDOUT_FILENO)
               .table({{"limit", "a block takes", "blocks that fit"},
                       row(Limiter::warps, counted((demand_.threads - 1) / warp_size + 1, "warp"), occupancy.by_warps),
                       row(Limiter::blocks, "1 slot", occupancy.by_blocks),
                       row(Limiter::registers, format("{} per thread", demand_.registers), occupancy.by_registers),
                       row(Limiter::shared_memory,
                           format("{} bytes with the driver's", with_commas(occupancy.allocated_shared_bytes)),
                           occupancy.by_shared_memory)},
                      2);
    if (const std::string step = describe_next_step(device, demand_); !step.empty())
      std::cout << "\nnext: " << step << '\n';
    if (!device.validated)
      std::cout << format("\nnote: the {}'s limits are NVIDIA's published ones, not validated on hardware\n",
                          device.name);
    return 0;
  }

 private:
  static void check_range(std::string_view what, std::uint64_t value, std::uint64_t least, std::uint64_t most) {
    if (value < least || value > most) throw Error(format("{} must be from {} to {}", what, least, with_commas(most)));
  }

  BlockDemand demand_;
  std::uint64_t shared_bytes_ = 0;
  std::string device_ = RunOptions().device;
};

}  // namespace

std::unique_ptr<Command> make_occupancy_command() { return std::make_unique<OccupancyCommand>(); }

}  // namespace bankshot::cli
