// A round of tiles takes as long as its scarcest resource: an SM, the way from L2, DRAM, or the card's power.
#include "gemm/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "common/region.hpp"
#include "gemm/hopper/layout.hpp"
#include "gemm/pack.hpp"

namespace bankshot::kernels {
namespace {

constexpr double gpc_sms = 16;
constexpr double gpcs = 7.5;  // groups of SMs: an H100 has seven, or eight of which one is small

// Things that overlap take the longest one's time, and more when they are close: the less, the greater `sharpness` is.
template <int sharpness, class... Times>
double overlapped(Times... times) {
  if constexpr (sharpness == 1) {
    return (times + ...);
  } else {
    return std::sqrt(overlapped<sharpness / 2>(times * times...));
  }
}

// How many of `kinds` things are expected among `draws`.
double distinct(double kinds, double draws) {
  return kinds <= 1 ? kinds : kinds * (1 - std::pow(1 - 1 / kinds, draws));
}

// Whether some of the lines of a tile of so many `rows` lie in two of L2's.
bool straddles(const Operand& x, int rows) { return (x.aligned && x.ld % 64 != 0) || (!x.k_major && rows % 64 != 0); }

class Estimate {
 public:
  Estimate(const Problem& problem, const Plan& plan, const Device& device, const CostTerms& terms)
      : problem_(problem),
        plan_(plan),
        device_(device),
        terms_(terms),
        schedule_(make_schedule(problem, plan, device)) {}

  double microseconds() const {
    return terms_.launch + (config_.is_hopper() ? hopper() : portable()) / 1e3 + set_up() + adding_layers() +
           adding_slices();
  }

 private:
  double rows_of_a() const { return std::min(plan_.tile_m(), problem_.d.m); }
  double b_lines() const { return problem_.b.k_major ? plan_.tile_n : round_up(plan_.tile_n, hopper::widest_slab); }
  int a_sharers() const { return hopper::multicast_blocks(plan_.cluster_n, plan_.tile_m(), problem_.a.k_major); }
  int b_sharers() const { return hopper::multicast_blocks(plan_.cluster_m, plan_.tile_n, problem_.b.k_major); }
  double kilosums() const { return round_up(std::min(plan_.tile_m(), problem_.d.m), 16) * plan_.tile_n / 1e3; }
  // Path split loads three stages in a step, and multiplies six pairs of them.
  int stages_per_step() const { return config_.family == Family::split ? split_pieces : 1; }
  int products_per_step() const { return config_.family == Family::split ? 6 : 1; }
  double kilomacs_per_step() const {
    return plan_.tile_m() * plan_.tile_n * config_.tile_k / 1e3 * products_per_step();
  }

  bool starts_together() const { return next_launch(problem_, plan_) == hopper::NextLaunch::at_exit; }
  int layer_steps() const { return ceil_div(schedule_.steps, plan_.layers); }

  // One worker's share of the operands and of D, for a step.
  double dram_per_step() const {
    const double m = problem_.d.m, n = problem_.b_rows(), k = problem_.k;
    const double kilobytes = problem_.batch * (m * k + n * k + m * problem_.d.n) * element_bytes(problem_.dtype) / 1e3;
    return terms_.per_dram_kilobyte * kilobytes / static_cast<double>(tile_count(problem_, plan_)) /
           std::max(layer_steps(), 1);
  }

  // The time of the last worker to finish. round(busy, steps) is that of one item each for so many workers.
  template <class Round>
  double longest_path(const Round& round) const {
    const Cut& cut = schedule_.cut;
    const int workers = schedule_.workers.value(), waves = schedule_.whole_tiles / workers,
              rest = schedule_.whole_tiles % workers;
    const double whole = waves > 0 ? waves * round(workers, layer_steps()) : 0;
    if (cut.helpers == 0) return whole + (rest > 0 ? round(rest, layer_steps()) : 0);
    const int busy = cut.helpers + cut.owners, coarse_rounds = cut.coarse_tiles / cut.helpers;
    const double slice = round(busy, cut.slice_steps + (cut.long_slices > 0));
    if (cut.owners == 0) return whole + ceil_div(cut.slots(), workers) * slice;
    const double helping = slice + (coarse_rounds > 0 ? coarse_rounds * round(busy, cut.coarse_steps) : 0);
    return whole + std::max(helping, round(busy, cut.of_owner(cut.owners - 1, schedule_.steps).steps));
  }

