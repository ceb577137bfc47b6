#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "repair/edits/index.hpp"
#include "repair/refusal.hpp"
#include "repair/subject.hpp"
#include "source/patch.hpp"

namespace bankshot::repair {

// A patch in the making, with all that its rightness rests on.
//
// An edit that rests on premises is made under a guard: a constant beside the array's declaration that is 0 wherever
// they do not hold, and with which every edit then changes nothing.
class Draft {
 public:
  // `guard` is that constant's name, or empty for none.
  Draft(source::Values& values, const source::Launches& launches, std::string guard)
      : values_(values), launches_(launches), guard_(std::move(guard)) {}

  source::Values& values() const { return values_; }
  const source::Launches& launches() const { return launches_; }
  source::Patch& patch() { return patch_; }

  void rely_on(source::Premises premises) { needs_ |= premises; }
  source::Premises needs() const { return needs_; }

  bool is_guarded() const { return !guard_.empty(); }
  // The guard's name, for an edit at `place`, where it must be visible. It is `value` where the premises hold.
  std::string guard_at(source::Place place, std::string_view type, std::int64_t value);
  // The premise, if any, that the edits test by themselves, as the width of a row.
  source::Premises tested = 0;

  // Code that is reached by `route`. Every way that leads to it must agree on what becomes of it.
  void edit(const source::Node& first, const source::Node& last, source::Snippet with, const source::Route& route,
            source::Patch::Depth depth = source::Patch::Depth::index);
  void keep(const source::Node& first, source::Patch::Depth depth = source::Patch::Depth::index);
  // Adds `amount` to a constant expression; under a guard, `guarded`. `whole` is the index that it is a factor in.
  void grow(source::Place expression, std::int64_t amount, std::string guarded, const source::Route& route,
            const source::Node* whole = nullptr);
  // The declaration of a member may change only if nothing else has its structure's type.
  void check_declaration_is_own(const Subject& subject) const;
  // Constants that an edit names must stay as they are.
  void pin_constants() { may_turn_knobs_ = false; }

  void add_subject(const Subject& subject);
  // A junction before an edit that lets in an address which is none of the subjects'. The source is null if unknown.
  std::optional<source::Passage> foreign_source() const;

  // Where a constant that is only about this layout sets the padding, that is what changes.
  source::Patch finish(const Subject& subject, source::Premises condition) &&;
  // Instead of a guard: changes a template's argument where this instantiation is named. Nothing if there is none.
  std::optional<source::Patch> finish_by_template_argument() &&;

 private:
  struct Growth {
    source::Place place;
    std::int64_t amount;
    std::string guarded;
  };

  void decide(const source::Node& node, source::Patch::Depth depth, bool changes);
  const source::Variable* knob_of(const Growth& growth) const;
  void turn_knobs();

  source::Values& values_;
  const source::Launches& launches_;
  std::string guard_;
  std::string guard_type_;
  std::int64_t guard_value_ = 0;
  source::Patch patch_;
  source::Premises needs_ = 0;
  std::map<const source::Node*, Growth> growths_;
  std::map<std::pair<const source::Node*, source::Patch::Depth>, bool> decisions_;
  std::map<const source::Node*, source::Passage> crossed_;  // by key: the junctions that lead to edits
  std::set<std::pair<const source::Node*, const source::Node*>> own_sources_;
  bool may_turn_knobs_ = true;
};

// Rewrites `expression` itself: `32` to `33`, `N` to `N + 1`, `N + 1` to `N`. A loose one needs parentheses first.
bool add_in_place(source::Patch& patch, const source::Node& expression, std::int64_t amount, bool is_loose = false);

}  // namespace bankshot::repair
