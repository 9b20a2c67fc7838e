#pragma once

#include <infolith/detail/regression/posterior/stored_fits.hpp>

namespace infolith {

/// Writes a fit or a `SupportPosterior` to a binary stream, and flushes it.
/// @throws std::runtime_error if the stream fails.
template <detail::regression::SavedFit Fit>
void save_fit(std::ostream& stream, const Fit& fit) {
  detail::Bytes contents;
  detail::regression::write_stored(contents, fit);
  detail::write_archive(detail::Checks{"save_fit"}, stream, detail::regression::Stored<Fit>::kind,
                        contents);
}

/// Reads what `save_fit` wrote of that type, and no further.
/// @throws std::invalid_argument if it is cut short, altered, of another type or too new.
/// @throws std::runtime_error if the stream fails.
template <detail::regression::SavedFit Fit>
[[nodiscard]] Fit load_fit(std::istream& stream) {
  const detail::Archive archive = detail::read_archive(detail::Checks{"load_fit"}, stream,
                                                       detail::regression::Stored<Fit>::kind);
  detail::ByteView rest = archive.contents;
  Fit fit;
  detail::regression::read_stored(rest, fit);
  detail::check_well_formed(rest.empty());
  return fit;
}

}  // namespace infolith
