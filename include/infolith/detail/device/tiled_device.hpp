#pragma once

// Cuts the sums into tiles that fit a device's memory. A Runtime has
// `Buffer<T>` with its `data()`, `allocate<T>(count)`, `run(threads, kernel)`, `upload(values,
// count)` and `download(buffer, values, count)`. The last two wait for the calling thread's earlier
// work.

#include <algorithm>
#include <optional>

#include <infolith/detail/device/kernels.hpp>

namespace infolith::detail::device {

[[nodiscard]] constexpr Index divide_up(Index count, Index size) {
  return (count + size - 1) / size;
}

template <class T>
[[nodiscard]] Index length(const std::vector<T>& values) {
  return static_cast<Index>(values.size());
}

/// Centres in groups, and the groups in slices. Neither crosses the end of a block, and neither
/// depends on the device, so no tiling changes a bit.
template <class Real, GaussForm form>
struct PackedCentres {
  PackedCentres(const GaussCentres<Real>& centres, const std::vector<Index>& block_ends)
      : dimension(centres.dimension), group_size(1 + dimension * packs_per_coordinate<form>) {
    // Many slices keep a device busy on few outcomes, and long ones leave little to join.
    const Index slice_groups = std::clamp<Index>(block_ends.back() / (128 * group_centres), 8, 128);
    packs.reserve(static_cast<std::size_t>(
        (block_ends.back() / group_centres + length(block_ends)) * group_size));
    Index begin = 0;
    for (const Index end : block_ends) {
      const Index first_group = groups();
      for (; begin < end; begin = std::min(begin + group_centres, end)) {
        add_group(centres, begin, end);
      }
      const Index first_slice = length(slices);
      for (Index group = first_group; group < groups(); group += slice_groups) {
        slices.push_back({group, std::min(group + slice_groups, groups())});
      }
      blocks.push_back({first_slice, length(slices)});
    }
    slice_bytes = slice_groups * group_size * Index{sizeof(CentrePack<Real>)};
  }

  [[nodiscard]] Index groups() const { return length(packs) / group_size; }

  /// A group that reaches `end` is padded with centres that add nothing.
  void add_group(const GaussCentres<Real>& centres, Index begin, Index end) {
    packs.resize(packs.size() + static_cast<std::size_t>(group_size));
    CentrePack<Real>* group = packs.data() + length(packs) - group_size;
    for (Index j = 0; j < group_centres; ++j) {
      const Index source = std::min(begin + j, end - 1);
      group->values[j] =
          begin + j < end ? centres.biases[source] : -std::numeric_limits<Real>::infinity();
      for (Index k = 0; k < dimension; ++k) {
        group[1 + k * packs_per_coordinate<form>].values[j] =
            centres.positions[source * dimension + k];
        if constexpr (has_precisions<form>) {
          group[2 + 2 * k].values[j] = centres.precisions[source * dimension + k];
        }
      }
    }
  }

  Index dimension;
  Index group_size;       ///< In packs.
  Index slice_bytes = 0;  ///< At most.
  std::vector<CentrePack<Real>> packs;
  std::vector<Range> slices;
  std::vector<Range> blocks;
};

/// Centres that fit one tile stay on the device. More are sent a tile at a time, in each call.
template <class Runtime, class Real, GaussForm form>
class TiledCentres final : public StoredCentres {
  template <class T>
  using Buffer = typename Runtime::template Buffer<T>;

 public:
  TiledCentres(const Runtime& runtime, Index tile_bytes, const GaussCentres<Real>& centres,
               const std::vector<Index>& block_ends)
      : runtime_(runtime),
        host_(centres, block_ends),
        slices_(runtime.upload(host_.slices.data(), length(host_.slices))),
        blocks_(runtime.upload(host_.blocks.data(), length(host_.blocks))),
        tile_slices_(std::max<Index>(tile_bytes / host_.slice_bytes, 1)) {
    const Index outcome_bytes = (length(host_.slices) + length(host_.blocks) + host_.dimension) *
                                Index{sizeof(PowerSum<double>)};
    tile_outcomes_ = std::max<Index>(tile_bytes / outcome_bytes / warp_outcomes, 1) * warp_outcomes;
    if (length(host_.slices) <= tile_slices_) {
      resident_.emplace(upload_slices({0, length(host_.slices)}));
    }
  }

