#include "inspect/inspector.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <tuple>

#include "analysis/example.hpp"
#include "analysis/sheet.hpp"
#include "inspect/line_watch.hpp"
#include "inspect/survey.hpp"
#include "inspect/tracer.hpp"
#include "model/sector_rule.hpp"
#include "model/text.hpp"

namespace bankshot::inspect {
namespace {

using inquiry::Topic;

// The access with the most sectors, of each kind that a line makes to each array.
class WorstAccesses final : public Observer {
 public:
  using Key = std::tuple<int, AccessKind, std::uint32_t>;

  WorstAccesses(const std::vector<bool>& is_on_line, const Arrays& arrays) : is_on_line_(is_on_line), arrays_(arrays) {}

  std::map<Key, analysis::Example> examples;
  std::set<const Site*> sites;

  Events needs() const override { return {Event::issue}; }
  void on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t /*times*/) override {
    if (access.space != Space::global) return;
    sites.insert(access.site);
    const int array = arrays_.find(access.address[first_lane(access.lanes)], access.site);
    if (is_on_line_[access.site->id] && array != Arrays::none)
      examples[{array, access.site->kind, width}].offer(access, width, sectors_of(access.lanes, access.address));
  }

 private:
  const std::vector<bool>& is_on_line_;
  const Arrays& arrays_;
};

}  // namespace

// One launch's part.
class Inspector::Inquest final : public analysis::Analysis {
 public:
  Inquest(Inspector& inspector, const analysis::Launch& launch, machine::Grid& grid,
          std::span<const std::byte> parameters, bool is_selected)
      : inspector_(inspector),
        question_(inspector.question_),
        grid_(grid),
        answer_{.is_to_question = true,
                .launch = grid.device.launches - 1,
                .arguments = integer_arguments(launch.kernel, parameters)},
        is_asked_(is_selected && question_.launch.value_or(answer_.launch) == answer_.launch),
        arrays_(grid, parameters, question_.declared),
        survey_(launch, arrays_, watched_bytes()) {
    if (!is_asked_) return;
    if (question_.topic == Topic::trace && arrays_.find(question_.array) != Arrays::none)
      record_for(tracer_.emplace(question_, grid, arrays_));
    if (question_.topic == Topic::matrices && line_watch_.emplace(question_, grid, arrays_, answer_).may_run())
      record_for(*line_watch_);
    LineMatcher matcher(question_.line);
    if (question_.topic == Topic::sectors)
      for (const Site& site : launch.kernel.sites) is_on_line_.push_back(matcher.is_in(site.stack));
  }

  Observer* add_observer() override {
    return is_asked_ && question_.topic == Topic::sectors ? &worst_.emplace_back(is_on_line_, arrays_) : nullptr;
  }
  SyncObserver* add_sync_observer(std::size_t /*cpu_thread*/) override { return survey_.add_observer(); }

  void report(analysis::Sheet& sheet) override {
    if (tracer_) tracer_->lend_types(arrays_);
    guess_shapes(arrays_, survey_, grid_.config);
    if (is_asked_) {
      if (question_.topic == Topic::writers) find_writers();
      if (question_.topic == Topic::sectors) find_accesses();
      if (tracer_) tracer_->answer(answer_);
      if (answer_.trace) add_earlier_writers(*answer_.trace);
      add_arrays();
      sheet.record.answer = pack(answer_);
    }
    remember_writes();
    if (question_.topic != Topic::trace && question_.topic != Topic::matrices) return;
    const bool ran_line = !answer_.products.warps.empty() || !answer_.tiles.warps.empty();
    sheet.record.analysed = is_asked_ && (question_.launch || ran_line);
  }

 private:
  Region watched_bytes() const {
    if (is_asked_ && question_.topic == Topic::trace) return {0, ~std::uint64_t{0}};
    const int array = is_asked_ && question_.topic == Topic::writers ? arrays_.find(question_.array) : Arrays::none;
    return array == Arrays::none ? Region{} : Region{arrays_.views[array].begin, arrays_.views[array].bytes};
  }

  void record_for(Listener& listener) {
    grid_.add_follower = [this, &listener](machine::Cluster& cluster) -> machine::Follower* {
      const std::scoped_lock lock(inspector_.mutex_);
      return &recorders_.emplace_back(cluster, listener);
    };
  }

