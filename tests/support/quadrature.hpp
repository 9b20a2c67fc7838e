#pragma once

// The information about standard normal latents z, by formulas and plain sums that share no code
// with the library.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <vector>

#include <infolith/core/types.hpp>

namespace infolith::test {

/// Of readings A z + unit noise, one for each A: log det(1 + sum of A^T A) / 2.
inline double linear_information(const std::vector<Eigen::MatrixXd>& maps) {
  const Index size = maps.empty() ? 0 : maps.front().cols();
  Eigen::MatrixXd precision = Eigen::MatrixXd::Identity(size, size);
  for (const Eigen::MatrixXd& map : maps) {
    precision += map.transpose().lazyProduct(map);
  }
  double sum = 0;
  for (Index k = 0; k < size; ++k) {
    sum += 0.5 * std::log(precision(k, k));
    for (Index row = k + 1; row < size; ++row) {
      precision.row(row) -= precision(row, k) / precision(k, k) * precision.row(k);
    }
  }
  return sum;
}

/// Values of z, with weights that sum to 1.
struct Nodes {
  std::vector<double> places;
  std::vector<double> weights;
};

inline Nodes normal_nodes(int each_side = 1500) {
  const double spacing = 6.0 / each_side;
  Nodes nodes;
  for (int k = -each_side; k <= each_side; ++k) {
    nodes.places.push_back(k * spacing);
    nodes.weights.push_back(spacing * std::exp(-0.5 * std::pow(k * spacing, 2)) /
                            std::sqrt(2 * std::numbers::pi));
  }
  return nodes;
}

using Curve = std::function<double(double)>;

/// H(y) - H(y | z) for whole numbers y, where `masses(z, put)` calls `put(y, probability)`.
template <class Masses>
double summed_information(const Masses& masses, const Nodes& nodes = normal_nodes()) {
  const auto term = [](double p) { return p > 0 ? -p * std::log(p) : 0; };
  std::map<long, double> marginal;
  double information = 0;
  for (std::size_t k = 0; k < nodes.places.size(); ++k) {
    masses(nodes.places[k], [&](long y, double probability) {
      marginal[y] += nodes.weights[k] * probability;
      information -= nodes.weights[k] * term(probability);
    });
  }
  for (const auto& cell : marginal) {
    information += term(cell.second);
  }
  return information;
}

/// Of mean(z) plus smooth noise of about unit size. The trapezoid rule is all but exact for it.
inline double additive_information(const Curve& mean, const Curve& noise_density) {
  constexpr double width = 0.5;
  constexpr long reach = 24;
  return summed_information([&](double z, const auto& put) {
    const double centre = mean(z);
    const long middle = std::lround(centre / width);
    for (long y = middle - reach; y <= middle + reach; ++y) {
      put(y, width * noise_density(width * static_cast<double>(y) - centre));
    }
  });
}

inline double bell_density(double z) {
  return std::exp(-0.5 * z * z) / std::sqrt(2 * std::numbers::pi);
}

inline double curve_information(const Curve& mean) {
  return additive_information(mean, bell_density);
}

/// Of mean(z) (1 + share * unit noise), whose logarithm has additive noise.
inline double proportional_information(const Curve& mean, double share) {
  return additive_information(
      [&](double z) { return std::log(mean(z)) / share; },
      [&](double e) { return bell_density(std::expm1(share * e) / share) * std::exp(share * e); });
}

/// Of mean(z) plus unit noise that stops at two limits, by fine bins between them.
inline double censored_information(const Curve& mean, double lower, double upper) {
  constexpr long bins = 100;
  return summed_information([&](double z, const auto& put) {
    double below = 0;
    for (long y = 0; y <= bins; ++y) {
      const double edge = std::lerp(lower, upper, static_cast<double>(y) / bins);
      const double cumulative = 0.5 * std::erfc((mean(z) - edge) / std::numbers::sqrt2);
      put(y, cumulative - below);
      below = cumulative;
    }
    put(bins + 1, 1 - below);
  });
}

/// Calls `put(cell, probability)` for the logarithm of the length of `count` normal numbers with
/// the given deviation, by the trapezoid rule. No numbers have one cell.
template <class Put>
void log_length_masses(Index count, double deviation, const Put& put) {
  constexpr double width = 0.3;
  if (count == 0) {
    return put(0L, 1.0);
  }
  const auto degrees = static_cast<double>(count);
  const double centre = std::log(deviation);
  const double log_scale = (1 - degrees / 2) * std::numbers::ln2 - std::lgamma(degrees / 2);
  for (long cell = std::lround((centre - 17 / degrees) / width);
       static_cast<double>(cell) * width < centre + 2.2; ++cell) {
    const double t = static_cast<double>(cell) * width - centre;
    put(cell, width * std::exp(log_scale + degrees * t - std::exp(2 * t) / 2));
  }
}

/// Of `count` readings of gain z[0], under noise of the unknown size exp(spread z[1]). Their sum
/// and their scatter tell of the noise, and with the noise known they are a linear reading.
inline double unknown_noise_information(Index count, double gain, double spread) {
  const double signal = gain * std::sqrt(static_cast<double>(count));
  const Nodes nodes = normal_nodes(60);
  double information = summed_information(
      [&](double z, const auto& put) {
        const double noise = std::exp(spread * z);
        log_length_masses(1, std::hypot(signal, noise), [&](long sum, double p) {
          log_length_masses(count - 1, noise,
                            [&](long scatter, double q) { put(1000 * sum + scatter, p * q); });
        });
      },
      nodes);
  for (std::size_t k = 0; k < nodes.places.size(); ++k) {
    information +=
        nodes.weights[k] * std::log(std::hypot(1, signal / std::exp(spread * nodes.places[k])));
  }
  return information;
}

inline double binary_information(const Curve& probability) {
  return summed_information([&](double z, const auto& put) {
    put(1, probability(z));
    put(0, 1 - probability(z));
  });
}

inline double count_information(const Curve& rate) {
  return summed_information([&](double z, const auto& put) {
    const double mean = rate(z);
    const double reach = 10 + 7 * std::sqrt(mean);
    const long first = std::lround(std::max(mean - reach, 0.0));
    double mass = std::exp(static_cast<double>(first) * std::log(mean) - mean -
                           std::lgamma(static_cast<double>(first + 1)));
    for (long y = first; static_cast<double>(y) < mean + reach; ++y) {
      put(y, mass);
      mass *= mean / static_cast<double>(y + 1);
    }
  });
}

}  // namespace infolith::test
