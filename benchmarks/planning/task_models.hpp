#pragma once

// The eight tasks of TestBED (Kerrigan, Hedman, Iqbal and Rainforth, arXiv 2611.06633, Appendix A).
// Each is a prior, a likelihood, a box, a horizon, and the random policy of the published table.

#include <cmath>
#include <numbers>

#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/uniform.hpp>

#include <infolith/planning.hpp>

namespace bench {

namespace il = infolith;
using Normal = boost::math::normal_distribution<>;
using LogNormal = boost::math::lognormal_distribution<>;
using Uniform = boost::math::uniform_distribution<>;
using Eigen::Vector2d;
using Eigen::Vector3d;
using Eigen::Vector4d;

template <class P, class L, class Corner>
struct Task {
  using Action = Corner;

  P prior;
  L likelihood;
  Action lower;
  Action upper;
  il::Index steps;
  Action (*random)(il::Rng&) = nullptr;  ///< If it is not uniform on the box.

  [[nodiscard]] Action random_action(il::Rng& rng) const {
    if (random != nullptr) {
      return random(rng);
    }
    if constexpr (std::is_same_v<Action, double>) {
      return std::lerp(lower, upper, rng.uniform());
    } else {
      return lower.binaryExpr(upper,
                              [&](double a, double b) { return std::lerp(a, b, rng.uniform()); });
    }
  }
};

template <class P, class L, class Action>
Task<P, L, Action> task(P prior, L likelihood, Action lower, Action upper, il::Index steps,
                        std::type_identity_t<Action (*)(il::Rng&)> random = nullptr) {
  return {std::move(prior), std::move(likelihood), lower, upper, steps, random};
}

inline auto location_finding() {
  const auto signal = [](const Vector4d& sources, const Vector2d& place) {
    return std::log(0.1 + 1 / (1e-4 + (place - sources.head<2>()).squaredNorm()) +
                    1 / (1e-4 + (place - sources.tail<2>()).squaredNorm()));
  };
  return task(il::independent_prior(Normal{}, Normal{}, Normal{}, Normal{}),
              il::gaussian_likelihood(signal, 0.5), Vector2d{-4, -4}, Vector2d{4, 4}, 30,
              [](il::Rng& rng) {
                return Vector2d{rng.normal(), rng.normal()};
              });
}

/// The latent is rho, three weights and u. The action is two baskets.
inline auto elasticity_of_substitution() {
  using Latent = Eigen::Vector<double, 5>;
  using Baskets = Eigen::Vector<double, 6>;
  const auto preference = [](const Latent& x, const Baskets& goods) {
    const auto utility = [&](const Vector3d& basket) {
      const Vector3d powers = basket.unaryExpr([&](double good) { return std::pow(good, x[0]); });
      return std::pow(x.segment<3>(1).dot(powers), 1 / x[0]);
    };
    return x[4] * (utility(goods.head<3>()) - utility(goods.tail<3>()));
  };
  const auto noise = [](const Latent& x, const Baskets& goods) {
    return 0.005 * x[4] * (1 + (goods.head<3>() - goods.tail<3>()).norm());
  };
  const double limit = std::log(0x1p22 - 1);
  return task(
      il::independent_prior(Uniform{0.001, 1}, il::Dirichlet{Vector3d::Ones()}, LogNormal{1, 3}),
      il::censored_likelihood(il::gaussian_likelihood(preference, noise), -limit, limit),
      Baskets::Constant(0.01).eval(), Baskets::Constant(100).eval(), 10);
}

/// The latent is k and alpha. The action is the logarithm of the delay, and the sum offered now.
inline auto discounting() {
  const auto waits = [](const Vector2d& x, const Vector2d& offer) {
    const double lead = (100 / (1 + x[0] * std::exp(offer[0])) - offer[1]) / x[1];
    return 0.01 + 0.49 * std::erfc(-lead / std::numbers::sqrt2);
  };
  return task(il::independent_prior(LogNormal{-4.25, 1.5}, il::truncated_prior(Normal{0, 2}, 0)),
              il::bernoulli_likelihood(waits), Vector2d{-3, 0}, Vector2d{11, 100}, 20,
              [](il::Rng& rng) {
                return Vector2d{3.125 + rng.normal(), 100 / (1 + std::exp(-rng.normal()))};
              });
}

inline auto pharmacokinetic() {
  const auto concentration = [](const Vector3d& x, double time) {
    return 400 / x[2] * x[0] / (x[0] - x[1]) * (std::exp(-x[1] * time) - std::exp(-x[0] * time));
  };
  const auto around = [](double median) { return LogNormal{std::log(median), std::sqrt(0.05)}; };
  return task(il::independent_prior(around(1), around(0.1), around(20)),
              il::gaussian_likelihood(concentration,
                                      [](double f) { return std::sqrt(0.01 * f * f + 0.1); }),
              0.0, 24.0, 10);
}

inline auto michaelis_menten() {
  const auto rate = [](const Vector2d& x, double dose) { return x[0] * dose / (x[1] + dose); };
  return task(il::independent_prior(Uniform{20, 200}, Uniform{20, 200}),
              il::gaussian_likelihood(rate, 2.5), 0.0, 400.0, 20);
}

inline constexpr double gravity = 9.81;
inline constexpr double time_step = 0.05;
inline constexpr double log_deviation = 0.1;  ///< Of every parameter of the dynamical tasks.
inline const double state_noise = 0.1 * std::sqrt(time_step);

/// The outcome is the next state, from one Euler step of `rate(x, action, state)`.
template <class State, class Rate>
auto dynamics(Rate rate) {
  const auto next = [rate](const auto& x, const auto& action, const State& state) -> State {
    return state + time_step * rate(x, action, state);
  };
  return il::with_state(il::gaussian_likelihood(next, state_noise), State::Zero(),
                        [](const State&, const auto&, const State& outcome) { return outcome; });
}

inline auto pendulum() {
  const auto rate = [](const Vector2d& x, double torque, const Vector2d& state) {
    const double mass = x[0];
    const double length = x[1];
    return Vector2d{state[1], 3 * (-gravity * std::sin(state[0]) / (2 * length) +
                                   (torque - 0.1 * state[1]) / (mass * length * length))};
  };
  const LogNormal each{0, log_deviation};
  return task(il::independent_prior(each, each), dynamics<Vector2d>(rate), -1.0, 1.0, 50);
}

inline auto cart_and_pole() {
  const auto rate = [](const Vector3d& x, double force, const Vector4d& state) {
    const double pole = x[0];
    const double cart = x[1];
    const double length = x[2];
    const double sine = std::sin(state[1]);
    const double cosine = std::cos(state[1]);
    const double inertia = cart + pole * sine * sine;
    const double drag = 0.01 * (state[0] + state[2]);
    const double friction = 0.01 * (state[1] + state[3]) * cosine / length;
    const double swing = length * state[3] * state[3];
    return Vector4d{state[2], state[3],
                    (force + pole * sine * (swing + gravity * cosine) - drag - friction) / inertia,
                    -((force + pole * swing * sine + drag + friction) * cosine +
                      (cart + pole) * gravity * sine) /
                        (length * inertia)};
  };
  const LogNormal each{0, log_deviation};
  return task(il::independent_prior(each, each, each), dynamics<Vector4d>(rate), -5.0, 5.0, 50);
}

/// The latent is the two masses and the two lengths.
inline auto double_pendulum() {
  const auto rate = [](const Vector4d& x, const Vector2d& torques, const Vector4d& state) {
    const double coupling = x[1] * x[2] * x[3] * std::cos(state[1]);
    const double coriolis = -x[1] * x[2] * x[3] * std::sin(state[1]);
    const double outer = x[1] * x[3] * x[3];
    const double inner = (x[0] + x[1]) * x[2] * x[2] + outer + 2 * coupling;
    const double shared = outer + coupling;
    const double weight = -gravity * x[1] * x[3] * std::sin(state[0] + state[1]);
    const double first = torques[0] - gravity * (x[0] + x[1]) * x[2] * std::sin(state[0]) + weight -
                         coriolis * (2 * state[2] + state[3]) * state[3];
    const double second = torques[1] + weight + coriolis * state[2] * state[2];
    const double determinant = inner * outer - shared * shared;
    return Vector4d{state[2], state[3], (outer * first - shared * second) / determinant,
                    (inner * second - shared * first) / determinant};
  };
  const LogNormal each{0, log_deviation};
  return task(il::independent_prior(each, each, each, each), dynamics<Vector4d>(rate),
              Vector2d{-4, -2}, Vector2d{4, 2}, 50);
}

}  // namespace bench
