#pragma once

// A Gaussian Markov random field on a random tree of two-dimensional nodes.

#include <cmath>
#include <vector>

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include <infolith/core/random.hpp>

namespace mrf {

using infolith::Index;
using infolith::Rng;

inline constexpr Index node_count = 30;
inline constexpr double noise = 0.5;  ///< The standard deviation of a reading.

using Field = Eigen::Matrix<double, 2, node_count, Eigen::ColMajor>;

/// Reads one node along one direction.
struct Probe {
  Index node = 0;
  Eigen::Vector2d direction;
};

struct Reading {
  Probe probe;
  double value = 0;
};

inline Eigen::Vector2d standard_pair(Rng& rng) {
  const double first = rng.normal();
  return {first, rng.normal()};
}

/// Each node is its parent, turned at random and times 0.8, plus noise of a random covariance.
class Tree {
 public:
  explicit Tree(Rng& rng) {
    for (Index k = 0; k < node_count; ++k) {
      const Eigen::Vector2d turn = (k == 0 ? 0 : 0.8) * standard_pair(rng).normalized();
      Eigen::Matrix2d draws;
      draws.col(0) = standard_pair(rng);
      draws.col(1) = standard_pair(rng);
      const Eigen::Matrix2d covariance =
          0.5 * draws * draws.transpose() + 0.1 * Eigen::Matrix2d::Identity();
      Node node{k == 0 ? 0 : rng.below(k), Eigen::Matrix2d{{turn[0], -turn[1]}, {turn[1], turn[0]}},
                covariance.llt().matrixL(), covariance.inverse()};
      for (int probe = 0; probe < 15; ++probe) {
        node.probes.push_back({k, standard_pair(rng).normalized()});
      }
      nodes_.push_back(node);
    }
  }

  [[nodiscard]] const std::vector<Probe>& probes(Index k) const { return node(k).probes; }

  [[nodiscard]] Field sample(Rng& rng) const {
    return from_standard(Field::NullaryExpr([&] { return rng.normal(); }));
  }

  /// Of the field's coordinates, node by node.
  [[nodiscard]] Eigen::MatrixXd covariance() const {
    Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(2 * node_count, 2 * node_count);
    for (Index k = 0; k < 2 * node_count; ++k) {
      Field unit = Field::Zero();
      unit(k % 2, k / 2) = 1;
      const Eigen::VectorXd column = from_standard(unit).reshaped();
      sum += column * column.transpose();
    }
    return sum;
  }

  /// Ten sweeps of Gibbs sampling. The last of the readings counts to the power `temperature`.
  [[nodiscard]] Field gibbs(Field x, const std::vector<Reading>& readings, double temperature,
                            Rng& rng) const {
    const std::vector<Conditional> all = conditionals(readings, temperature);
    for (int sweep = 0; sweep < 10; ++sweep) {
      for (Index k = 0; k < node_count; ++k) {
        const Conditional& given = all[static_cast<std::size_t>(k)];
        Eigen::Vector2d shift = given.shift;
        for (const auto& [neighbour, pull] : given.neighbours) {
          shift += pull * x.col(neighbour);
        }
        x.col(k) = given.covariance * shift + given.factor * standard_pair(rng);
      }
    }
    return x;
  }

 private:
  struct Node {
    Index parent = 0;
    Eigen::Matrix2d map;
    Eigen::Matrix2d factor;     // of the noise's covariance
    Eigen::Matrix2d precision;  // of the noise
    std::vector<Probe> probes{};
  };

  /// A node's distribution given its neighbours and the readings.
  struct Conditional {
    Eigen::Matrix2d precision = Eigen::Matrix2d::Zero();
    Eigen::Vector2d shift = Eigen::Vector2d::Zero();
    std::vector<std::pair<Index, Eigen::Matrix2d>> neighbours;
    Eigen::Matrix2d covariance;
    Eigen::Matrix2d factor;
  };

  [[nodiscard]] const Node& node(Index k) const { return nodes_[static_cast<std::size_t>(k)]; }

  [[nodiscard]] Field from_standard(Field x) const {
    for (Index k = 0; k < node_count; ++k) {
      x.col(k) = (node(k).map * x.col(node(k).parent) + node(k).factor * x.col(k)).eval();
    }
    return x;
  }

  [[nodiscard]] std::vector<Conditional> conditionals(const std::vector<Reading>& readings,
                                                      double temperature) const {
    std::vector<Conditional> all(node_count);
    const auto of = [&](Index k) -> Conditional& { return all[static_cast<std::size_t>(k)]; };
    for (Index k = 0; k < node_count; ++k) {
      const Eigen::Matrix2d pull = node(k).precision * node(k).map;
      of(k).precision += node(k).precision;
      of(k).neighbours.emplace_back(node(k).parent, pull);
      of(node(k).parent).precision += node(k).map.transpose() * pull;
      of(node(k).parent).neighbours.emplace_back(k, pull.transpose());
    }
    for (const Reading& reading : readings) {
      const double weight = (&reading == &readings.back() ? temperature : 1) / (noise * noise);
      const Eigen::Vector2d& direction = reading.probe.direction;
      of(reading.probe.node).precision += weight * direction * direction.transpose();
      of(reading.probe.node).shift += weight * reading.value * direction;
    }
    for (Conditional& given : all) {
      given.covariance = given.precision.inverse();
      given.factor = given.covariance.llt().matrixL();
    }
    return all;
  }

  std::vector<Node> nodes_;
};

/// The exact posterior covariance, by which every planner is judged.
class Referee {
 public:
  explicit Referee(const Tree& tree) : covariance_(tree.covariance()) {}

  /// In nats.
  [[nodiscard]] double information(const Probe& probe) const {
    const Eigen::Matrix2d own = covariance_.block<2, 2>(2 * probe.node, 2 * probe.node);
    return 0.5 * std::log1p(probe.direction.dot(own * probe.direction) / (noise * noise));
  }

  /// Returns the information of all probes so far.
  double record(const Probe& probe) {
    total_ += information(probe);
    const Eigen::VectorXd gain = covariance_.middleCols<2>(2 * probe.node) * probe.direction;
    const double variance = gain.segment<2>(2 * probe.node).dot(probe.direction) + noise * noise;
    covariance_ -= gain * (gain / variance).transpose();
    return total_;
  }

 private:
  Eigen::MatrixXd covariance_;
  double total_ = 0;
};

}  // namespace mrf
