#pragma once

// A cheap, smooth stand-in for the information of many actions, which is exact if every posterior
// is normal:
//
//   E log det(I + sum_t F_t) / 2,
//
// where F_t is the Fisher information of action t, in coordinates in which the prior's covariance
// is the identity. It knows of one mode only, so it proposes designs and never values them.

#include <cmath>
#include <numbers>
#include <vector>

#include <infolith/detail/design/stencils.hpp>

namespace infolith::detail {

/// Vectors g with F = sum g g^T, end to end.
using Slopes = std::vector<double>;

/// In units of the noise, a mean has the Fisher information 1, and a standard deviation 2.
inline void add_gaussian_slopes(const GaussianChannel& channel, Columns moments, double step,
                                Slopes& slopes) {
  const Index outputs = channel.outputs(moments);
  for (Index axis = 1; axis < moments.cols(); ++axis) {
    for (Index row = 0; row < moments.rows(); ++row) {
      moments(row, axis) -= moments(row, 0);
    }
  }
  if (channel.noise != nullptr) {
    channel.noise->whiten(&moments(0, 1), outputs, moments.cols() - 1);
  }
  for (Index row = 0; row < moments.rows(); ++row) {
    const double deviation = channel.noise != nullptr ? 1 : moments(outputs + row % outputs, 0);
    const double factor = (row < outputs ? 1 : std::numbers::sqrt2) / (deviation * step);
    for (Index axis = 1; axis < moments.cols(); ++axis) {
      slopes.push_back(moments(row, axis) * factor);
    }
  }
}

/// Appends the slopes of one stencil's outcome. For most likelihoods they are the scores of a few
/// simulated outcomes, from `key`.
inline void add_slopes(const Channel& channel, const Stencils& stencils, Index which,
                       std::uint64_t key, Slopes& slopes) {
  constexpr std::size_t outcome_count = 8;
  if (channel.is_gaussian()) {
    return add_gaussian_slopes(as_gaussian(channel),
                               as_gaussian(channel).moments(*stencils.latents, stencils[which]),
                               stencils.step, slopes);
  }
  const Stored predictions = channel.predict(stencils.latents, stencils[which]);
  if (channel.traits.kind == OutcomeKind::binary) {  // 2 asin sqrt(p) has the information 1
    const Columns chances = predictions->coordinates(channel.traits.check);
    const auto angle = [&](Index k) { return 2 * std::asin(std::sqrt(chances(0, k))); };
    for (Index axis = 1; axis <= stencils.axes; ++axis) {
      slopes.push_back((angle(axis) - angle(0)) / stencils.step);
    }
    return;
  }
  const Outcomes outcomes = simulate(channel, *predictions, Indices(outcome_count), key);
  for (Index k = 0; k < outcomes.own.size(); ++k) {
    const Eigen::ArrayXd logs = log_densities(channel, *outcomes.values, k, *predictions);
    for (Index axis = 1; axis <= stencils.axes; ++axis) {
      const double change = logs[axis] > -infinity ? logs[axis] - logs[0] : 0;
      slopes.push_back(change / (stencils.step * std::sqrt(outcome_count)));
    }
  }
}

/// A row for each stencil, from `fill(stencil, slopes)`. Shorter rows end in zeros.
[[nodiscard]] inline Columns slope_table(const Stencils& stencils,
                                         const std::function<void(Index, Slopes&)>& fill) {
  constexpr double steepest = 1e100;  // so that no square overflows
  Columns table(stencils.count(), 0);
  Slopes slopes;
  for (Index k = 0; k < stencils.count(); ++k) {
    slopes.clear();
    fill(k, slopes);
    if (const Index had = table.cols(); std::ssize(slopes) > had) {
      table.conservativeResize(Eigen::NoChange, std::ssize(slopes));
      std::fill(&table(0, had), table.data() + table.size(), 0.0);
    }
    for (Index j = 0; j < table.cols(); ++j) {
      const double slope = j < std::ssize(slopes) ? at(slopes, j) : 0;
      table(k, j) = std::isnan(slope) ? 0 : std::clamp(slope, -steepest, steepest);
    }
  }
  return table;
}

/// Of one action without a state.
[[nodiscard]] inline Columns slope_table(const Channel& channel, const Stencils& stencils,
                                         std::uint64_t key) {
  return slope_table(stencils, [&](Index k, Slopes& slopes) {
    add_slopes(channel, stencils, k, key + static_cast<std::uint64_t>(k), slopes);
  });
}

/// The Cholesky factors of I + sum g g^T, for all stencils side by side. Rotations add each g,
/// which stays accurate however steep it is.
class StandIn {
 public:
  explicit StandIn(const Stencils& stencils)
      : axes_(stencils.axes), roots_(Columns::Zero(stencils.count(), axes_ * (axes_ + 1) / 2)) {
    for (Index axis = 0; axis < axes_; ++axis) {
      std::fill_n(&roots_(0, diagonal(axis)), roots_.rows(), 1.0);
    }
  }

  /// Adds the vectors of a `slope_table`.
  void add(const Columns& table) {
    using Lanes = Eigen::Map<Eigen::ArrayXd>;
    const Index count = roots_.rows();
    Columns work(count, axes_ + 3);
    Lanes cosine(&work(0, axes_), count);
    Lanes sine(&work(0, axes_ + 1), count);
    Lanes turned(&work(0, axes_ + 2), count);
    for (Index first = 0; first < table.cols(); first += axes_) {
      std::copy_n(&table(0, first), count * axes_, work.data());
      for (Index axis = 0; axis < axes_; ++axis) {
        Lanes pivot(&roots_(0, diagonal(axis)), count);
        const Lanes lead(&work(0, axis), count);
        turned = (pivot.square() + lead.square()).sqrt();
        cosine = pivot / turned;
        sine = lead / turned;
        pivot = turned;
        for (Index below = axis + 1; below < axes_; ++below) {
          Lanes entry(&roots_(0, diagonal(axis) + below - axis), count);
          Lanes rest(&work(0, below), count);
          turned = cosine * entry + sine * rest;
          rest = cosine * rest - sine * entry;
          entry = turned;
        }
      }
    }
  }

  /// In nats.
  [[nodiscard]] double value() const {
    double sum = 0;
    for (Index axis = 0; axis < axes_; ++axis) {
      sum += log_of_product(&roots_(0, diagonal(axis)), roots_.rows());
    }
    return sum / static_cast<double>(roots_.rows());
  }

  [[nodiscard]] double value_with(const Columns& table) const {
    StandIn more = *this;
    more.add(table);
    return more.value();
  }

 private:
  /// Where a factor's column starts among its entries.
  [[nodiscard]] Index diagonal(Index axis) const { return axis * (2 * axes_ - axis + 1) / 2; }

  Index axes_;
  Columns roots_;  // a row for each stencil
};

}  // namespace infolith::detail
