// From a layout to patches: for all the arrays that share the edited code, and confined to what was analysed.
#include <algorithm>
#include <bit>

#include "model/text.hpp"
#include "repair/edits/edits.hpp"
#include "repair/edits/own_swizzle.hpp"
#include "repair/edits/rows.hpp"
#include "repair/neighbours.hpp"
#include "repair/plan.hpp"

namespace bankshot::repair {
namespace {

using layout::Layout;
using source::Node;
using source::Use;
using Kind = Layout::Kind;

bool passes(const Subject& subject, const source::Passage& wanted) {
  const auto is_it = [&](const source::Passage& any) { return any.key == wanted.key && any.source == wanted.source; };
  return std::ranges::any_of(subject.uses, [&](const Use& use) {
    return std::ranges::any_of(use.route, is_it) || std::ranges::any_of(use.steps, [&](const source::Step& step) {
             return std::ranges::any_of(step.route, is_it);
           });
  });
}

// The array as it is once its padding has been taken away.
Subject without_padding(Subject subject, const Layout& layout, Draft& draft) {
  if (layout.dimension + 1 != subject.sizes.size() || layout.dimension == 0)
    throw Refusal{"its padding is not that of its last dimension"};
  draft.rely_on(subject.shape_needs());
  draft.pin_constants();
  subject.extents.back() = source::Range::exactly(layout.to, subject.extents.back().bounds_need);
  subject.sizes.back() = {};
  for (Use& use : subject.uses)
    for (source::Step& step : use.steps)
      if (step.counts_rows) step.stride = source::Range::exactly(step.stride.low / layout.from * layout.to);
  return subject;
}

void add_unrun_lines(const Subject& subject, std::set<SourceLocation>& lines) {
  for (const Use& use : subject.uses)
    if (!use.has_run && (use.kind == Use::Kind::access || use.kind == Use::Kind::fragment))
      lines.insert({place_of(use).file->path(), place_of(use).line()});
}

// The premises under which its subscripts were seen to stay in their rows.
source::Premises row_needs_of(const Subject& subject, source::Values& values) {
  source::Premises needs = 0;
  for (const Use& use : subject.uses)
    for (const Index& index : indices_of(use, values))
      if (index.is_confined) needs |= index.range.bounds_need;
  return needs;
}

std::string unused_name(const source::Code& code, const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; !code.named(name).empty(); ++number) name = format("{}{}", wanted, number);
  return name;
}

// What the sizes of all the function's static arrays depend on, since they share one limit.
source::Premises size_needs_of(source::Values& values) {
  source::Premises needs = 0;
  if (values.home() == nullptr) return needs;
  values.home()->any_below([&](const Node& node) {
    const source::Variable* array = node.is("identifier") ? values.code().resolve({&node}) : nullptr;
    if (array == nullptr || array->name != &node || !array->is_shared() || array->has_specifier("extern")) return false;
    for (const Node* dimension : array->dimensions) {
      const source::Range extent = values.of({dimension->child("size")});
      needs |= extent.value() ? extent.bounds_need : values.template_premises();
    }
    if (!array->dimensions.empty()) needs |= values.size_of({array->type()}).bounds_need;
    return false;
  });
  return needs;
}

// Whether another build of these sources may name a function template with other arguments.
bool has_other_builds(const Node& function, const source::Code& code) {
  source::Values values(code);
  const auto may_differ = [&](const Node* argument) {
    const source::Range value = values.of({argument}), bytes = values.size_of({argument});
    return (value.bounds_need | bytes.bounds_need) != 0;
  };
  return std::ranges::any_of(code.named(simple_name(function)), [&](const Node* name) {
    return !function.contains(*name) &&
           (is_conditional(*name) || std::ranges::any_of(arguments_of(*name->parent), may_differ));
  });
}

// Static and dynamic memory share one limit, and a trial shows only that the size which ran still fits.
void check_static_memory_may_grow(const Draft& draft) {
  const std::vector<source::Place>& sizes = draft.launches().shared_bytes;
  for (const source::Place& size : sizes) {
    const auto bytes = draft.values().of(size).value();
    if (!bytes || bytes != draft.values().of(sizes.front()).value())
      refuse(*size.node, "asks for dynamic memory of a size that varies, and might no longer fit");
  }
}

}  // namespace

