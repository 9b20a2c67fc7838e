#include <infolith/regression/sparse_regression.hpp>

int main() {
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(40, 100);
  const auto fit = infolith::sparse_regression(x, 3 * x.col(7) - x.col(42));
  return fit.support == std::vector<Eigen::Index>{7, 42} ? 0 : 1;
}
