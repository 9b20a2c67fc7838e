#pragma once

// Finds a plane that cuts some of a cloud's columns in two: through a gap, if there is one.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <infolith/core/random.hpp>
#include <infolith/detail/belief/cell_shape.hpp>
#include <infolith/detail/numeric/filled.hpp>

namespace infolith::detail {

using CutDirection = std::vector<double>;

struct CloudCut {
  CutDirection normal{};
  double offset = 0;
  /// The log likelihood of two normal distributions along the normal, less that of one.
  double gain = -infinity;
  bool is_gap = false;

  [[nodiscard]] bool is_above(const double* point) const {
    return inner(normal.data(), point, std::ssize(normal)) > offset;
  }
};

/// The threshold that leaves the least variance within its two sides (Otsu's rule). It overwrites
/// the values.
[[nodiscard]] inline CloudCut best_threshold(Eigen::VectorXd& values) {
  constexpr Index bins = 32;
  // Chance gives a few nats, and a skewed or flat cloud a little for each point.
  constexpr double least_gain = 8;
  constexpr double least_gain_each = 0.1;
  auto places = values.array();
  const double least = places.minCoeff();
  const double width = (places.maxCoeff() - least) / bins;
  if (!(width > 1e-300)) {
    return {};
  }
  places = (places - least) * (1 / width);
  const auto count = static_cast<double>(values.size());
  const double total = places.sum();
  const double squares = places.square().sum();
  std::array<double, bins> counts{};
  std::array<double, bins> sums{};
  for (const double place : std::span(values.data(), to_size(values.size()))) {
    const Index bin = std::min(static_cast<Index>(place), bins - 1);
    ++at(counts, bin);
    at(sums, bin) += place;
  }
  double explained = 0;
  double share = 0;
  double middle = 0;
  double below = 0;
  double excess = 0;
  for (Index bin = 0; bin + 1 < bins; ++bin) {
    below += at(counts, bin);
    excess += at(sums, bin) - at(counts, bin) * (total / count);
    const double between = excess * excess * count / (below * (count - below));
    // An empty bin ties with the one before, and the cut goes through the middle of the gap.
    const bool better = between > explained;
    middle = better ? static_cast<double>(bin + 1) : middle + (between == explained ? 0.5 : 0);
    share = better ? below : share;
    explained = better ? between : explained;
  }
  share /= count;
  const double left = std::max(1 - explained / (squares - total * total / count), epsilon);
  const double gain = -0.5 * (count - 3) * std::log(left) +
                      count * (share * std::log(share) + (1 - share) * std::log(1 - share));
  return {{}, least + middle * width, gain, gain > least_gain + least_gain_each * count};
}

/// Modes tend to repeat a pattern, so it tries the directions of earlier gaps on later cells.
class CloudCutter {
 public:
  /// `gaps` are the earlier directions.
  CloudCutter(const Columns& points, std::vector<CutDirection> gaps, Rng rng)
      : points_(points), gaps_(std::move(gaps)), rng_(rng) {}

  [[nodiscard]] const std::vector<CutDirection>& gaps() const { return gaps_; }

  /// A cutter for another thread.
  [[nodiscard]] CloudCutter fork() { return {points_, gaps_, Rng{rng_()}}; }

  void learn_from(const CloudCutter& other) {
    for (const CutDirection& direction : other.gaps_) {
      if (std::find(gaps_.begin(), gaps_.end(), direction) == gaps_.end()) {
        remember(direction);
      }
    }
  }

  /// Through the clearest gap, or else across the members' longest axis.
  [[nodiscard]] CloudCut cut(IndexSpan members, const CellMoments& moments,
                             const CellShape& shape) {
    gather(members);
    CloudCut across = along(longest_axis(moments.covariance));
    CloudCut best = across;
    const auto consider = [&](CloudCut other) {
      if (other.gain > best.gain) {
        best = std::move(other);
      }
    };
    for (Index k = 0; k < size() && size() > 1; ++k) {
      consider(along_coordinate(k));
    }
    for (const CutDirection& direction : gaps_) {
      consider(along(direction));
    }
    if (size() > 1 && std::ssize(members) >= members_for_search * size() && shape.is_regular()) {
      const Columns white = whitened(members, moments, shape);
      const double before = best.gain;
      const Index starts =
          2 + std::min(2 * size(), most_starts) * std::ssize(members) / points_.cols();
      for (Index start = 0; start < starts && !best.is_gap; ++start) {
        consider(along(least_normal_direction(white, shape, start % 2 == 1)));
      }
      for (Index round = 0; round < 2 && best.gain > 0; ++round) {
        consider(along(discriminant(best, members, white, shape)));
      }
      if (best.is_gap && best.gain > 1.1 * before) {
        remember(best.normal);
      }
    }
    return best.is_gap ? best : across;
  }