  // The SMs of a GPC share one way from L2, on which requests for the same line mostly merge. Which clusters meet in a
  // GPC is as good as random.
  double gpc_lines_per_stage(int busy) const {
    const TileOrder& order = schedule_.order;
    // Groups share nothing: they are other matrices of a batch, or other slices of K.
    const double slices = schedule_.whole_tiles == 0 ? plan_.slices : 1;
    const double group = std::clamp<double>(busy / slices, 1, order.tiles_per_matrix.value()), groups = busy / group;
    const double down = std::min(std::max<double>(order.band_rows.value(), group / order.tiles_n), group);
    const double band = order.band_rows.value();
    // Neighbours go down a column of their band, and may run over into the next.
    const double together = plan_.cluster_blocks() == 1 ? terms_.neighbours : 1, clusters = std::max(busy / gpcs, 1.0);
    const double columns_together = 1 + (together - 1) / band, rows_together = std::min(together, band);
    // Blocks drift apart like a random walk, until nothing more is left to lose.
    const double drift = std::sqrt(std::min(layer_steps(), 200) / 32.0);
    const double unmerged_loads = drift * (starts_together() ? terms_.unmerged_in_step : terms_.unmerged_loads);
    const auto lines = [&](double rows, double panels, double panels_together, double in_order, int blocks,
                           int sharers) {
      const double merged =
          plan_.by_gpc ? std::min(in_order, clusters)
                       : std::min(panels_together * distinct(panels / panels_together, clusters / together), clusters);
      const double unmerged = sharers == 2 ? terms_.unmerged_pairs : unmerged_loads;
      return rows * (merged + unmerged * (clusters * blocks / sharers - merged));
    };
    const double a_rows = static_cast<double>(problem_.d.m) / tiles_down(problem_, plan_);
    const auto weight = [&](const Operand& x, int rows) { return 1 + straddles(x, rows) * terms_.straddling; };
    return weight(problem_.a, plan_.tile_m()) *
               lines(a_rows, groups * down, rows_together, band * terms_.bands_of_a_gpc, plan_.cluster_n, a_sharers()) +
           weight(problem_.b, plan_.tile_n) * lines(b_lines() * plan_.cluster_n, groups * group / down,
                                                    columns_together, gpc_sms / band + 1, plan_.cluster_m, b_sharers());
  }

  // By TMA, for a tile of so many `rows`.
  double per_line_loaded(const Operand& x, int rows) const {
    if (is_skewed(x)) return terms_.per_skewed_line;
    return straddles(x, rows) ? terms_.per_straddling_line : terms_.per_line_loaded;
  }

  // Of a block that has its SM to itself, and never waits. Each warpgroup reads its own rows of A, and all of B.
  double hopper_step() const {
    const int lines_read = (plan_.tile_m() + plan_.tile_m() / 64 * plan_.tile_n) * products_per_step();
    const double loading = per_line_loaded(problem_.a, plan_.tile_m()) * rows_of_a() / a_sharers() +
                           per_line_loaded(problem_.b, plan_.tile_n) * b_lines() / b_sharers();
    return overlapped<16>(terms_.per_kilomac * kilomacs_per_step(), terms_.per_line_read * lines_read,
                          loading * stages_per_step());
  }

