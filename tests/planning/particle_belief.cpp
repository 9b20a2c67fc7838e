#include "planning/models.hpp"

namespace planning_tests {

static_assert(il::FinitePrior<Belief>);
static_assert(il::FinitePrior<il::ModelBelief<double, VectorXd>>);

bool same(const Belief& a, const Belief& b) {
  return a.points() == b.points() && a.weights() == b.weights() &&
         a.log_evidence() == b.log_evidence() && a.observations() == b.observations();
}

TEST_CASE("a finite prior keeps its points and is updated exactly") {
  il::Rng rng{1};
  const il::Ensemble<double> prior({0.1, 0.5, 0.9, 0.3}, {0.5, 0.3, 0.2, 0});
  Belief belief{prior, rng};
  CHECK(belief.weights() == prior.weights());
  CHECK(belief.quantile(0.5) == 0.1);
  CHECK(belief.quantile(0.51) == 0.5);
  for (int step = 0; step < 3; ++step) {
    CHECK(belief.update(coin(), 1.0, 1.0, rng).resamplings == 0);
  }
  const double evidence = 0.5 * 0.001 + 0.3 * 0.125 + 0.2 * 0.729;
  CHECK(belief.points() == prior.points());
  CHECK((belief.exact() && !belief.can_move()));
  CHECK_THAT(belief.weights()[2], WithinRel(0.2 * 0.729 / evidence, 1e-12));
  CHECK_THAT(belief.log_evidence(), WithinAbs(std::log(evidence), 1e-12));
  check_mean(collect(2000, [&](Index) { return belief.sample(rng); }), belief.mean());
}

TEST_CASE("a far outcome leaves finite weights and is called a surprise") {
  il::Rng rng{2};
  Belief belief{il::Ensemble<double>({0, 1}), rng};
  CHECK(belief.update(sensor(0.01), 1.0, 50.0, rng).surprising);
  CHECK(belief.weights() == pair(0, 1));
  CHECK(std::isfinite(belief.log_evidence()));
  CHECK_THAT(belief.log_weights()[0], WithinRel(-495000.0, 1e-12));
  belief.update(sensor(0.01), 1.0, -60.0, rng);  // the log weights kept what underflowed
  CHECK(belief.weights() == pair(1, 0));

  Belief moving{bm::normal{}, rng, few(300)};
  CHECK(moving.update(sensor(0.1), 1.0, 12.0, rng).surprising);
  CHECK_THAT(moving.mean(), WithinAbs(12 / 1.01, 0.03));
  CHECK(!moving.update(sensor(0.1), 1.0, 12.0, rng).surprising);
}

TEST_CASE("a failed update changes nothing") {
  il::Rng rng{3};
  Belief belief{il::Ensemble<double>({0, 1}), rng};
  const Belief before = belief;
  CHECK_THROWS_WITH(belief.update(BoxNoise{}, 1.0, 0.5, rng), mentions("0.5 is impossible"));
  CHECK_THROWS_WITH(belief.update(coin(), 1.0, 0.5, rng), mentions("impossible"));
  CHECK_THROWS_WITH(belief.update(sensor(1), 1.0, std::nan(""), rng), mentions("outcome is NaN"));
  CHECK(same(belief, before));

  Belief faulty{il::Ensemble<double>({1, -2, 3}), rng};
  CHECK_THROWS_AS(faulty.update(BoxNoise{}, 1.0, 1.0, rng), std::domain_error);
  CHECK_THROWS_WITH(faulty.update(BoxNoise{}, 1.0, 1.0, rng),
                    mentions("NaN for outcome 1 at latent -2"));
  CHECK(faulty.observations() == 0);
}

TEST_CASE("an update that fails or is cancelled in mid-move changes nothing") {
  il::Rng rng{4};
  bool cancel = true;
  il::BeliefOptions options{.particles = 200, .executor = il::Executor::threads(2)};
  options.progress = [&](const il::Progress& p) {
    return !cancel || p.stage != "moving particles";
  };
  Belief belief{bm::uniform{}, rng, options};
  const Belief before = belief;
  CHECK_THROWS_AS(belief.update(sensor(1e-3), 1.0, 0.5, rng), il::Cancelled);
  cancel = false;
  const Curve fragile = [](double x, double) {
    return std::abs(x - 0.5) < 1e-5 ? throw std::runtime_error("mine") : x;
  };
  CHECK_THROWS_WITH(belief.update(sensor(1e-5, fragile), 1.0, 0.5, rng), "mine");
  CHECK(same(belief, before));
}

TEST_CASE("without a density a belief only reweights, and says when it has degenerated") {
  il::Rng rng{5};
  Belief belief{[](il::Rng& engine) { return engine.uniform(); }, rng, few(1000)};
  const std::vector<double> points = belief.points();
  CHECK(!belief.update(sensor(0.3), 1.0, 0.5, rng).degenerate);
  CHECK(belief.update(sensor(1e-3), 1.0, 0.5, rng).degenerate);
  CHECK((belief.degenerate() && !belief.can_move() && belief.points() == points));
}

TEST_CASE("a resumed belief goes on with the same bits, on any number of threads") {
  const Actions actions{0.5, 1, 2};
  std::vector<std::array<double, 2>> readings;
  const auto run = [&](Belief& belief, il::Rng& rng, const il::Executor& executor) {
    for (int step = 0; step < 4; ++step) {
      const double action =
          actions[il::detail::to_size(il::best_action(belief, sensor(0.02), actions, rng,
                                                      {.samples = 256, .executor = executor})
                                          .index)];
      readings.push_back({action, sensor(0.02).sample(0.4, action, rng)});
      belief.update(sensor(0.02), action, readings.back()[1], rng);
    }
  };
  il::Rng rng{6};
  Belief belief{bm::uniform{}, rng, few(300)};
  run(belief, rng, il::Executor::serial());

  const il::Executor threads = il::Executor::threads(GENERATE(2, 7));
  Belief resumed{bm::uniform{}, belief.state(), {.executor = threads}};
  il::Rng engine = il::Rng::from_state(rng.state());
  il::Rng spare{0};
  CHECK_THROWS_WITH(resumed.update(sensor(1), 1.0, 0.0, spare), mentions("remember"));
  for (const auto& [action, outcome] : readings) {
    resumed.remember(sensor(0.02), action, outcome);
  }
  CHECK_THROWS_AS(resumed.remember(sensor(1), 1.0, 0.0), std::invalid_argument);
  run(belief, rng, il::Executor::serial());
  run(resumed, engine, threads);
  CHECK(belief.update(sensor(1e-4), 1.0, 0.4, rng).resamplings > 0);
  resumed.update(sensor(1e-4), 1.0, 0.4, engine);
  CHECK(same(belief, resumed));
}

TEST_CASE("a resumed belief refuses readings other than those it saw") {
  il::Rng rng{11};
  Belief belief{bm::normal{}, rng, few(100)};
  belief.update(sensor(0.1), 1.0, 0.5, rng);
  belief.update(sensor(0.1), 2.0, 1.1, rng);
  il::BeliefState<double> state = belief.state();

  Belief resumed{bm::normal{}, state};
  CHECK_THROWS_WITH(resumed.remember(sensor(0.1), 2.0, 1.1), mentions("observation 0"));
  resumed.remember(sensor(0.1), 1.0, 0.5);
  CHECK(resumed.state().checks == state.checks);
  CHECK_THROWS_AS(resumed.remember(sensor(0.1), 2.0, 1.101), std::invalid_argument);
  CHECK_THROWS_AS(resumed.remember(sensor(0.1), 2.01, 1.1), std::invalid_argument);
  CHECK_THROWS_AS(resumed.remember(sensor(0.2), 2.0, 1.1), std::invalid_argument);
  resumed.remember(sensor(0.1), 2.0, 1.1);
  CHECK(resumed.state().checks == state.checks);

  Belief plain{bm::normal{}, {state.points, state.log_weights, state.log_evidence, 2}};
  state.points.front() += 0.01;  // edited particles leave nothing to check against
  Belief edited{bm::normal{}, state};
  for (Belief* unchecked : {&plain, &edited}) {
    unchecked->remember(sensor(0.1), 1.0, 0.5);
    unchecked->remember(sensor(0.1), 2.0, 1.1);
    CHECK(!unchecked->update(sensor(0.01), 1.0, 0.5, rng).degenerate);
  }
  state.checks.resize(2);
  CHECK_THROWS_WITH(Belief(bm::normal{}, state), mentions("checks"));
}

TEST_CASE("a bool latent is moved within its two values") {
  struct Rare {
    [[nodiscard]] static bool sample(il::Rng& rng) { return rng.uniform() < 0.1; }
    [[nodiscard]] static double log_density(bool x) { return std::log(x ? 0.1 : 0.9); }
  };
  il::Rng rng{7};
  il::ParticleBelief belief{Rare{}, rng, {.particles = 4000, .resample_below = 1}};
  CHECK(belief.update(coin([](double x, double) { return 0.1 + 0.8 * x; }), 0.0, true, rng)
            .resamplings > 0);
  CHECK_THAT(belief.mean(), WithinAbs(0.5, 4 * 0.013));  // the error of weighing 400 of 4000
}

TEST_CASE("systematic resampling keeps each count within 1 of its mean") {
  il::Rng rng{8};
  for (int trial = 0; trial < 50; ++trial) {
    const VectorXd weights = collect(30, [&](Index k) { return k % 3 == 1 ? rng.uniform() : 0; });
    const std::vector<Index> ancestors = il::systematic_resample(weights, rng);
    const Eigen::ArrayXd counts =
        collect(30, [&](Index k) { return std::count(ancestors.begin(), ancestors.end(), k); });
    CHECK((counts - 30 * weights.array() / weights.sum()).abs().maxCoeff() < 1);
  }
}

TEST_CASE("the resamplers keep the ratios of the least and the greatest weights") {
  il::Rng rng{10};
  for (const auto resample : {il::systematic_resample, il::multinomial_resample}) {
    CHECK(resample(Eigen::Vector4d(0, 5e-324, 0, 0), rng) == std::vector<Index>(4, 1));
    const Eigen::ArrayXd means = collect(200, [&](Index) {
      const std::vector<Index> ancestors = resample(Eigen::Vector4d(1e308, 1e308, 0, 1e308), rng);
      CHECK(std::count(ancestors.begin(), ancestors.end(), 2) == 0);
      return static_cast<double>(std::reduce(ancestors.begin(), ancestors.end())) / 4;
    });
    check_mean(means, 4.0 / 3);
  }
}

TEST_CASE("a belief's arguments are checked") {
  il::Rng rng{9};
  const bm::uniform prior;
  CHECK_THROWS_WITH(Belief(prior, rng, {.particles = 0}), mentions("particles must be at least 1"));
  CHECK_THROWS_WITH(Belief(prior, rng, {.particles = Index{1} << 40}), mentions("at most"));
  CHECK_THROWS_WITH(Belief(prior, rng, {.resample_below = 2}), mentions("resample_below"));
  CHECK_THROWS_WITH(Belief(prior, rng, {.max_refits = -1}), mentions("max_refits"));
  CHECK_THROWS_WITH(Belief(prior, il::BeliefState<double>{{1.0}, pair(0, 0)}),
                    mentions("log_weights"));
  CHECK_THROWS_WITH(Belief(prior, rng).quantile(1.5), mentions("level"));
  Belief belief{
      prior, rng, {.resampler = [](const VectorXd&, il::Rng&) { return std::vector<Index>{0}; }}};
  CHECK_THROWS_WITH(belief.update(sensor(0.01), 1.0, 0.5, rng), mentions("resampler"));
  for (const Index particles : {1, 2, 3}) {
    Belief tiny{prior, rng, few(particles)};
    CHECK(std::isfinite(tiny.update(sensor(1e-3), 1.0, 0.5, rng).log_predictive));
  }
}

}  // namespace planning_tests
