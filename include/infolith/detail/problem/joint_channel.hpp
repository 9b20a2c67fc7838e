#pragma once

// Several actions of one likelihood as a single measurement, whose outcomes are independent given
// the latent.

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/problem/calls.hpp>
#include <infolith/detail/problem/simulator_channel.hpp>

namespace infolith::detail {

/// The outputs of all parts, end to end.
class JointGaussianChannel final : public GaussianChannel {
 public:
  explicit JointGaussianChannel(std::vector<SharedChannel> parts)
      : GaussianChannel(parts.front()->traits.check, false), parts_(std::move(parts)) {
    if (const GaussianNoise* own = as_gaussian(*parts_.front()).noise) {
      noise = &repeated_.emplace(own->repeated());
    }
  }
  JointGaussianChannel(const JointGaussianChannel&) = delete;  // `noise` points into it

  [[nodiscard]] Columns moments(const Store& latents, Chunk run) const override {
    std::vector<Columns> each;
    Index rows = 0;
    for (const SharedChannel& part : parts_) {
      rows += each.emplace_back(as_gaussian(*part).moments(latents, run)).rows();
    }
    Columns all(rows, run.size);
    double* end = all.data();
    for (Index k = 0; k < run.size; ++k) {
      for (Index half = 0; half < (noise != nullptr ? 1 : 2); ++half) {
        for (const Columns& own : each) {
          end = std::copy_n(&own(half * outputs(own), k), outputs(own), end);
        }
      }
    }
    return all;
  }

 private:
  std::vector<SharedChannel> parts_;
  std::optional<GaussianNoise> repeated_;
};

/// For any likelihood. Its predictions are the latents, and an outcome holds one of each part.
class JointChannel final : public Channel {
  using Outcome = std::vector<Stored>;

 public:
  explicit JointChannel(std::vector<SharedChannel> parts)
      : Channel({parts.front()->traits.check}), parts_(std::move(parts)) {}

  [[nodiscard]] Outcomes simulate(const Store& latents, IndexSpan sources,
                                  std::uint64_t key) const override {
    const Stored chosen = latents.pick(sources);
    std::vector<Outcome> outcomes(sources.size());
    Eigen::ArrayXd own = Eigen::ArrayXd::Zero(chosen->size());
    Rng keys{key};
    for (const SharedChannel& part : parts_) {
      const Outcomes drawn = simulate_each(*part, *predict_all(*part, chosen), keys);
      own += drawn.own;
      for (Index k = 0; k < own.size(); ++k) {
        at(outcomes, k).push_back(drawn.values->pick({&k, 1}));
      }
    }
    return {store(std::move(outcomes)), std::move(own)};
  }

  void log_densities(const Store& outcomes, Index which, const Store& latents, Chunk run,
                     double* logs) const override {
    const Stored chosen = latents.pick(indices_of(run));
    std::fill_n(logs, run.size, 0.0);
    for (Index part = 0; part < std::ssize(parts_); ++part) {
      const Channel& channel = *at(parts_, part);
      const Eigen::ArrayXd own =
          detail::log_densities(channel, *at(at(items_of<Outcome>(outcomes), which), part), 0,
                                *predict_all(channel, chosen));
      std::transform(logs, logs + run.size, own.data(), logs, std::plus{});
    }
  }

 private:
  std::vector<SharedChannel> parts_;
};

/// The outcomes of all parts, end to end.
class JointSimulatorChannel final : public SimulatorChannel {
 public:
  explicit JointSimulatorChannel(std::vector<SharedChannel> parts)
      : SimulatorChannel(parts.front()->traits.check, parts.front()->traits.classes),
        parts_(std::move(parts)) {}

  [[nodiscard]] Outcomes simulate(const Store& latents, IndexSpan sources,
                                  std::uint64_t key) const override {
    Columns all(0, std::ssize(sources));
    Rng keys{key};
    for (const SharedChannel& part : parts_) {
      const Columns own =
          part->simulate(latents, sources, keys()).values->coordinates(traits.check);
      all = filled_matrix(all.rows() + own.rows(), all.cols(), [&](Index row, Index k) {
        return row < all.rows() ? all(row, k) : own(row - all.rows(), k);
      });
    }
    return {store_numbers(std::move(all)), Eigen::ArrayXd::Zero(std::ssize(sources))};
  }

 private:
  std::vector<SharedChannel> parts_;
};

[[nodiscard]] inline SharedChannel joint_channel(const ActionChannels& actions, IndexSpan which) {
  std::vector<SharedChannel> parts;
  for (const Index action : which) {
    parts.push_back(actions.at(action));
  }
  if (parts.size() == 1) {
    return parts.front();
  }
  if (parts.front()->is_gaussian()) {
    return std::make_shared<JointGaussianChannel>(std::move(parts));
  }
  if (parts.front()->traits.kind == OutcomeKind::simulated) {
    return std::make_shared<JointSimulatorChannel>(std::move(parts));
  }
  return std::make_shared<JointChannel>(std::move(parts));
}

}  // namespace infolith::detail
