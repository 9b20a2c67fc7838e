#pragma once

// The information that noisy readings hold about which row of a table is true.

#include <cstdint>
#include <vector>

#include <infolith/core/random.hpp>

#include "choose_sensors/problem.hpp"

namespace choose_sensors {

class ScenarioModel {
 public:
  /// Computes each sensor's own information. `readings` must outlive the model.
  ScenarioModel(const Eigen::MatrixXd& readings, double tolerance, infolith::Rng& rng,
                infolith::ProgressCallback progress);

  [[nodiscard]] const Eigen::MatrixXd& readings() const { return readings_; }
  [[nodiscard]] Index sensor_count() const { return readings_.cols(); }
  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] const Estimate& alone(Index sensor) const;

  /// The entropy of the distinct rows, which no readings can exceed.
  [[nodiscard]] double ceiling() const { return ceiling_; }

  /// The joint information of the first sensor, of the first two, and so on.
  [[nodiscard]] std::vector<Estimate> cumulative(const std::vector<Index>& sensors,
                                                 infolith::Rng& rng) const;

 private:
  const Eigen::MatrixXd& readings_;
  double tolerance_;
  infolith::ProgressCallback progress_;
  double ceiling_;
  std::vector<Estimate> alone_;
};

/// An incremental objective. All candidates are scored on the same simulated readings, and each
/// gain is a mean of paired differences, so it is far more precise than either information on its
/// own.
class ScenarioGains {
 public:
  ScenarioGains(const ScenarioModel& model, infolith::Rng& rng);

  [[nodiscard]] bool monotone() const { return true; }
  [[nodiscard]] bool submodular() const { return true; }
  [[nodiscard]] Index item_count() const { return model_->sensor_count(); }
  [[nodiscard]] double gain(Index sensor) const { return estimate(sensor).value; }
  void add(Index sensor);

  /// The upper ends hold for all sensors at once, but for a quarter of the certificate's risk.
  [[nodiscard]] Estimate estimate(Index sensor) const;

 private:
  /// log p(readings | true row) - log p(readings) of each sample, with `sensor` added.
  [[nodiscard]] Eigen::ArrayXd terms_with(Index sensor) const;
  void draw_next_noise();

  const ScenarioModel* model_;
  infolith::Rng rng_;
  std::vector<Index> true_rows_;  ///< Samples 2i and 2i + 1 share a row and have opposite noise.
  std::vector<Index> chosen_;
  std::vector<Eigen::ArrayXd> noise_;  ///< For each chosen sensor, and for the next.
  Eigen::ArrayXd terms_;
};

/// A bound on the information of any choice within `limits`, which holds unless one of the
/// estimates behind it misses its interval.
[[nodiscard]] double scenario_bound(const ScenarioModel& model, const Choice& choice,
                                    const infolith::SelectionOptions& limits, infolith::Rng& rng);

}  // namespace choose_sensors