// One with rows of another length gets the same padding, or the swizzle that suits it.
Layout Planner::layout_for_neighbour(const Subject& neighbour, const Subject& subject, const Layout& layout, Way way,
                                     View& view) const {
  const std::int64_t ours = width_of(subject, view.values).bytes, theirs = width_of(neighbour, view.values).bytes;
  if (neighbour.sizes.size() != subject.sizes.size() || neighbour.element_bytes != subject.element_bytes ||
      layout.shrinks() || (layout.kind == Kind::dimension && layout.dimension + 1 != subject.sizes.size()))
    throw Refusal{format("it shares code with {}, which has another shape", neighbour.tile.title())};
  if (ours == theirs || theirs == 0 || way == Way::by_address) return layout;
  Layout own = layout;
  if (layout.pads() && ours == std::int64_t{layout.from} * layout.unit) {
    own.from = theirs / layout.unit;
    own.to = own.from + layout.to - layout.from;
  }
  if (layout.kind != Kind::swizzle) return own;
  const std::vector<layout::Proposal> proposals = search_for(neighbour, false).proposals;
  const auto swizzle =
      std::ranges::find(proposals, Kind::swizzle, [](const layout::Proposal& any) { return any.layout.kind; });
  return swizzle != proposals.end() ? swizzle->layout : own;
}

Draft Planner::draft_of(const Subject& subject, const Layout& layout, Way way, View& view, std::string guard,
                        Attempt& attempt) {
  Draft draft(view.values, view.launches, std::move(guard));
  IndexSwizzle function;
  bool swizzles_indices = false;
  const auto add = [&](const Subject& one, const Layout& own) {
    draft.add_subject(one);
    attempt.arrays.emplace(one.array().name, one.part ? one.name : "");
    add_unrun_lines(one, attempt.unrun_lines);
    if (own.pads() && !own.shrinks() && !one.tile.array.dynamic) check_static_memory_may_grow(draft);
    check_neighbours(one, own, view.values);
    if (own.kind != Kind::swizzle || own.unpadding()) one.check_size_is_not_taken();
    if (own.kind == Kind::swap) return swap_dimensions(one, draft);
    if (own.kind == Kind::element_padding) return pad_elements(one, own, draft);
    if (own.pads()) return pad_rows(one, own, draft);
    if (std::ranges::count(one.uses, Use::Kind::tensor, &Use::kind) != 0) {
      if (way == Way::by_address) throw Refusal{"CuTe makes a tensor of it"};
      return swizzle_tensors(one, own, draft);
    }
    if (own.replaced.bits != 0) throw Refusal{"the swizzle that it has now is not that of a tensor"};
    const auto rows = own.unpadding();
    if (rows) pad_rows(one, *rows, draft);
    const Subject unpadded = rows ? without_padding(one, *rows, draft) : Subject();
    swizzles_indices = way == Way::plain;
    if (!swizzles_indices) return swizzle_addresses(rows ? unpadded : one, own, draft);
    function.apply(rows ? unpadded : one, own, draft);
  };

  add(subject, layout);
  while (const std::optional<source::Passage> foreign = draft.foreign_source()) {
    const source::Junction& junction = *foreign->junction;
    if (foreign->source == nullptr) throw Refusal{format("it would change {}, {}", junction.name, junction.obstacle)};
    const std::deque<Subject>& neighbours = neighbours_in(view);
    const auto neighbour = std::ranges::find_if(neighbours, [&](const Subject& any) { return passes(any, *foreign); });
    if (neighbour == neighbours.end() || (neighbour->flow == subject.flow && !subject.part))
      throw Refusal{
          format("it would change {}, which {} also gives other memory", junction.name, line_of(*foreign->source))};
    add(*neighbour, layout_for_neighbour(*neighbour, subject, layout, way, view));
  }
  if (swizzles_indices) function.define(draft);
  return draft;
}