  [[nodiscard]] std::vector<PowerSum<double>> sums(const double* outcomes, Index count,
                                                   bool with_moments) const override {
    const Index blocks = length(host_.blocks);
    std::vector<PowerSum<double>> result(static_cast<std::size_t>(count * blocks));
    for (Index done = 0; done < count; done += tile_outcomes_) {
      const Index size = std::min(tile_outcomes_, count - done);
      const Index width = divide_up(size, warp_outcomes) * warp_outcomes;
      const auto packed = upload_outcomes(outcomes + done * host_.dimension, size, width);
      const auto by_slice =
          with_moments ? sum_slices<true>(packed, width) : sum_slices<false>(packed, width);
      const auto by_block = runtime_.template allocate<PowerSum<double>>(width * blocks);
      runtime_.run(width * blocks, JoinSlices<Real>{by_slice.data(), width, blocks_.data(), blocks,
                                                    by_block.data()});
      runtime_.download(by_block, result.data() + done * blocks, size * blocks);
    }
    return result;
  }

 private:
  static constexpr Index warp_outcomes = Index{32} * thread_outcomes;

  [[nodiscard]] Buffer<CentrePack<Real>> upload_slices(Range range) const {
    const Range* slices = host_.slices.data();
    const Index first = slices[range.begin].begin;
    return runtime_.upload(host_.packs.data() + first * host_.group_size,
                           (slices[range.end - 1].end - first) * host_.group_size);
  }

  /// `count` outcomes, then zeros up to `width`.
  [[nodiscard]] Buffer<OutcomePack<Real>> upload_outcomes(const double* outcomes, Index count,
                                                          Index width) const {
    const Index packs = width / thread_outcomes;
    std::vector<OutcomePack<Real>> packed(static_cast<std::size_t>(packs * host_.dimension));
    for (Index i = 0; i < count; ++i) {
      OutcomePack<Real>* pack = packed.data() + i / thread_outcomes;
      for (Index k = 0; k < host_.dimension; ++k) {
        pack[k * packs].values[i % thread_outcomes] = static_cast<Real>(*outcomes++);
      }
    }
    return runtime_.upload(packed.data(), length(packed));
  }

  template <bool with_moments>
  [[nodiscard]] Buffer<PowerSum<Real>> sum_slices(const Buffer<OutcomePack<Real>>& outcomes,
                                                  Index width) const {
    const Index slices = length(host_.slices);
    const Index packs = width / thread_outcomes;
    auto by_slice = runtime_.template allocate<PowerSum<Real>>(width * slices);
    for (Index first = 0; first < slices; first += tile_slices_) {
      const Index end = std::min(first + tile_slices_, slices);
      const auto run_on = [&](const Buffer<CentrePack<Real>>& centres) {
        runtime_.run((end - first) * packs,
                     SumSlices<Real, form, with_moments>{outcomes.data(), packs, host_.dimension,
                                                         centres.data(), slices_.data() + first,
                                                         by_slice.data() + first * width});
      };
      resident_ ? run_on(*resident_) : run_on(upload_slices({first, end}));
    }
    return by_slice;
  }

  Runtime runtime_;
  PackedCentres<Real, form> host_;
  Buffer<Range> slices_;
  Buffer<Range> blocks_;
  Index tile_slices_;
  Index tile_outcomes_ = 0;
  std::optional<Buffer<CentrePack<Real>>> resident_;
};

/// A call holds about two tiles of `tile_bytes` at a time: one of centres, and one of outcomes with
/// their sums. A tile is at least one slice, or one warp's outcomes.
template <class Runtime>
class TiledDevice final : public Device {
 public:
  TiledDevice(const Runtime& runtime, Index tile_bytes)
      : runtime_(runtime), tile_bytes_(tile_bytes) {}

  [[nodiscard]] Stored store(GaussForm form, const GaussCentres<float>& centres,
                             const std::vector<Index>& block_ends) const override {
    return form == GaussForm::product  ? store_as<GaussForm::product>(centres, block_ends)
           : form == GaussForm::affine ? store_as<GaussForm::affine>(centres, block_ends)
                                       : store_as<GaussForm::difference>(centres, block_ends);
  }

  [[nodiscard]] Stored store(GaussForm form, const GaussCentres<double>& centres,
                             const std::vector<Index>& block_ends) const override {
    return form == GaussForm::product  ? store_as<GaussForm::product>(centres, block_ends)
           : form == GaussForm::scaled ? store_as<GaussForm::scaled>(centres, block_ends)
                                       : store_as<GaussForm::difference>(centres, block_ends);
  }

 private:
  template <GaussForm form, class Real>
  [[nodiscard]] Stored store_as(const GaussCentres<Real>& centres,
                                const std::vector<Index>& block_ends) const {
    return std::make_unique<TiledCentres<Runtime, Real, form>>(runtime_, tile_bytes_, centres,
                                                               block_ends);
  }

  Runtime runtime_;
  Index tile_bytes_;
};

}  // namespace infolith::detail::device
