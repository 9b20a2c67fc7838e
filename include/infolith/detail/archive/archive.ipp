#pragma once

#include <algorithm>
#include <array>
#include <istream>
#include <ostream>
#include <stdexcept>

#include <boost/crc.hpp>

#include <infolith/detail/archive/archive.hpp>

namespace infolith::detail {

/// It has its own checksum, so that damage is never taken for a newer version or a huge length.
struct ArchiveHeader {
  using Word = std::array<char, 8>;  // padded with spaces
  static constexpr std::string_view magic = "infolith";
  static constexpr std::size_t size = 32;  // with the checksum

  Word start{};
  Word kind{};
  std::uint32_t version = 0;
  std::uint64_t length = 0;  ///< Of the contents.

  [[nodiscard]] auto tied() const { return std::tie(start, kind, version, length); }

  [[nodiscard]] static Word word(std::string_view text) {
    Word padded{};
    padded.fill(' ');
    text.copy(padded.data(), padded.size());
    return padded;
  }
};

[[nodiscard]] inline Bytes checksum_of(ByteView bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return to_bytes(static_cast<std::uint32_t>(crc.checksum()));
}

/// Takes the checksum off the end of the bytes, and returns whether it is theirs.
[[nodiscard]] inline bool strip_checksum(Bytes& bytes) {
  const Bytes stated(bytes.end() - sizeof(std::uint32_t), bytes.end());
  bytes.resize(bytes.size() - stated.size());
  return stated == checksum_of(bytes);
}

inline void write_with_checksum(std::ostream& stream, ByteView bytes) {
  const Bytes checksum = checksum_of(bytes);
  for (const ByteView part : {bytes, ByteView(checksum)}) {
    stream.write(reinterpret_cast<const char*>(part.data()), std::ssize(part));
  }
}

/// Fewer bytes if the stream ends first. It reads by pieces, so a false count allocates little.
[[nodiscard]] inline Bytes read_up_to(const Checks& check, std::istream& stream,
                                      std::uint64_t count) {
  constexpr std::uint64_t piece = 1U << 16U;
  Bytes bytes;
  while (bytes.size() < count && stream.good()) {
    const std::size_t done = bytes.size();
    bytes.resize(done + static_cast<std::size_t>(std::min(piece, count - done)));
    try {
      stream.read(reinterpret_cast<char*>(&bytes[done]),
                  static_cast<std::streamsize>(bytes.size() - done));
    } catch (const std::ios_base::failure&) {  // the caller may have asked for one at the end
      if (stream.bad()) {
        throw;
      }
    }
    bytes.resize(done + static_cast<std::size_t>(stream.gcount()));
  }
  if (stream.bad()) {
    throw_as<std::runtime_error>(check.function(), {"reading from the stream failed"});
  }
  return bytes;
}

[[nodiscard]] inline ArchiveHeader read_header(const Checks& check, std::istream& stream) {
  Bytes bytes = read_up_to(check, stream, ArchiveHeader::size);
  const ByteView magic = std::as_bytes(std::span(ArchiveHeader::magic));
  const Index present = std::min(std::ssize(bytes), std::ssize(magic));
  check.that(std::equal(magic.begin(), magic.begin() + present, bytes.begin()),
             "this is not a file that infolith saved: it does not begin with \"infolith\"");
  check.that(bytes.size() == ArchiveHeader::size, "the file is cut short: it ends after ",
             bytes.size(), " bytes, within its header");
  check.that(strip_checksum(bytes), "the file has been altered: its header's checksum is wrong");
  return from_bytes<ArchiveHeader>(bytes);
}

INFOLITH_ENGINE void write_archive(const Checks& check, std::ostream& stream, ArchiveKind kind,
                                   ByteView contents) {
  const ArchiveHeader header{ArchiveHeader::word(ArchiveHeader::magic),
                             ArchiveHeader::word(kind.name), kind.version, contents.size()};
  write_with_checksum(stream, to_bytes(header));
  write_with_checksum(stream, contents);
  if (stream.flush().fail()) {
    throw_as<std::runtime_error>(check.function(), {"writing to the stream failed, so the ",
                                                    kind.name, " has not been saved"});
  }
}

INFOLITH_ENGINE Archive read_archive(const Checks& check, std::istream& stream, ArchiveKind kind) {
  if (stream.fail()) {
    throw_as<std::runtime_error>(check.function(), {"the stream cannot be read; is it open?"});
  }
  const ArchiveHeader header = read_header(check, stream);
  const std::string found(header.kind.begin(),
                          std::find(header.kind.begin(), header.kind.end(), ' '));
  check.that(found == kind.name, "the file holds a ", found, ", not a ", kind.name);
  check.that(header.version <= kind.version, "the file is from a newer infolith: its version is ",
             header.version, ", and this one reads up to ", kind.version);
  const std::uint64_t length = header.length + sizeof(std::uint32_t);
  check_well_formed(header.version > 0 && length > header.length);
  Bytes contents = read_up_to(check, stream, length);
  check.that(contents.size() == length, "the file is cut short: it lacks its last ",
             length - contents.size(), " bytes");
  check.that(strip_checksum(contents), "the file has been altered: its checksum is wrong; ",
             "streams must be opened with std::ios::binary");
  return {header.version, std::move(contents)};
}

}  // namespace infolith::detail
