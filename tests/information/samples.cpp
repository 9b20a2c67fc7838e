// Information from samples alone, against closed forms.

#include <cmath>
#include <numbers>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/information/sample_information.hpp>

#include "support/statistics.hpp"

namespace infolith::test {
namespace {

using Table = Eigen::MatrixXd;
using detail::normal_matrix;

double of_correlation(double correlation) { return -0.5 * std::log1p(-correlation * correlation); }

Table uniform_table(Index rows, Index columns, Rng& rng) {
  return detail::filled_matrix(rows, columns, [&](Index, Index) { return rng.uniform(); });
}

/// `misfit` is what the mixture may lack beyond the sampling error.
void check_estimate(const SampleInformation& found, double truth, double misfit = 0) {
  CAPTURE(found.value, found.standard_error, found.lower, truth);
  CHECK(found.value < truth + 4 * found.standard_error);
  CHECK(found.value > truth - 4 * found.standard_error - misfit);
  CHECK(found.lower < truth);
  CHECK(!found.poor_fit);
}

}  // namespace

TEST_CASE("samples give the information of normals, whatever warps, copies and constants do") {
  Rng rng{1};
  const Table x = normal_matrix(3000, 2, rng);
  const Table y = 0.8 * x + 0.6 * normal_matrix(3000, 2, rng);
  const auto with = [](const Table& a, const Table& b, const Executor& executor = {}) {
    Rng same{2};
    return sample_information(a, b, same, {.executor = executor});
  };
  const SampleInformation plain = with(x, y);
  check_estimate(plain, 2 * of_correlation(0.8));
  CHECK(plain.lower > plain.value / 2);
  CHECK(plain.upper == detail::infinity);

  Table padded(3000, 5);
  padded << Table::Ones(3000, 1), 1e9 * x.array().exp(), x.col(0), -x.col(1);
  const SampleInformation same = with(padded, y.array().cube(), Executor::serial());
  CHECK(same.value == plain.value);
  CHECK(same.lower == plain.lower);
  const SampleInformation nothing = with(Table::Ones(3000, 1), y);
  CHECK((nothing.value == 0 && nothing.lower == 0 && nothing.upper == 0));
}

TEST_CASE("the optimism of a fit to many columns cancels") {
  const Eigen::ArrayXd errors = collect(12, [](Index seed) {
    Rng rng = Rng::stream(3, seed);
    const Table x = normal_matrix(400, 20, rng);
    const Table y = 0.6 * x + 0.8 * normal_matrix(400, 20, rng);
    return sample_information(x, y, rng).value - 20 * of_correlation(0.6);
  });
  // Ranks lose about log(n) / n of a squared correlation.
  check_mean(errors + 20 * 0.36 / 0.64 / 2 * std::log(400) / 400, 0);
}

TEST_CASE("samples show relations that have no correlation") {
  Rng rng{4};
  SECTION("extreme values that come together") {
    // Two uncorrelated coordinates of Student's t with 1 degree of freedom.
    const Table both = normal_matrix(4000, 2, rng).array().colwise() /
                       normal_matrix(4000, 1, rng).col(0).array().abs();
    check_estimate(sample_information(both.col(0), both.col(1), rng),
                   3 * std::numbers::ln2 + std::log(std::numbers::pi) - 3);
  }
  SECTION("a folded column among many") {
    Table x = normal_matrix(4000, 30, rng);
    const Table y = 0.8 * x.col(7) + 0.6 * normal_matrix(4000, 1, rng);
    // The size of the folded column keeps the order of the original.
    for (double& value : x.col(7)) {
      value = std::copysign(std::exp(value), rng.normal());
    }
    check_estimate(sample_information(x, y, rng), of_correlation(0.8), 0.03);
  }
}

TEST_CASE("samples of classes and counts give their information, and an upper limit") {
  Rng rng{5};
  std::vector<int> sent;
  std::vector<int> received;
  constexpr int letters = 20;
  for (int row = 0; row < 6000; ++row) {
    sent.push_back(static_cast<int>(rng.below(letters)));
    received.push_back(rng.uniform() < 0.5 ? 7 * sent.back() % letters
                                           : static_cast<int>(rng.below(letters)));
  }
  const double truth =
      std::log(letters) - detail::entropy_term(0.525) - 19 * detail::entropy_term(0.025);
  const SampleInformation found =
      sample_information(sent, received, rng, {.x_classes = {0}, .y_classes = {0}});
  check_estimate(found, truth);
  CHECK_THAT(found.upper, WithinAbs(std::log(letters), 1e-12));

  const Table x = normal_matrix(3000, 1, rng);
  const SampleInformation sign = sample_information(x, x.array() > 0, rng);
  CHECK_THAT(sign.value, WithinAbs(std::numbers::ln2, 0.03));
  CHECK(sign.value <= sign.upper);
}

TEST_CASE("conditioning removes a common cause, and reveals a sum") {
  Rng rng{6};
  const Table z = normal_matrix(3000, 1, rng);
  const Table x = z + normal_matrix(3000, 1, rng);
  const Table y = z + normal_matrix(3000, 1, rng);
  const SampleInformation explained = sample_information(x, y, z, rng);
  CHECK(explained.value < 4 * explained.standard_error + 1e-3);
  CHECK(explained.lower == 0);

  const Table signs = z.array().sign();
  const Table free = normal_matrix(3000, 1, rng);
  const Table flipped = signs.array() * (0.8 * free + 0.6 * normal_matrix(3000, 1, rng)).array();
  const SampleInformation revealed = sample_information(free, flipped, signs, rng);
  check_estimate(revealed, of_correlation(0.8));
  CHECK(revealed.lower > 0.2);
}

TEST_CASE("a common cause that is hard to fit is not taken for information") {
  Rng rng{11};
  const Table z = normal_matrix(2000, 1, rng);
  const Table groups = (50 * uniform_table(2000, 1, rng)).array().floor();
  for (const Table& given : {z, groups}) {
    const Table cause = (10 * given).array().sin();
    const Table x = cause + 0.3 * normal_matrix(2000, 1, rng);
    const SampleInformation found =
        sample_information(x, cause + 0.3 * normal_matrix(2000, 1, rng), given, rng);
    CHECK((found.value <= 4 * found.standard_error || found.poor_fit));
    CHECK(found.value < 0.1);  // of the 0.6 that they share
  }
}

TEST_CASE("ranks hide neither a small difference of two columns nor a sum of many bits") {
  Rng rng{12};
  const Table x = normal_matrix(2000, 1, rng);
  Table readings = (1000 * normal_matrix(2000, 1, rng)).replicate(1, 2);
  readings.col(1) += 0.8 * x + 0.6 * normal_matrix(2000, 1, rng);
  check_estimate(sample_information(x, readings, rng), of_correlation(0.8));

  const Table bits = uniform_table(2000, 30, rng).array().round();
  const Table noisy = bits.rowwise().sum() + normal_matrix(2000, 1, rng);
  check_estimate(sample_information(bits, noisy, rng), 0.5 * std::log1p(30.0 / 4));

  const Table counts = (40 * uniform_table(2000, 1, rng)).array().floor();
  const Table parity = counts.unaryExpr([](double count) { return std::fmod(count, 2); });
  CHECK_THAT(sample_information(counts, parity, rng).value, WithinAbs(std::numbers::ln2, 0.02));
}

TEST_CASE("weights turn independent rows into related ones") {
  Rng rng{7};
  const Table x = 1.3 * normal_matrix(8000, 1, rng);
  const Table y = 1.3 * normal_matrix(8000, 1, rng);
  const Eigen::ArrayXd squares = x.array().square() + y.array().square();
  const Eigen::VectorXd weights =
      (squares / (2 * 1.69) - (squares - 1.2 * x.array() * y.array()) / (2 * 0.64)).exp();
  const SampleInformation found = sample_information(x, y, rng, {.weights = weights});
  check_estimate(found, of_correlation(0.6));
  CHECK(found.lower > 0);
}

TEST_CASE("independent columns show nothing, with ties, heavy tails or many dimensions") {
  Index exceeded = 0;
  constexpr Index trials = 60;
  for (Index trial = 0; trial < trials; ++trial) {
    Rng rng = Rng::stream(8, trial);
    const auto draw = [&]() -> Table {
      const Table plain = normal_matrix(1000, trial % 3 == 2 ? 10 : 2, rng);
      return trial % 3 == 0 ? Table(plain.array().max(0).round())
             : trial % 3 == 1
                 ? Table(plain.array().colwise() / uniform_table(1000, 1, rng).col(0).array())
                 : plain;
    };
    const Table x = draw();
    const SampleInformation found = sample_information(x, draw(), rng);
    CAPTURE(trial);
    CHECK(found.value <= 4 * found.standard_error);
    exceeded += found.lower > 0 ? 1 : 0;
  }
  CHECK(static_cast<double>(exceeded) <= allowed_misses(trials, 0.025));
}

TEST_CASE("a relation that is finer than the rows is a poor fit") {
  Rng rng{9};
  const Table x = normal_matrix(1000, 1, rng);
  const SampleInformation copied = sample_information(x, x, rng);
  CHECK(copied.poor_fit);
  CHECK(copied.lower > 1);
  CHECK(sample_information(normal_matrix(60, 40, rng), normal_matrix(60, 1, rng), rng).poor_fit);
}

TEST_CASE("bad samples are refused with the cause") {
  Rng rng{10};
  Table x = normal_matrix(100, 2, rng);
  const Table y = x;
  CHECK_THROWS_WITH(sample_information(x, y.topRows(99), rng), mentions("y has 99"));
  CHECK_THROWS_WITH(sample_information(x.topRows(9), y.topRows(9), rng),
                    mentions("rows must be at least 40"));
  CHECK_THROWS_WITH(sample_information(x, y, rng, {.x_classes = {2}}),
                    mentions("x_classes holds 2"));
  CHECK_THROWS_WITH(sample_information(x, y, rng, {.weights = Eigen::VectorXd::Unit(100, 3)}),
                    mentions("in effect 1"));
  CHECK_THROWS_AS(
      sample_information(x, y, rng, {.progress = [](const Progress&) { return false; }}),
      Cancelled);
  x(5, 1) = std::nan("");
  CHECK_THROWS_WITH(sample_information(x, y, rng), mentions("x must be finite"));
}

}  // namespace infolith::test
