#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "inspect/graph_builder.hpp"
#include "inspect/recorder.hpp"
#include "model/inquiry.hpp"

namespace bankshot::inspect {

// Makes the trace of an element from the tapes of the clusters that write it.
class Tracer final : public Listener {
 public:
  Tracer(const inquiry::Question& question, const machine::Grid& grid, const Arrays& arrays);

  bool wants(const machine::Cluster& cluster) const override;
  void on_tape(const Tape& tape, bool is_whole, const machine::Cluster& cluster) override;

  // After the launch. Gives an array of no known type the one that its elements were used as.
  void lend_types(Arrays& arrays) const;
  void answer(inquiry::Answer& answer);

 private:
  struct Writer {
    GraphBuilder::Root root;
    Dim3 thread;
    Dim3 block;
    const Stack* stack;
  };

  std::uint64_t address() const;
  std::uint64_t bits_now() const;
  NodeId join_writers();
  std::string summary_of(NodeId root, const std::optional<std::string>& formula);
  void add_notes(NodeId root, inquiry::Trace& trace) const;
  void add_steps(NodeId root, bool with_formulas, inquiry::Trace& trace);

  const inquiry::Question& question_;
  const machine::Grid& grid_;
  const Arrays& arrays_;
  const std::uint64_t first_bits_;  // of the element
  std::mutex mutex_;
  Graph graph_;
  std::map<std::uint64_t, Writer> writers_;  // by cluster
  bool ran_out_of_room_ = false;
};

}  // namespace bankshot::inspect
