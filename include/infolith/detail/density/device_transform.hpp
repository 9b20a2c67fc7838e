#pragma once

#include <map>
#include <mutex>

#include <infolith/core/executor.hpp>
#include <infolith/detail/density/block_sums.hpp>
#include <infolith/detail/density/gauss_forms.hpp>
#include <infolith/detail/device/device.hpp>

namespace infolith::detail {

/// The sums of a GaussTransform, on a device. Each form of the centres goes there when some
/// outcomes first need it.
class DeviceTransform {
 public:
  /// Fewer centres would not repay the copies.
  static constexpr Index least_centres = 1024;

  DeviceTransform(SharedDevice device, const Columns& centres, const Columns& precisions,
                  const Eigen::ArrayXd& biases, Index blocks)
      : device_(std::move(device)),
        forms_(centres, precisions, biases, indices_of({0, centres.cols()})) {
    for (Index block = 0; block < blocks; ++block) {
      const Chunk members = block_of(centres.cols(), blocks, block);
      block_ends_.push_back(members.begin + members.size);
    }
  }

  [[nodiscard]] BlockSums operator()(const Columns& outcomes, bool with_entropies) const {
    const Index count = outcomes.cols();
    const Index blocks = std::ssize(block_ends_);
    BlockSums result{Eigen::ArrayXd(count), Eigen::ArrayXXd(count, blocks),
                     Eigen::ArrayXd(with_entropies ? count : 0)};
    const Columns scaled = GaussForms::unit * outcomes;
    forms_.with_form_for(
        outcomes, indices_of({0, count}), [&](GaussForm form, const auto& centres) {
          const auto sums = stored(form, centres).sums(scaled.data(), count, with_entropies);
          for (Index i = 0; i < count; ++i) {
            write_row(&at(sums, i * blocks), GaussForms::offset(form, outcomes, i), i, result);
          }
        });
    return result;
  }

 private:
  template <class Real>
  [[nodiscard]] const device::StoredCentres& stored(GaussForm form,
                                                    const GaussCentres<Real>& centres) const {
    const std::lock_guard lock(mutex_);
    device::Device::Stored& slot = stored_[centres.positions];
    if (!slot) {
      slot = device_->store(form, centres, block_ends_);
    }
    return *slot;
  }

  static void write_row(const device::PowerSum<double>* by_block, double offset, Index row,
                        BlockSums& result) {
    double peak = by_block->peak;
    for (Index block = 1; block < result.sums.cols(); ++block) {
      peak = std::max(peak, by_block[block].peak);
    }
    for (Index block = 0; block < result.sums.cols(); ++block) {
      result.sums(row, block) = by_block[block].sum * std::exp2(by_block[block].peak - peak);
    }
    result.shift[row] = GaussForms::shift(peak + offset);
    if (result.entropies.size() > 0) {
      result.entropies[row] = GaussForms::entropy(by_block->sum, by_block->moment);
    }
  }

  SharedDevice device_;
  GaussForms forms_;
  Indices block_ends_;
  mutable std::mutex mutex_;
  mutable std::map<const void*, device::Device::Stored> stored_;  // by the form's positions
};

}  // namespace infolith::detail
