#pragma once

// Finds a plane that cuts some of a cloud's columns in two: through a gap, if there is one.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <infolith/core/random.hpp>
#include <infolith/detail/belief/cell_shape.hpp>
#include <infolith/detail/belief/chart.hpp>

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

/// The threshold that leaves the least variance within its two sides (Otsu's rule).
[[nodiscard]] inline CloudCut best_threshold(const std::vector<double>& values) {
  constexpr std::size_t bins = 32;
  // Chance gives a few nats, and a skewed or flat cloud a little for each point.
  constexpr double least_gain = 8;
  constexpr double least_gain_each = 0.1;
  const auto [least, greatest] = range_of(values);
  const double width = (greatest - least) / bins;
  if (!(width > 1e-300)) {
    return {};
  }
  std::array<double, bins> counts{};
  std::array<double, bins> sums{};
  double total = 0;
  double squares = 0;
  for (const double value : values) {
    const double place = (value - least) * (1 / width);
    const std::size_t bin = std::min(to_size(static_cast<Index>(place)), bins - 1);
    ++counts[bin];
    sums[bin] += place;
    total += place;
    squares += place * place;
  }
  const auto count = static_cast<double>(values.size());
  double explained = 0;
  double share = 0;
  double middle = 0;
  double below = 0;
  double excess = 0;
  for (std::size_t bin = 0; bin + 1 < bins; ++bin) {
    below += counts[bin];
    excess += sums[bin] - counts[bin] * (total / count);
    const double between = excess * excess * count / (below * (count - below));
    if (between > explained) {
      explained = between;
      share = below / count;
      middle = static_cast<double>(bin + 1);
    } else if (between == explained) {
      middle += 0.5;  // an empty bin: the cut goes through the middle of the gap
    }
  }
  const double left = std::max(1 - explained / (squares - total * total / count), epsilon);
  const double gain = -0.5 * (count - 3) * std::log(left) +
                      count * (share * std::log(share) + (1 - share) * std::log(1 - share));
  return {{}, least + middle * width, gain, gain > least_gain + least_gain_each * count};
}

/// Modes tend to repeat a pattern, so it tries the directions of earlier gaps on later cells.
class CloudCutter {
 public:
  /// `gaps` holds the earlier directions, and gains new ones.
  CloudCutter(const Columns& points, std::vector<CutDirection>& gaps, Rng& rng)
      : points_(points), gaps_(gaps), rng_(rng) {}

  /// Through the clearest gap, or else across the members' longest axis.
  [[nodiscard]] CloudCut cut(IndexSpan members, const CellMoments& moments,
                             const CellShape& shape) {
    CloudCut across = along(longest_axis(moments.covariance), members);
    CloudCut best = across;
    const auto consider = [&](CloudCut other) {
      if (other.gain > best.gain) {
        best = std::move(other);
      }
    };
    for (Index k = 0; k < size() && size() > 1; ++k) {
      consider(along_coordinate(k, members));
    }
    for (const CutDirection& direction : gaps_) {
      consider(along(direction, members));
    }
    if (size() > 1 && std::ssize(members) >= members_for_search * size() && shape.is_regular()) {
      const Columns white = whitened(members, moments, shape);
      const double before = best.gain;
      const Index starts =
          2 + std::min(2 * size(), most_starts) * std::ssize(members) / points_.cols();
      for (Index start = 0; start < starts && !best.is_gap; ++start) {
        consider(along(least_normal_direction(white, shape, start % 2 == 1), members));
      }
      for (Index round = 0; round < 2 && best.gain > 0; ++round) {
        consider(along(discriminant(best, members, white, shape), members));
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

  [[nodiscard]] CloudCut along(const CutDirection& direction, IndexSpan members) {
    values_.resize(members.size());
    for (std::size_t j = 0; j < members.size(); ++j) {
      values_[j] = inner(direction.data(), &points_(0, members[j]), size());
    }
    CloudCut found = best_threshold(values_);
    found.normal = direction;
    return found;
  }

  [[nodiscard]] CloudCut along_coordinate(Index k, IndexSpan members) {
    values_.resize(members.size());
    for (std::size_t j = 0; j < members.size(); ++j) {
      values_[j] = points_(k, members[j]);
    }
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
  std::vector<CutDirection>& gaps_;
  Rng& rng_;
  std::vector<double> values_;
};

}  // namespace infolith::detail
