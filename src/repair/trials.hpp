#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "repair/judge.hpp"
#include "repair/load_check.hpp"
#include "repair/plan.hpp"
#include "repair/workspace.hpp"

namespace bankshot::repair {

// One array with conflicts, in one instantiation of a kernel.
struct Job {
  std::size_t launch = 0;  // the first of its kernel
  double conflicts = 0;
  Finding finding{};
  layout::Tile tile{};
  Plan plan{};

  std::size_t next = 0;                   // the attempt whose turn it is
  std::optional<std::size_t> fallback{};  // one that was good but for a little occupancy
  bool was_tried = false;
  const Attempt* kept = nullptr;
  std::string remark{};

  bool is_last_resort() const { return next == plan.attempts.size(); }
  // Null when it is settled.
  const Attempt* attempt() const;
};

// Builds and runs the attempts of many jobs at once. A failure is put down to the jobs of the kernel that shows it, and
// those are then tried one by one. If no kernel shows it, the batch is halved.
class Trials {
 public:
  // Every trial has the edits of `base`, of which `original` is the evidence.
  Trials(Workspace& workspace, const source::Code& code, const source::Patch& base, const Evidence& original,
         std::vector<Job>& jobs);

  // Afterwards the patch that is kept has been run exactly as it is.
  void run();

  const source::Patch& kept() const { return kept_; }
  const Evidence& evidence() const { return evidence_; }
  const Attempt* patch_that_covers(const Job& job) const;

 private:
  using Owners = std::map<ArrayKey, const Attempt*>;
  // What a run showed against the instantiations of one kernel.
  using Objections = std::map<std::string, Cost>;
  // For some kernels, an attempt to take the place of the one that a job has kept.
  using Rivals = std::map<std::string, std::pair<Job*, const Attempt*>>;

  std::vector<Job*> next_batch(source::Patch& patch);
  bool fits(const Attempt& attempt, const Owners& owners, source::Patch& patch) const;
  void try_batch(const std::vector<Job*>& batch, const source::Patch& patch);
  std::optional<std::string> changes_in(const Evidence& patched, Objections& objections);
  void add_costs(const Evidence& patched, Objections& objections) const;
  // Only for the kernels that `matters` picks, since it may take further builds.
  void add_misreads(const source::Texts& texts, const Evidence& patched, Objections& objections,
                    const std::function<bool(const std::string&)>& matters);
  bool saves_conflicts(const Job& job, const Evidence& patched) const;
  void blame(const std::vector<Job*>& batch, const std::string& reason);
  static void reject(Job& job, const std::string& reason);
  const Attempt* next_rival(Job& job) const;
  std::optional<source::Patch> patch_with(const Rivals& rivals) const;
  void race_rivals();
  void confirm();
  Evidence run_base() { return workspace_.run(base_.apply(code_, source::Patch::Purpose::trial).value()); }
  const std::string& family_of(std::size_t launch) const { return families_[original_.launches[launch].kernel]; }

  Workspace& workspace_;
  const source::Code& code_;
  source::Patch base_;
  Evidence original_;
  std::optional<Evidence> repeated_;
  LoadCheck load_check_;
  std::vector<Job>& jobs_;
  std::vector<std::string> families_;  // of each kernel: its name without template arguments

  source::Patch kept_;
  Owners owners_;
  std::vector<Evidence::Launch> standing_;  // each launch under the patches kept so far
  Evidence evidence_;
  bool is_confirmed_ = true;  // `evidence_` is of `kept_`
  std::set<std::string> one_by_one_;
  std::size_t largest_batch_ = SIZE_MAX;
};

}  // namespace bankshot::repair
