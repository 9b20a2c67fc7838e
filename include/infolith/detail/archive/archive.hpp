#pragma once

// The container of every saved object. docs/reference/format.md describes its bytes.

#include <cstdint>
#include <iosfwd>
#include <string_view>

#include <infolith/core/bytes.hpp>
#include <infolith/core/errors.hpp>

namespace infolith::detail {

struct ArchiveKind {
  std::string_view name;      ///< At most 8 letters.
  std::uint32_t version = 1;  ///< Of this kind's contents: the one written, and the newest read.
};

struct Archive {
  std::uint32_t version = 1;
  Bytes contents;
};

/// Writes and flushes.
/// @throws std::runtime_error if the stream fails.
INFOLITH_ENGINE void write_archive(const Checks& check, std::ostream& stream, ArchiveKind kind,
                                   ByteView contents);

/// Reads to the end of one archive, and no further.
/// @throws std::invalid_argument if it is cut short, altered, foreign, of another kind or too new.
/// @throws std::runtime_error if the stream fails.
[[nodiscard]] INFOLITH_ENGINE Archive read_archive(const Checks& check, std::istream& stream,
                                                   ArchiveKind kind);

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/archive/archive.ipp>
#endif
