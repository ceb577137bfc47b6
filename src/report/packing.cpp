#include "report/packing.hpp"

#include <any>

#include "model/error.hpp"
#include "model/launch_record.hpp"
#include "model/packer.hpp"
#include "model/run_options.hpp"
#include "model/text.hpp"
#include "report/wording/all_facts.hpp"

namespace bankshot::report {
namespace {

using Count = PackedCount;

class Packer : public BasicPacker<Packer> {
 public:
  using BasicPacker::put;

  void put(const HostStack& stack) { put(code_addresses(stack)), put(stack.frames); }

  void put(const std::any& facts) {
    put(facts.has_value());
    const bool listed = find_facts_type([&]<typename Facts>(Count index) {
      const auto* typed = std::any_cast<Facts>(&facts);
      if (typed != nullptr) put(index), put(*typed);
      return typed != nullptr;
    });
    if (facts.has_value() && !listed) throw Error(format("all_facts.hpp does not list {}", facts.type().name()));
  }
};

class Unpacker : public BasicUnpacker<Unpacker> {
 public:
  Unpacker(std::string_view bytes, HostFrames* host) : BasicUnpacker(bytes), host_(host) {}

  using BasicUnpacker::get;

  void get(HostStack& stack) {
    const auto addresses = take<std::vector<CodeAddress>>();
    if (host_ != nullptr) stack.frames = host_->resolve(addresses);
    for (Frame& of_script : take<Stack>()) stack.frames.push_back(std::move(of_script));
  }

  void get(std::any& facts) {
    if (!take<bool>()) return;
    find_facts_type([&, wanted = take<Count>()]<typename Facts>(Count index) {
      if (index == wanted) facts = take<Facts>();
      return index == wanted;
    });
  }

 private:
  HostFrames* host_;
};

}  // namespace

template <typename Record>
std::string pack(const Record& record) {
  Packer packer;
  packer.put(record);
  return std::move(packer.bytes);
}

template <typename Record>
Record unpack(std::string_view bytes, HostFrames* host) {
  return Unpacker(bytes, host).take<Record>();
}

template std::string pack(const RunOptions&);
template std::string pack(const LaunchRecord&);
template std::string pack(const Finding&);
template std::string pack(const Gap&);
template Gap unpack(std::string_view, HostFrames*);
template RunOptions unpack(std::string_view, HostFrames*);
template LaunchRecord unpack(std::string_view, HostFrames*);
template Finding unpack(std::string_view, HostFrames*);

}  // namespace bankshot::report