  void find_writers() {
    const int array = arrays_.find(question_.array);
    const auto address = array == Arrays::none ? std::nullopt : arrays_.views[array].address_of(question_.subscripts);
    ByteSet written;
    for (auto& [cluster, bytes] : survey_.writes) {
      if (address && bytes.overlaps({*address, 1})) answer_.writers.push_back(cluster);
      for (const Region range : bytes.ranges()) written.add(range);
    }
    if (answer_.writers.empty()) answer_.written = written.ranges();
  }

  void find_accesses() {
    std::map<WorstAccesses::Key, analysis::Example> examples;
    std::set<SourceLocation> lines;
    for (const WorstAccesses& seen : worst_) {
      for (const auto& [key, example] : seen.examples) examples[key].merge(example);
      for (const Site* site : seen.sites)
        for (const SourceLocation& line : user_lines(site->stack)) lines.insert(line);
    }
    answer_.lines.assign(lines.begin(), lines.end());
    for (const auto& [key, example] : examples)
      answer_.accesses.push_back(
          {std::get<0>(key), std::get<1>(key), example.width, example.access.lanes, example.access.address});
  }

  // A trace ends at what its blocks read. This says where to go on from there.
  void add_earlier_writers(inquiry::Trace& trace) {
    const std::scoped_lock lock(inspector_.mutex_);
    for (const auto& [array, ranges] : trace.inputs) {
      const ArrayView& view = arrays_.views[array];
      const std::uint64_t first = ranges.front().begin;
      const auto stores_first = [&](auto& writes) {
        return !std::ranges::binary_search(question_.clusters, writes.first) && writes.second.overlaps({first, 1});
      };
      if (std::ranges::any_of(survey_.writes, stores_first)) {
        trace.notes.push_back(
            format("Another block of this launch stores {}: trace that to go on.", view.element(first)));
        continue;
      }
      const auto earlier = inspector_.latest_writings_.find(grid_.device.memory.region_at(first).begin);
      if (earlier == inspector_.latest_writings_.end()) continue;
      const Writing& writing = earlier->second;
      const auto name = std::ranges::find_if(writing.names.rbegin(), writing.names.rend(),
                                             [&](const ArrayView& own) { return own.holds(first); });
      if (name != writing.names.rend())
        trace.notes.push_back(format("Launch {}, of `{}`, wrote to `{}` before: go on with --launch {} '{}'.",
                                     writing.launch, writing.kernel, view.name, writing.launch, name->element(first)));
    }
  }

  void add_arrays() {
    answer_.arrays = arrays_.views;
    answer_.parameters = arrays_.of_parameters;
    answer_.shared_arrays = grid_.shared_arrays;
    // Numba declares the type and the shape of a tile under its symbol. It goes with the arrays, as one of no bytes.
    for (const SharedArray& tile : grid_.shared_arrays) {
      for (ArrayView view : inquiry::arguments_declared_for(tile.symbol)) {
        view.name = tile.name;
        answer_.arrays.push_back(std::move(view));
      }
    }
  }

  void remember_writes() {
    const std::scoped_lock lock(inspector_.mutex_);
    for (const std::uint64_t begin : survey_.written_allocations) {
      const Region allocation = grid_.device.memory.region_at(begin);
      Writing& writing =
          inspector_.latest_writings_[begin] = {answer_.launch, grid_.program.info.name, allocation.bytes};
      // The last that holds an element is its name: the parameter that starts nearest.
      for (std::size_t index = arrays_.views.size(); index-- > 0;)
        if (allocation.holds(arrays_.views[index].begin, 1)) writing.names.push_back(arrays_.views[index]);
      std::ranges::stable_sort(writing.names, {}, &ArrayView::begin);
    }
  }

  Inspector& inspector_;
  const inquiry::Question& question_;
  machine::Grid& grid_;
  inquiry::Answer answer_;
  const bool is_asked_;
  Arrays arrays_;
  Survey survey_;
  std::optional<Tracer> tracer_;
  std::optional<LineWatch> line_watch_;
  std::deque<Recorder> recorders_;
  std::vector<bool> is_on_line_;  // by site
  std::deque<WorstAccesses> worst_;
};

std::unique_ptr<analysis::Analysis> Inspector::watch(const analysis::Launch& launch, machine::Grid& grid,
                                                     std::span<const std::byte> parameters, bool is_selected) {
  return std::make_unique<Inquest>(*this, launch, grid, parameters, is_selected);
}

void Inspector::forget(Region region) {
  const std::scoped_lock lock(mutex_);
  const auto after = latest_writings_.upper_bound(region.begin);
  if (after == latest_writings_.begin()) return;
  if (const auto own = std::prev(after); region.begin - own->first < own->second.bytes) latest_writings_.erase(own);
}

}  // namespace bankshot::inspect