 private:
  /// For each dimension. Among fewer points some direction shows a gap by chance.
  static constexpr Index members_for_search = 8;
  /// Of the search in the whole cloud. One start finds a lone gap about once in `size()` tries.
  static constexpr Index most_starts = 24;
  static constexpr Index iterations = 6;

  [[nodiscard]] Index size() const { return points_.rows(); }

  void remember(const CutDirection& direction) {
    if (std::ssize(gaps_) == 2 * size()) {
      gaps_.erase(gaps_.begin());
    }
    gaps_.push_back(direction);
  }

  static void normalise(CutDirection& direction) {
    const double length =
        std::sqrt(inner(direction.data(), direction.data(), std::ssize(direction)));
    for (double& value : direction) {
      value = length > 0 ? value / length : 0;
    }
  }

  [[nodiscard]] CutDirection random_direction() {
    CutDirection direction(to_size(size()));
    std::generate(direction.begin(), direction.end(), [&] { return rng_.normal(); });
    normalise(direction);
    return direction;
  }

  void gather(IndexSpan members) {
    gathered_ = filled_matrix(std::ssize(members), size(),
                              [&](Index j, Index k) { return points_(k, at(members, j)); });
  }

  [[nodiscard]] CloudCut along(const CutDirection& direction) {
    values_.setZero(gathered_.rows());
    for (Index k = 0; k < size(); ++k) {
      add_scaled(values_, at(direction, k), gathered_.col(k));
    }
    CloudCut found = best_threshold(values_);
    found.normal = direction;
    return found;
  }

  [[nodiscard]] CloudCut along_coordinate(Index k) {
    values_ = gathered_.col(k);
    CloudCut found = best_threshold(values_);
    found.normal.resize(to_size(size()));
    at(found.normal, k) = 1;
    return found;
  }

  /// By the power method.
  [[nodiscard]] CutDirection longest_axis(const Columns& covariance) {
    CutDirection direction = random_direction();
    for (Index iteration = 0; iteration < iterations; ++iteration) {
      CutDirection next(direction.size());
      for (Index j = 0; j < size(); ++j) {
        for (Index k = 0; k < size(); ++k) {
          at(next, j) += covariance(std::max(j, k), std::min(j, k)) * at(direction, k);
        }
      }
      normalise(next);
      direction = std::move(next);
    }
    return direction;
  }

  /// A row for each member.
  [[nodiscard]] Columns whitened(IndexSpan members, const CellMoments& moments,
                                 const CellShape& shape) const {
    Columns white(std::ssize(members), size());
    std::vector<double> work;
    for (Index j = 0; j < white.rows(); ++j) {
      shape.whiten(&points_(0, at(members, j)), moments.mean, work);
      for (Index k = 0; k < size(); ++k) {
        white(j, k) = at(work, k);
      }
    }
    return white;
  }

  /// Where the kurtosis or the skewness is extreme, by the fixed point of FastICA. It finds modes
  /// that lie like the corners of a turned cube, which no covariance shows.
  [[nodiscard]] CutDirection least_normal_direction(const Columns& white, const CellShape& shape,
                                                    bool by_skewness) {
    CutDirection direction = random_direction();
    for (Index iteration = 0; iteration < iterations; ++iteration) {
      Eigen::VectorXd scores = Eigen::VectorXd::Zero(white.rows());
      for (Index k = 0; k < size(); ++k) {
        add_scaled(scores, at(direction, k), white.col(k));
      }
      for (double& score : scores) {
        score *= by_skewness ? score : score * score - 3;
      }
      for (Index k = 0; k < size(); ++k) {
        at(direction, k) = dot(scores, white.col(k));
      }
      normalise(direction);
    }
    shape.unwhiten_direction(direction.data());
    return direction;
  }

  /// Fisher's direction between the two sides of a cut.
  [[nodiscard]] CutDirection discriminant(const CloudCut& first, IndexSpan members,
                                          const Columns& white, const CellShape& shape) const {
    CutDirection direction(to_size(size()));
    for (Index j = 0; j < white.rows(); ++j) {
      if (first.is_above(&points_(0, at(members, j)))) {
        for (Index k = 0; k < size(); ++k) {
          at(direction, k) += white(j, k);
        }
      }
    }
    shape.unwhiten_direction(direction.data());
    normalise(direction);
    return direction;
  }

  const Columns& points_;
  std::vector<CutDirection> gaps_;
  Rng rng_;
  Columns gathered_;  // the cell being cut, with a row for each member
  Eigen::VectorXd values_;
};

}  // namespace infolith::detail
