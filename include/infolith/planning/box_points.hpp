#pragma once

// The types of those options of a box that hold or test actions, whether numbers or vectors.

#include <functional>
#include <initializer_list>
#include <ranges>
#include <vector>

#include <infolith/detail/numeric/coordinates.hpp>
#include <infolith/detail/numeric/filled.hpp>

namespace infolith {
namespace detail {

/// The coordinates of an action in a box.
using Point = Eigen::VectorXd;
using Points = std::vector<Point>;

template <class T>
[[nodiscard]] Point point_of(const T& action) {
  if constexpr (EigenDense<T> && !EigenPlain<T>) {
    return point_of(typename T::PlainObject(action));
  } else {
    static_assert(HasCoordinates<T>, "infolith: the actions of a box must be numbers or vectors");
    const auto numbers = coordinates_of(action);
    return filled_vector(std::ssize(numbers),
                         [&](Index k) { return static_cast<double>(at(numbers, k)); });
  }
}

}  // namespace detail

/// A list of actions. It converts from numbers or Eigen vectors, in braces or in any range.
class BoxPoints {
 public:
  BoxPoints() = default;
  BoxPoints(std::initializer_list<double> numbers)
      : BoxPoints(std::span(numbers.begin(), numbers.size())) {}

  template <detail::EigenDense Vector>
  BoxPoints(std::initializer_list<Vector> vectors)
      : BoxPoints(std::span(vectors.begin(), vectors.size())) {}

  template <std::ranges::input_range Actions>
  requires(!detail::EigenDense<Actions>) BoxPoints(const Actions& actions) {
    for (const auto& action : actions) {
      points_.push_back(detail::point_of(action));
    }
  }

  /// A number is a vector of one.
  [[nodiscard]] const std::vector<Eigen::VectorXd>& points() const { return points_; }

 private:
  detail::Points points_;
};

/// Says whether an action is allowed. It converts from a callable that takes an `Eigen::VectorXd`,
/// or a number if the box has one side. Like a model, it may be called from several threads.
class BoxTest {
 public:
  BoxTest() = default;

  template <class Test>
  requires(!std::same_as<Test, BoxTest>) BoxTest(Test test) {
    if constexpr (requires { std::function(test)(0.0); }) {
      test_ = [test](const Eigen::VectorXd& action) -> bool {
        detail::Checks{"feasible"}.that(action.size() == 1, "it takes a number, but the box has ",
                                        action.size(), " sides");
        return test(action[0]);
      };
    } else {
      test_ = std::move(test);
    }
  }

  /// Without a test, every action passes.
  [[nodiscard]] bool operator()(const Eigen::VectorXd& action) const {
    return !test_ || test_(action);
  }

 private:
  std::function<bool(const Eigen::VectorXd&)> test_;
};

}  // namespace infolith
