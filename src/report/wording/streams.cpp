#include "model/facts/streams.hpp"

#include "model/text.hpp"
#include "report/wording/deeds.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

using facts::Deed;
using StreamKind = facts::StreamName::Kind;

std::string_view verb_of(const Deed& deed) {
  if (deed.kind == Deed::Kind::allocation) return "allocates";
  if (deed.kind == Deed::Kind::free) return "frees";
  return deed.writes ? "writes" : "reads";
}

std::string stream_name(const facts::StreamName& stream) {
  switch (stream.kind) {
    case StreamKind::legacy: return "the default stream";
    case StreamKind::per_thread: return format("the default stream of thread #{}", stream.number);
    case StreamKind::blocking: return format("stream #{}", stream.number);
    case StreamKind::non_blocking: return format("non-blocking stream #{}", stream.number);
    case StreamKind::graph: return "a graph";
  }
  return {};
}

// " at line 19", if that is known.
std::string at_call(const Deed& deed, const Finding& finding) {
  const SourceLocation place = place_of(deed.call.frames);
  return place.file.empty() ? "" : " at " + line_seen_from(place, finding.source);
}

void relate_call(const Deed& deed, Finding& finding) {
  if (!deed.call.frames.empty())
    finding.related.push_back(
        related_place(deed.call.frames, format("{} goes into {} here", name_of(deed), stream_name(deed.stream))));
}

void relate_access(const Deed& deed, Finding& finding) {
  if (!deed.access.empty())
    finding.related.push_back(related_place(deed.access, format("{} {} it here", name_of(deed), verb_of(deed))));
}

}  // namespace

std::string name_of(const Deed& deed) {
  switch (deed.kind) {
    case Deed::Kind::copy: return "a copy";
    case Deed::Kind::fill: return "a fill";
    case Deed::Kind::allocation: return "`cudaMallocAsync`";
    case Deed::Kind::free: return "`cudaFreeAsync`";
    case Deed::Kind::host: return "the host";
    default: return format("`{}`", deed.name);
  }
}

std::string buffer_of(const facts::Span& span) { return span.buffer ? name_of(*span.buffer) : "memory"; }

std::string name_of(const facts::Span& span) {
  if (span.bytes <= 1) return format("byte {} of {}", with_commas(span.offset), buffer_of(span));
  return format("bytes {}-{} of {}", with_commas(span.offset), with_commas(span.offset + span.bytes - 1),
                buffer_of(span));
}

template <>
void word(const facts::UnorderedWork& facts, Finding& finding) {
  const auto& [earlier, later, span] = facts;
  if (finding.source.file.empty()) finding.source = place_of(later.access);  // the host code has no line information
  finding.message = format("{} {} {}, which {}{} {}, with no order between them", name_of(later), verb_of(later),
                           buffer_of(span), name_of(earlier), at_call(earlier, finding), verb_of(earlier));
  if (earlier.stream.kind == StreamKind::graph && later.stream.kind == StreamKind::graph) {
    finding.cause =
        format("both use {}, and no edge of a graph nor a stream leads from one to the other", name_of(span));
    finding.advice =
        "add that edge; in a capture, record an event after the first and make the other's stream wait for it";
  } else {
    finding.cause = format("both use {}; one is in {} and the other in {}", name_of(span), stream_name(later.stream),
                           stream_name(earlier.stream));
    const auto is_either = [&](StreamKind kind) {
      return facts.earlier.stream.kind == kind || facts.later.stream.kind == kind;
    };
    if (is_either(StreamKind::legacy) && is_either(StreamKind::non_blocking))
      finding.cause += ", which do not wait for each other";
    finding.advice =
        format("put both in one stream, or call cudaEventRecord after {}{} and cudaStreamWaitEvent before this",
               name_of(earlier), at_call(earlier, finding));
  }
  relate_call(earlier, finding);
  relate_access(earlier, finding);
  relate_access(later, finding);
}

template <>
void word(const facts::EarlyAccess& facts, Finding& finding) {
  const auto& [earlier, later, span, read_only_path] = facts;
  if (read_only_path) {
    finding.message = format("{} reads {} through the read-only path while {} may still be writing it", name_of(later),
                             buffer_of(span), name_of(earlier));
    finding.cause =
        "the launch is programmatic, and ptxas may move an ld.global.nc above cudaGridDependencySynchronize()";
    finding.advice = "drop `__restrict__` from that pointer, or do not read it with __ldg()";
  } else {
    finding.message = format("{} {} {} while {} may still be {} it", name_of(later), verb_of(later), buffer_of(span),
                             name_of(earlier), earlier.writes ? "writing" : "reading");
    finding.cause =
        format("the launch is programmatic, so it can start early, and it uses {} without waiting", name_of(span));
    finding.advice = format("call cudaGridDependencySynchronize() before line {}", finding.source.line);
  }
  relate_access(earlier, finding);
  relate_call(later, finding);
}

template <>
void word(const facts::HostRace& facts, Finding& finding) {
  const auto& [pending, host_writes, span] = facts;
  finding.message =
      format("the host {} {} while {}{} may still be {} it", host_writes ? "writes" : "reads", buffer_of(span),
             name_of(pending), at_call(pending, finding), pending.writes ? "writing" : "reading");
  finding.cause =
      format("both use {}, and the host has not waited for {} since", name_of(span), stream_name(pending.stream));
  finding.advice = "first call cudaStreamSynchronize, cudaEventSynchronize or cudaDeviceSynchronize";
  relate_call(pending, finding);
  relate_access(pending, finding);
}

}  // namespace bankshot::report
