#include "binary/fatbin.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <tuple>

#include "binary/bytes.hpp"

namespace bankshot::binary {
namespace {

constexpr std::string_view what = "the fatbin";

struct Header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t entry_bytes;
};

// The part that every entry's header has; a name and compiler options may follow.
struct EntryHeader {
  static constexpr std::uint16_t ptx = 1, cubin = 2;
  static constexpr std::uint64_t lz4 = 0x2000, zstd = 0x8000, specific = 0x100000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t padded_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t architecture;
  std::uint32_t name_offset;
  std::uint32_t name_bytes;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t decompressed_bytes;
};
static_assert(sizeof(EntryHeader) == 64);

void check_limit(std::uint64_t bytes) {
  if (bytes > max_fatbin_bytes)
    throw Error(format("the fatbin claims {} of device code; the limit is {}", counted(bytes, "byte"),
                       with_commas(max_fatbin_bytes)));
}

Header header_of(std::string_view fatbin) {
  const auto header = read_at<Header>(fatbin, 0, what);
  if (header.magic != fatbin_magic || header.header_bytes < sizeof header) throw Error("not a fatbin");
  check_limit(header.entry_bytes);
  return header;
}

FatbinEntry entry_from(const EntryHeader& header, std::string_view payload) {
  FatbinEntry entry{.architecture = static_cast<int>(std::min(header.architecture, 9999U)),
                    .specific = (header.flags & EntryHeader::specific) != 0,
                    .stored = payload,
                    .size = payload.size()};
  if (header.kind == EntryHeader::ptx) entry.kind = FatbinEntry::Kind::ptx;
  if (header.kind == EntryHeader::cubin) entry.kind = FatbinEntry::Kind::cubin;
  if ((header.flags & (EntryHeader::lz4 | EntryHeader::zstd)) != 0) {
    entry.compression =
        (header.flags & EntryHeader::zstd) != 0 ? FatbinEntry::Compression::zstd : FatbinEntry::Compression::lz4;
    entry.stored = slice(payload, 0, header.compressed_bytes, what);
    entry.size = header.decompressed_bytes;
  }
  return entry;
}

std::string decompress(const FatbinEntry& entry) {
  check_limit(entry.size);
  // Left uninitialised, so that a false size costs no memory.
  const auto buffer = std::make_unique_for_overwrite<char[]>(entry.size);
  const std::string_view in = entry.stored;
  const std::uint64_t size = entry.compression == FatbinEntry::Compression::zstd
                                 ? ZSTD_decompress(buffer.get(), entry.size, in.data(), in.size())
                                 : LZ4_decompress_safe(in.data(), buffer.get(), in.size(), entry.size);
  if (size != entry.size) throw Error("the fatbin is damaged: an entry does not decompress to its stated size");
  return {buffer.get(), size};
}

// The newest entry of a kind for which `fits` holds; null if there is none.
const FatbinEntry* newest(const std::vector<FatbinEntry>& entries, FatbinEntry::Kind kind, auto fits) {
  const auto rank = [](const FatbinEntry& entry) { return std::tuple(entry.architecture, entry.specific); };
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : entries)
    if (entry.kind == kind && fits(entry) && (best == nullptr || rank(entry) > rank(*best))) best = &entry;
  return best;
}

}  // namespace

std::string_view fatbin_at(const void* address) {
  const char* start = static_cast<const char*>(address);
  const Header header = header_of({start, sizeof(Header)});
  return {start, header.header_bytes + header.entry_bytes};
}

std::vector<std::string_view> split_fatbins(std::string_view section) {
  std::vector<std::string_view> fatbins;
  // Zeros pad each to its alignment.
  for (std::size_t offset = 0; (offset = section.find_first_not_of('\0', offset)) != std::string_view::npos;) {
    const Header header = header_of(section.substr(offset));
    fatbins.push_back(slice(section, offset, header.header_bytes + header.entry_bytes, what));
    offset += fatbins.back().size();
  }
  return fatbins;
}

std::vector<FatbinEntry> fatbin_entries(std::string_view fatbin) {
  const Header header = header_of(fatbin);
  const std::string_view body = slice(fatbin, header.header_bytes, header.entry_bytes, what);
  std::vector<FatbinEntry> entries;
  for (std::uint64_t offset = 0; offset < body.size();) {
    const auto entry = read_at<EntryHeader>(body, offset, what);
    if (entry.header_bytes < sizeof entry) throw Error("the fatbin is damaged: an entry's header is too short");
    offset += entry.header_bytes;
    entries.push_back(entry_from(entry, slice(body, offset, entry.padded_bytes, what)));
    offset += entry.padded_bytes;
  }
  return entries;
}

std::string contents_of(const FatbinEntry& entry) {
  std::string contents =
      entry.compression == FatbinEntry::Compression::none ? std::string(entry.stored) : decompress(entry);
  if (entry.kind == FatbinEntry::Kind::ptx) contents.resize(std::min(contents.size(), contents.find('\0')));
  return contents;
}

DeviceCode device_code(std::string_view fatbin, int compute_capability) {
  const std::vector<FatbinEntry> entries = fatbin_entries(fatbin);
  const auto runs = [&](const FatbinEntry& entry) {
    return entry.specific ? entry.architecture == compute_capability : entry.architecture <= compute_capability;
  };
  const FatbinEntry* ptx = newest(entries, FatbinEntry::Kind::ptx, runs);
  // A cubin for a later architecture may have been made from this PTX too, but one for its own certainly was.
  const FatbinEntry* cubin = newest(entries, FatbinEntry::Kind::cubin, [&](const FatbinEntry& entry) {
    return ptx == nullptr ? runs(entry) : entry.architecture == ptx->architecture && entry.specific == ptx->specific;
  });
  if (cubin == nullptr && ptx != nullptr)
    cubin = newest(entries, FatbinEntry::Kind::cubin, [&](const FatbinEntry& entry) {
      return runs(entry) && !entry.specific && entry.architecture > ptx->architecture;
    });
  return {.ptx = ptx != nullptr ? contents_of(*ptx) : "", .cubin = cubin != nullptr ? contents_of(*cubin) : ""};
}

}  // namespace bankshot::binary
