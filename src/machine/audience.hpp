#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "model/sync_events.hpp"

namespace bankshot::machine {

// The observers of a cluster, sorted by the events that they need.
class Audience {
 public:
  explicit Audience(std::vector<SyncObserver*> observers) : observers_(std::move(observers)) {}

  void add(SyncObserver* observer) { observers_.push_back(observer); }

  void start(const std::byte* shared_memory, std::span<const std::uint64_t> blocks) {
    for (auto& listeners : by_event_) listeners.clear();
    for (SyncObserver* observer : observers_)
      for (const int event : each_lane(observer->on_start(shared_memory, blocks).bits()))
        by_event_[event].push_back(observer);
  }

  void end() const {
    for (SyncObserver* observer : observers_) observer->on_end();
  }

  bool needs(Event event) const { return !by_event_[static_cast<int>(event)].empty(); }

  template <auto Method>
  void tell(Event event, const auto&... arguments) const {
    for (SyncObserver* observer : by_event_[static_cast<int>(event)]) (observer->*Method)(arguments...);
  }

  template <auto Method>
  void tell_sync(const auto&... arguments) const {
    tell<Method>(Event::synchronisation, arguments...);
  }

 private:
  std::array<std::vector<SyncObserver*>, event_kinds> by_event_;
  std::vector<SyncObserver*> observers_;
};

constexpr Event access_event(Space space, bool is_write) {
  return space == Space::shared ? Event::shared_access : is_write ? Event::global_write : Event::global_read;
}

}  // namespace bankshot::machine