// A corrected swizzle costs no more arithmetic than the present one, and is what its author meant.
bool Planner::add_correction(Plan& plan, Subject subject, View& view) {
  const auto own = OwnSwizzle::of(subject, view.values);
  const auto all_calls = own ? code_.calls_of(own->function()) : std::nullopt;
  if (!all_calls || own->function().file->is_header()) return false;
  std::vector<std::pair<const Subject*, OwnSwizzle>> users;
  std::size_t calls = 0;
  for (const Subject& neighbour : neighbours_in(view)) {
    auto theirs = OwnSwizzle::of(neighbour, view.values);
    if (!theirs || &theirs->function() != &own->function() || theirs->present() != own->present()) continue;
    calls += theirs->calls().size();
    users.emplace_back(&neighbour, std::move(*theirs));
  }
  if (calls != all_calls->size()) return false;

  subject.tile.swizzle = own->present();
  const layout::Search found = search_for(subject, false);
  for (const layout::Proposal& proposal : found.proposals) {
    try {
      Attempt attempt{subject.tile, found.present, proposal};
      Draft draft(view.values, view.launches, "");
      for (const auto& [user, swizzle] : users) {
        draft.add_subject(*user);
        attempt.instruction = swizzle.correct(*user, proposal.layout, draft);
        attempt.arrays.emplace(user->array().name, user->part ? user->name : "");
        add_unrun_lines(*user, attempt.unrun_lines);
      }
      if (draft.needs() != 0) return false;
      attempt.patch = std::move(draft).finish(subject, 0);
      attempt.cycles = proposal.traffic.wavefronts - found.present.traffic.wavefronts - 1;
      plan.attempts.push_back(std::move(attempt));
      return true;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the other layouts remain
    }
  }
  return false;
}

std::vector<Attempt> Planner::attempts_at(const Subject& subject, const Layout& layout, Way way, View& view) {
  Attempt blank;
  Draft plain = draft_of(subject, layout, way, view, "", blank);
  const source::Premises needs = plain.needs(), templates = view.values.template_premises();
  std::vector<Attempt> attempts;
  const auto add = [&](source::Patch patch, bool is_confined) {
    if (!patch.apply(code_, source::Patch::Purpose::trial)) throw Refusal{"its edits would cut through one another"};
    Attempt& attempt = attempts.emplace_back(blank);
    attempt.patch = std::move(patch);
    attempt.is_confined = is_confined;
  };
  const auto add_guarded = [&](source::Premises condition) {
    if (auto patch = Draft(plain).finish_by_template_argument()) return add(std::move(*patch), true);
    const bool pads = layout.pads() || layout.unpadding();
    Draft guarded = draft_of(subject, layout, way, view,
                             unused_name(code_, pads ? subject.name + "_pad" : "swizzle_" + subject.name), blank);
    condition |= guarded.needs();
    add(std::move(guarded).finish(subject, condition), true);
  };

  // Even an edit that is right for all could give another instantiation a conflict, or more memory than it may have.
  const Node* home = view.values.home();
  const bool has_unseen = subject.array().name->file->is_header() ||
                          !unrun_instances(subject.tile, declarations_, ran_).empty() ||
                          (templates != 0 && has_other_builds(*home, code_));
  source::Premises shape = 0;
  if (std::ranges::count(subject.uses, Use::Kind::tensor, &Use::kind) != 0) {
    shape = has_unseen ? templates : 0;
  } else if (layout.pads() && home != nullptr) {
    const source::Premises sizes = size_needs_of(view.values);
    shape = sizes & ~templates;
    if (has_unseen) shape |= (sizes | subject.shape_needs() | row_needs_of(subject, view.values)) & templates;
  }
  if ((needs & ~plain.tested) != 0 || shape != 0)
    add_guarded(needs | shape);
  else
    add(Draft(plain).finish(subject, 0), needs != 0);

  // For when a trial shows that it harms an instantiation which it cannot be told from by those premises.
  if ((templates & ~(needs | shape)) != 0) {
    try {
      add_guarded(needs | templates);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the first attempt stands
    }
  }
  return attempts;
}

}  // namespace bankshot::repair
