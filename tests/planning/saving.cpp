#include <fstream>
#include <iterator>
#include <sstream>

#include <infolith/detail/archive/archive.hpp>

#include "planning/models.hpp"

namespace planning_tests {
namespace saving {

template <class Latent>
std::string file_of(const il::ParticleBelief<Latent>& belief, const il::Rng& rng) {
  std::ostringstream stream;
  il::save_belief(stream, belief, rng);
  return stream.str();
}

template <class P, class L>
il::LoadedBelief<double> load(const std::string& file, const P& prior, const L& likelihood,
                              const il::LoadBeliefOptions& options = {}) {
  std::istringstream stream(file);
  return il::load_belief<double, double>(stream, prior, likelihood, options);
}

std::string sample_file() {
  std::ifstream stream(INFOLITH_TEST_DATA "/planning/version_1.belief", std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

/// The sample file's contents, changed and then given true checksums.
template <class Change>
std::string rewritten(il::detail::ArchiveKind kind, const Change& change) {
  const il::detail::Checks check{"test"};
  std::istringstream sample(sample_file());
  il::detail::Bytes contents = il::detail::read_archive(check, sample, {"belief", 1}).contents;
  change(contents);
  std::ostringstream stream;
  il::detail::write_archive(check, stream, kind, contents);
  return stream.str();
}

/// Both take the same six sharp readings, and must end with the same file.
void check_same_future(Belief belief, il::Rng rng, il::LoadedBelief<double> loaded) {
  CHECK(loaded.belief.degenerate() == belief.degenerate());
  CHECK(loaded.belief.weights() == belief.weights());
  const auto go_on = [](Belief& own, il::Rng& engine) {
    for (int step = 0; step < 6; ++step) {
      const double action = 1 + step + own.sample(engine);
      own.update(sensor(0.05), action, sensor(0.05).sample(0.4, action, engine), engine);
    }
  };
  go_on(belief, rng);
  go_on(loaded.belief, loaded.rng);
  CHECK(loaded.belief.points() == belief.points());
  CHECK((file_of(loaded.belief, loaded.rng) == file_of(belief, rng)));
}

struct Letter {
  std::byte code{};
  [[nodiscard]] std::vector<std::byte> pack() const { return {code}; }
  static Letter unpack(std::span<const std::byte> bytes) { return {bytes.front()}; }
  bool operator==(const Letter&) const = default;
};

/// Takes any latent, action and outcome, and learns nothing.
struct Indifferent {
  [[nodiscard]] static double sample(const auto& /*x*/, const auto& /*action*/, il::Rng& /*rng*/) {
    return 0;
  }
  [[nodiscard]] static double log_density(const auto& /*y*/, const auto& /*x*/,
                                          const auto& /*action*/) {
    return -1;
  }
};

/// The latent is the number of outcomes so far.
struct Counting : Indifferent {
  [[nodiscard]] static double absorb(double /*y*/, double x, double /*action*/) { return x + 1; }
};

/// Takes so many bytes and no more, as a full disk does.
struct SmallDisk : std::streambuf {
  explicit SmallDisk(std::size_t size) : room(size, ' ') { setp(room.data(), room.data() + size); }
  std::string room;
};

}  // namespace saving

TEST_CASE("a loaded belief goes on with the same bits, and gives its readings back") {
  using namespace saving;
  const Index updates = GENERATE(0, 3);
  const auto check = [&](const auto& prior, const il::BeliefOptions& options) {
    il::Rng rng{21};
    Belief belief{prior, rng, options};
    const Actions outcomes{0.37, 0.82, 1.19};
    for (Index k = 0; k < updates; ++k) {
      belief.update(sensor(0.1), static_cast<double>(k + 1), il::detail::at(outcomes, k), rng);
    }
    const std::string file = file_of(belief, rng);
    const auto loaded = load(file, prior, sensor(0.1), {.executor = il::Executor::threads(2)});
    REQUIRE(std::ssize(loaded.readings) == updates);
    for (const il::Reading& reading : loaded.readings) {
      CHECK(reading.action<double>() == static_cast<double>(reading.index() + 1));
      CHECK(reading.outcome<double>() == il::detail::at(outcomes, reading.index()));
    }
    check_same_future(belief, rng, loaded);
    if (updates > 0) {
      CHECK_THROWS_WITH(load(file, prior, sensor(0.101)), mentions("likelihood"));
    }
  };
  check(bm::uniform{}, few(200));
  check(bm::uniform{}, {.particles = 100,
                        .resample_below = 0.9,
                        .tempering = false,
                        .move_steps = 3,
                        .resampler = il::multinomial_resample,
                        .max_refits = 1});
  check(il::Ensemble<double>({0.1, 0.35, 0.4, 0.7}, Actions{0.1, 0.3, 0.7, 0}), few(1));
  check([](il::Rng& rng) { return rng.uniform(); }, few(200));
}

TEST_CASE("a belief is loaded with likelihoods that differ from one update to the next") {
  using namespace saving;
  il::Rng rng{22};
  Belief belief{bm::uniform{}, rng, few(200)};
  const auto ageing = [](Index k) { return sensor(0.1 * static_cast<double>(k + 1)); };
  belief.update(ageing(0), 1.0, 0.42, rng);
  belief.update(ageing(1), 2.0, 0.75, rng);
  check_same_future(belief, rng, load(file_of(belief, rng), bm::uniform{}, ageing));
  CHECK_THROWS_WITH(load(file_of(belief, rng), bm::uniform{}, ageing(0)),
                    mentions("observation 1"));

  il::Planner(belief, coin(), std::vector<int>{1}).update(belief, 0, true, rng);
  const auto load_with = [&](int calls, int shift) {
    std::istringstream stream(file_of(belief, rng));
    return il::load_belief(stream, bm::uniform{}, [&](const il::Reading& reading, auto& remember) {
      if (reading.holds<double, double>()) {
        remember(ageing(reading.index()), reading.action<double>(), reading.outcome<double>());
      }
      for (int call = 0; call < calls && reading.holds<int, bool>(); ++call) {
        remember(coin(), reading.action<int>() + shift, reading.outcome<bool>());
      }
    });
  };
  check_same_future(belief, rng, load_with(1, 0));
  CHECK_THROWS_WITH(load_with(0, 0), mentions("once for reading 2"));
  CHECK_THROWS_WITH(load_with(2, 0), mentions("once only"));
  CHECK_THROWS_WITH(load_with(1, -1), mentions("reading 2 as they were saved"));
  CHECK_THROWS_WITH(load(file_of(belief, rng), bm::uniform{}, ageing),
                    mentions("action of reading 2 was saved as int32, but is read as float64"));
}

TEST_CASE("a belief that absorbs its outcomes is loaded without absorbing them again") {
  using namespace saving;
  il::Rng rng{23};
  const il::Ensemble<double> prior({0, 10});
  Belief belief{prior, rng};
  belief.update(Counting{}, 1.0, 2.0, rng);
  CHECK(load(file_of(belief, rng), prior, Counting{}).belief.points() == Actions{1, 11});
  CHECK_THROWS_WITH(load(file_of(belief, rng), prior, Indifferent{}), mentions("absorb"));
}

TEST_CASE("latents, actions and outcomes of compound types are saved") {
  using namespace saving;
  using Rows = Eigen::Matrix<float, 2, 3, Eigen::RowMajor>;
  using Latent = std::tuple<std::array<Letter, 2>, std::vector<bool>, std::string>;
  using Action = std::pair<Rows, long double>;
  const Latent point{{Letter{std::byte{1}}, Letter{std::byte{2}}}, {true, false}, "left"};
  const Action action{Rows{{1, 2, 3}, {4, 5, 6}}, -1 / 3.0L};
  const il::Ensemble<Latent> prior({point, Latent{}});
  il::Rng rng{24};
  il::ParticleBelief belief{prior, rng};
  belief.update(Indifferent{}, action, 2 * VectorXd::Ones(3), rng);
  std::istringstream stream(file_of(belief, rng));
  const auto loaded = il::load_belief<Action, VectorXd>(stream, prior, Indifferent{});
  CHECK((loaded.belief.points() == belief.points()));
  CHECK((loaded.readings.at(0).action<Action>() == action));
  CHECK(loaded.readings.at(0).outcome<VectorXd>() == VectorXd::Constant(3, 2));
  CHECK(il::detail::to_bytes(action.first) == il::detail::to_bytes(Eigen::MatrixXf(action.first)));
  CHECK(il::detail::StoredType<std::tuple<Latent, Action, VectorXd>>::name() ==
        "tuple<tuple<array<packed,2>,vector<bool>,string>,tuple<matrix<float32,2,3>,longdouble>,"
        "matrix<float64,any,1>>");
  CHECK_THROWS_WITH(load(stream.str(), bm::uniform{}, sensor(1)),
                    mentions("latents was saved as vector<tuple<"));
}

TEST_CASE("a belief that lacks a reading works, but is not saved") {
  using namespace saving;
  struct Opaque {};
  il::Rng rng{25};
  const il::Ensemble<double> prior({0.2, 0.8});
  std::ostringstream stream;
  Belief belief{prior, rng};
  belief.update(sensor(1), 1.0, 0.5, rng);

  Belief resumed{prior, belief.state()};
  Belief hasty = resumed;
  CHECK_THROWS_WITH(il::save_belief(stream, resumed, rng), mentions("lacks 1"));
  resumed.remember(sensor(1), 1.0, 0.5);
  CHECK(load(file_of(resumed, rng), prior, sensor(1)).readings.size() == 1);
  hasty.update(sensor(1), 2.0, 0.5, rng);
  hasty.remember(sensor(1), 1.0, 0.5);
  CHECK_THROWS_WITH(il::save_belief(stream, hasty, rng), mentions("updated before"));

  CHECK_THAT(belief.update(Indifferent{}, Opaque{}, 0.0, rng).log_predictive, WithinAbs(-1, 1e-12));
  CHECK_THROWS_WITH(il::save_belief(stream, belief, rng), mentions("reading 1 has a type"));
  CHECK_THROWS_WITH(il::save_belief(stream, Belief{prior, rng, {.keep_readings = false}}, rng),
                    mentions("keep_readings"));
  CHECK(stream.str().empty());
}

TEST_CASE("a wrong prior, or a missing resampler, is named") {
  using namespace saving;
  CHECK_THROWS_WITH(load(sample_file(), bm::uniform{0, 2}, sensor(0.5)), mentions("log_density"));
  const il::Ensemble<double> prior({0.2, 0.8});
  CHECK_THROWS_WITH(load(sample_file(), prior, sensor(0.5)), mentions("had no points()"));

  il::Rng rng{26};
  const il::Resampler own = [](const VectorXd& weights, il::Rng& engine) {
    return il::systematic_resample(weights, engine);
  };
  const std::string file = file_of(Belief{prior, rng, {.resampler = own}}, rng);
  const auto load_over = [&](const il::Ensemble<double>& points) {
    return load(file, points, sensor(1), {.resampler = own});
  };
  CHECK(load_over(prior).rng == rng);
  CHECK_THROWS_WITH(load(file, prior, sensor(1)), mentions("resampler"));
  CHECK_THROWS_WITH(load_over(il::Ensemble<double>({0.2})), mentions("points differ"));
  CHECK_THROWS_WITH(load_over(il::Ensemble<double>({0.2, 0.9})), mentions("points differ"));
  CHECK_THROWS_WITH(load_over(il::Ensemble<double>({0.2, 0.8}, Actions{1, 2})),
                    mentions("weights"));
}

TEST_CASE("a file of version 1 keeps opening") {
  using namespace saving;
  const auto loaded = load(sample_file(), bm::uniform{}, sensor(0.5));
  CHECK(loaded.belief.points() == Actions{0.125, 0.25, 0.5, 0.75});
  CHECK(loaded.rng == il::Rng::from_state({1, 2, 3, 4}));
  REQUIRE(loaded.readings.size() == 2);
  CHECK(loaded.readings[1].action<double>() == 2);
  CHECK(loaded.readings[1].outcome<double>() == 0.75);
  // The closed form: each point's two normal densities.
  const auto density = [](double x) {
    return pdf(bm::normal{x, 0.5}, 0.5) * pdf(bm::normal{2 * x, 0.5}, 0.75);
  };
  const double total = density(0.125) + density(0.25) + density(0.5) + density(0.75);
  CHECK_THAT(loaded.belief.weights()[1], WithinRel(density(0.25) / total, 1e-12));
  CHECK_THAT(loaded.belief.log_evidence(), WithinAbs(std::log(total / 4), 1e-12));
  CHECK((rewritten({"belief", 1}, [](const auto&) {}) == sample_file()));
}

TEST_CASE("every truncation and every flipped bit of a file is refused") {
  using namespace saving;
  const std::string file = sample_file();
  REQUIRE(file.size() > 100);
  for (std::size_t place = 0; place < file.size(); ++place) {
    CAPTURE(place);
    CHECK_THROWS_WITH(load(file.substr(0, place), bm::uniform{}, sensor(0.5)),
                      mentions("cut short"));
    for (const int bits : {1, 2, 4, 8, 16, 32, 64, 128, 255}) {
      std::string altered = file;
      altered[place] = static_cast<char>(altered[place] ^ bits);
      CHECK_THROWS_WITH(load(altered, bm::uniform{}, sensor(0.5)),
                        mentions(place < 8 ? "not a file that infolith saved" : "altered"));
    }
  }
}

TEST_CASE("a file of another kind or version is refused, as are false contents") {
  using namespace saving;
  const auto open = [](const std::string& file) { return load(file, bm::uniform{}, sensor(0.5)); };
  const auto keep = [](const il::detail::Bytes&) {};
  CHECK_THROWS_WITH(open(rewritten({"fit", 1}, keep)), mentions("holds a fit, not a belief"));
  CHECK_THROWS_WITH(open(rewritten({"belief", 2}, keep)), mentions("newer"));
  CHECK_THROWS_WITH(open("x,y\n1,2\n"), mentions("not a file that infolith saved"));
  // Each byte changes in turn, so each size becomes false, and mostly huge. That must never end in
  // bad_alloc or length_error.
  const Index sizes = 18;
  Index refused = 0;
  const std::size_t length = sample_file().size() - 36;
  for (std::size_t place = 0; place < length; ++place) {
    const auto cut = [&](il::detail::Bytes& bytes) { bytes.resize(place); };
    CHECK_THROWS_WITH(open(rewritten({"belief", 1}, cut)), mentions("malformed"));
    try {
      open(rewritten({"belief", 1}, [&](auto& bytes) { bytes[place] ^= std::byte{0x40}; }));
    } catch (const std::invalid_argument&) {
      ++refused;
    } catch (const std::domain_error&) {  // an action has become infinite
      continue;
    }
  }
  CHECK(refused >= 8 * sizes);
}

TEST_CASE("a stream's failure is reported, and what follows a belief is left unread") {
  using namespace saving;
  const std::string file = sample_file();
  std::istringstream two(file + "next");
  const auto loaded = il::load_belief<double, double>(two, bm::uniform{}, sensor(0.5));
  CHECK(two.get() == 'n');
  for (const std::size_t room : {std::size_t{0}, file.size() - 1}) {
    SmallDisk disk(room);
    std::ostream stream(&disk);
    CHECK_THROWS_AS(il::save_belief(stream, loaded.belief, loaded.rng), std::runtime_error);
  }
  const auto open = [](std::istream& stream) {
    return il::load_belief<double, double>(stream, bm::uniform{}, sensor(0.5));
  };
  std::ifstream missing(INFOLITH_TEST_DATA "/planning/missing.belief");
  CHECK_THROWS_WITH(open(missing), mentions("is it open"));
  std::istringstream strict(file.substr(0, 50));
  strict.exceptions(std::ios::failbit | std::ios::eofbit);
  CHECK_THROWS_WITH(open(strict), mentions("cut short"));
}

}  // namespace planning_tests