  double hopper() const {
    const int stages = lay_out_shared(problem_, plan_, device_).stages;
    const double step = hopper_step(), dram = dram_per_step();
    const double waiting = terms_.load_latency / (stages - 1);
    const double power = terms_.power_per_megamac * kilomacs_per_step() / 1e3 * plan_.cluster_blocks();
    const double m = problem_.d.m, n = problem_.d.n, written = m * n / (m * n + (m + n) * problem_.k);
    const double ring_loss =
        terms_.short_ring_loss / stages + terms_.loss_behind_writes * written * std::exp2(4 - stages);
    const double unhidden =
        terms_.per_kilosum_unhidden * kilosums() + (plan_.tile_n % 16 != 0 ? terms_.split_sectors : 0);
    const double finishing = problem_.d.plain ? 0 : terms_.per_kilosum_finished * kilosums();
    const double tile =
        terms_.per_tile + terms_.per_kilosum * kilosums() + (config_.has_spare_tile() ? 0 : unhidden + finishing);
    // The first tile drains nothing, and the last hides nothing.
    const double between_tiles = tile * (1 - 1.0 / ceil_div(schedule_.items, schedule_.workers.value()));
    const double first_loads = terms_.per_first_line * gpc_lines_per_stage(schedule_.workers.value()) * plan_.layers;
    const auto round = [&](int busy, int steps) {
      const double load = static_cast<double>(busy) * plan_.cluster_blocks() / device_.sms, sharing = std::ceil(load);
      const double lines = gpc_lines_per_stage(busy) * stages_per_step() * plan_.layers;
      const double sm =
          overlapped<8>(overlapped<8>(sharing * step, terms_.least_step + terms_.per_box * (a_sharers() + b_sharers())),
                        terms_.per_gpc_line * lines, waiting);
      const double losses = ring_loss + terms_.idle_sm_loss * std::max(1 - load, 0.0) +
                            terms_.shared_sm_loss * (sharing - std::max(load, 1.0));
      return overlapped<8>(between_tiles + steps * sm, steps * busy * dram * (1 + losses), steps * busy * power);
    };
    return first_loads + longest_path(round) + unhidden;
  }

  double portable() const {
    const Family family = config_.family;
    const double dram = dram_per_step();
    const auto items_of_each = schedule_.items / device_.sms;
    if (family == Family::tiny) return terms_.tiny_per_step * schedule_.steps * (items_of_each + 8);
    double per_kilomac = terms_.mma_per_kilomac, latency = 0;
    if (family == Family::ffma)
      per_kilomac = terms_.ffma_per_kilomac, latency = terms_.ffma_latency_per_k * config_.tile_k;
    if (family == Family::ffma_small) per_kilomac = terms_.small_ffma_per_kilomac, latency = terms_.small_ffma_latency;
    const double kilobytes = (plan_.tile_m() + plan_.tile_n) * config_.tile_k * element_bytes(problem_.dtype) / 1e3;
    const double step = per_kilomac * kilomacs_per_step() + terms_.per_staged_kilobyte * kilobytes;
    return (schedule_.cut.helpers > 0 ? terms_.late_second_kernel : 0) + longest_path([&](int busy, int steps) {
             return (steps + 1) * overlapped<2>(ceil_div(busy, device_.sms) * step, latency, busy * dram);
           });
  }

  // Blocks set themselves up during the launch before, as far as that leaves them room.
  double set_up() const {
    const double taken = static_cast<double>(schedule_.workers.value()) / workers(plan_, device_);
    return (plan_.by_gpc ? terms_.held_launch : 0) + (starts_together() ? terms_.held_to_exit : 0) +
           terms_.set_up * std::clamp(2 - 1 / taken, 0.0, 1.0) +
           terms_.cluster_start * std::log2(plan_.cluster_blocks());
  }

  double adding_layers() const {
    if (plan_.layers == 1) return 0;
    const int received =
        hopper::inbox_bytes(round_up(static_cast<int>(rows_of_a()), hopper::patch_rows), plan_.tile_n, plan_.layers);
    return terms_.layers_meet + terms_.per_received_kilobyte * received / 1e3;
  }

  double adding_slices() const {
    const Cut& cut = schedule_.cut;
    if (cut.helpers == 0) return 0;
    const double traffic =
        terms_.per_partial_megabyte * cut.slots() * plan_.cluster_blocks() * kilosums() * sizeof(float) / 1e3;
    return traffic + (cut.owners == 0 ? terms_.second_kernel : terms_.owner + cut.slices * terms_.owner_per_slice);
  }

  const Problem& problem_;
  const Plan& plan_;
  const Device& device_;
  const CostTerms& terms_;
  const Config& config_ = configs[plan_.config];
  Schedule schedule_;
};

}  // namespace

double estimated_time(const Problem& problem, const Plan& plan, const Device& device, const CostTerms& terms) {
  return Estimate(problem, plan, device, terms).microseconds();
}

}  // namespace bankshot::kernels
