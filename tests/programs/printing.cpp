#include "programs/process.hpp"
#include "support/flags.hpp"
#include "support/json.hpp"
#include "support/output.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace printing_tests {

using infolith::test::mentions;
using programs::Json;

TEST_CASE("names stay text in JSON, in CSV and on the terminal") {
  const std::vector<std::string> names{"007", "a\"b\n", "\x1b[31m", "caf\xe9"};
  const Json object = Json::object({{"names", names}, {"numbers", Eigen::Vector2d(0.1, INFINITY)}});
  CHECK(nlohmann::json::parse(object.text()) ==
        nlohmann::json::parse(
            R"({"names": ["007", "a\"b\n", "\u001b[31m", "caf\ufffd"], "numbers": [0.1, null]})"));
  CHECK(programs::csv_line({"=1+1", "a\"b", -0.1}) == "\"'=1+1\",\"a\"\"b\",-0.1\n");
  CHECK(programs::printable("é\x1b[0m\n\xe9") == "é\\x1b[0m\\x0a\\xe9");
  CHECK(programs::display_width("a科e\u0301") == 4);
}

TEST_CASE("a bar is as long as its share") {
  CHECK(programs::bar(0.375, 4) == "█▌");
  CHECK(programs::bar(7, 2) == "██");
  CHECK(programs::bar(NAN).empty());
}

TEST_CASE("a simulated table keeps every digit") {
  const Eigen::MatrixXd values{{0.1, 1e-300}, {1.0 / 3, -1.234}};
  CHECK(programs::simulated_table({"a", "b"}, values).matrix({0, 1}) == values);
}

TEST_CASE("numeric flags are checked") {
  const auto count = [](std::vector<std::string> words) {
    programs::Index target = 0;
    programs::Flags flags("");
    flags.option("--count", target, "", programs::at_least(1));
    std::vector<char*> arguments{words[0].data(), words[1].data()};
    flags.parse(2, arguments.data());
    return target;
  };
  CHECK(count({"program", "--count=010"}) == 10);
  CHECK_THROWS_WITH(count({"program", "--count=0"}), mentions("--count must be at least 1"));
  CHECK_THROWS_WITH(count({"program", "--count=2.5"}), mentions("whole number"));
  CHECK_THROWS_WITH(count({"program", "--count=99999999999999999999"}), mentions("whole number"));
  CHECK_THROWS_WITH(count({"program", "--count=nan"}), mentions("finite number"));
  CHECK_THROWS_WITH(count({"program", "--cuont"}), mentions("--help"));
}

}  // namespace printing_tests
