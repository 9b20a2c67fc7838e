#include "programs/process.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace reader_tests {

using infolith::test::mentions;
using programs::ColumnKind;
using programs::Table;
using Names = std::vector<std::string>;

Table parsed(const std::string& text, programs::TableOptions options = {}) {
  options.file = "t.csv";
  return {text, std::move(options)};
}

std::vector<double> values(const Table& table, const std::string& name) {
  const Eigen::VectorXd numbers = table.numbers(table.column(name));
  return {numbers.begin(), numbers.end()};
}

TEST_CASE("a table reads the same however it was saved") {
  const std::string text = GENERATE(
      "x,y\n1.5,1200\n-2,4\n", "x,y\r\n1.5,1200\r\n-2,4", "x,y\r1.5,1200\r-2,4\r",
      "\ufeffx,y\n1.5,1200\n-2,4\n", "x;y\n1,5;1200\n-2;4\n", "x;y\n1,5;1.200\n-2;4\n",
      "x\ty\n1,5\t1\u00a0200\n−2\t4\n", "x,y\n\"1,5\",1200\n-2,4\n", "x,y\n1.5,\"1,200\"\n(2),4\n",
      "\"x\",\"y\"\n\"1.5\",\"1200\"\n\"-2\",\"4\"\n", " X , Y \n 1.5 , +1.2e3 \n2-, $4\n",
      "\nx,y\n\n1.5,1200\n  \n,\n-2,4\n,\n\n", "x,y,\n1.5,1200,\n-2,4,\n",
      "x,y\n1.5,1200,\n-2,4,\n", "Report\nx,y\n1.5,1200\n-2,4\n",
      "Report,\n,\nx,y\n1.5,1200\n-2,4\n", "Report, final\n\nx,y\n1.5,1200\n-2,4\n",
      "Report, 2020\nx;y\n1,5;1200\n-2;4\n",
      "# made: today\n# by: a, b\nx,y\n1.5,1200\n# half way\n-2,4\n", "# x,y\n1.5,1200\n-2,4\n",
      "sep=;\nx;y\n1.5;1200\n-2;4\n", "```csv\nx,y\n1.5,1200\n-2,4\n```\n",
      ",x,y\n0,1.5,1200\n1,-2,4\n", "\"\",\"x\",\"y\"\n\"1\",1.5,1200\n\"2\",-2,4\n",
      "x\ty\n1\t1.5\t1200\n2\t-2\t4\n", "x,y\nann,1.5,1200\nbob,-2,4\n",
      "Unnamed: 0,x,y\n0,1.5,1200\n1,-2,4\n", "x,y\nm,kg\n1.5,1200\n-2,4\n",
      "x,y\n1.5,1200\n-2,4\nTotal,1204\n", "x,y\n1.5,1200\n-2,4\nSource: a survey\n",
      "n,x,y\n\"a\nb\",1.5,1200\n5\" pipe,-2,4\n", "Who,What,\nn,x,y\na,1.5,1200\nb,-2,4\n",
      "n,x,y\na;b,1.5,1200\nc;d,-2,4\n", "Rows,2\nn,x,y\na,1.5,1200\nb,-2,4\n",
      "| x | y |\n|---:|---|\n| 1.5 | 1200 |\n| -2 | 4 |\n",
      " x | y\n---+---\n 1.5 | 1200\n -2 | 4\n(2 rows)\n");
  CAPTURE(text);
  const Table table = parsed(text);
  CHECK(table.numeric_variables().size() == 2);
  CHECK(values(table, "x") == std::vector{1.5, -2.0});
  CHECK(values(table, "y") == std::vector{1200.0, 4.0});
}

TEST_CASE("a single column may have decimal commas and a title") {
  const std::string text =
      GENERATE("x\n1.5\n2\n3.25\n", "x\n1,5\n2\n3,25\n", "Survey\nx\n1,5\n2,0\n3,25",
               "x\n[kg]\n1.5\n2\n3.25\n", ",x\n0,1.5\n1,2\n2,3.25\n");
  CAPTURE(text);
  CHECK(values(parsed(text), "x") == std::vector{1.5, 2.0, 3.25});
}

TEST_CASE("what is ambiguous or broken is an error that names the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "is empty"},
      {"x;y\n1.234;2\n3;4\n", "line 2, column 'x': '1.234' may have a decimal mark"},
      {"x,y\n\"1,234\",2\n3,4\n", "--decimal"},
      {"x;y\n1,5;2\n2,5;2\n3.5;4\n", "line 4, column 'x': '3.5'"},
      {"x,y\nabout 1,2\n3,4\n5,6\n", "line 2, column 'x': 'about 1' is not a number"},
      {"x,y\r\n1,2\r\n\r\ninf,4\r\n", "line 4, column 'x': 'inf' is not a finite number"},
      {"x,y\n1e999,2\n", "not a finite number"},
      {"x,y\n5%,2\n6%,4\n", "percent"},
      {"x,y\n1,2\n3\n5,6\n", "line 3: 1 cells"},
      {"x,y\n1,2\n3,4,5\n5,6\n", "line 3: 3 cells"},
      {"x,y\n1,2\n3,4\n5,6,7,8,9\n", "line 4: 5 cells"},
      {"x,y\n1,2\n\"3,4\n5,6\n", "line 3: a quote is opened"},
      {"n,x\n\"a,1\nb,2\n\"c\",3\n", "line 2: a quote is opened"},
      {"1.5,2\n3,4\n", "expected the column names"},
      {"x,x\n1,2\n", "fits both"},
      {"x\n1\n\"\"\n2\n", "line 3, column 'x': the value is missing"},
      {"x\nNA\n1\n2\n", "line 2, column 'x': the value is missing"},
      {"x,y\nNA,NA\n1,2\n3,4\n", "line 2, column 'x': the value is missing"},
      {std::string("\xff\xfex\0,\0y\0", 8), "line 1: this is not UTF-8 text; pass --encoding"},
      {"x,dose_\xb5\n1,2\n", "--encoding"},
      {"\x1f\x8b\x08", "compressed"},
      {"shop,x\nA,10\nB,12\nC,11\nD,9\n,42\n", "--skip-lines 6"},
      {"shop,x\nAlle,42\nA,10\nB,12\nC,11\nD,9\n", "--skip-lines 2"},
      {"shop,x\nA,10\nB,12\nC,11\nD,9\nMittel,10.5\n", "--skip-lines 6"},
      {"shop,x\nA,120\nB,340\nC,200\nNord,660\nD,50\nE,70\nF,95\nSüd,215\nAlle,875\n",
       "--skip-lines 5,9,10"},
      {"shop,x\nA,10\nB,12\naverage,43\n", "'average' may start a row"},
      {"day x\n1 200\n2 350\n3 410\n", "--separator space"},
      {"month;x\n10.2024;1.200\n11.2024;950\n", "--decimal"},
      {"x\n1.200\n950\n2.400\n", "--decimal"},
      {"web1,120\nweb2,340\nweb3,200\n", "expected the column names"},
      {"n,x,y\ns1,<0.5,<0.5\ns2,1,2\ns3,3,5\n", "'<0.5' is not a number"},
      {"x\n1\n2\n3+\n", "'3+' is not a number"},
      {"x,y\n<1,1\n<1,5\n2.5,2\n<1,9\n", "'<1' is not a number but a limit"},
      {"x\nBDL\n1\n2\n7\n", "'BDL' is not a number but a limit"},
      {"n,x,y\n,ND,ND\na,1,2\nb,3,5\n", "'ND' is not a number but a limit"},
      {"n\tx\na\t1.234 €\nb\t12 €\n", "--decimal"},
      {"n,x\na,$12\nb,£15\n", "another currency"},
      {"x, kg\n1,5\n2,25\n", "--decimal comma"},
      {"n,x\na,1\n\",5\n\",6\n", "line 3: a quote is opened"},
      {"shop,x\nA,10\nB,12\nWorld,42\nC,11\nD,9\nE,0\nF,0\nG,0\nH,0\nI,0\nJ,0\nK,0\n",
       "--skip-lines 4 "},
      {"shop,x\nWorld,4201\nA,1000\nB,1200\nC,1100\nD,900\n", "--skip-lines 2 "},
      {"shop,x\nA,10\nB,12\nNorth,22\nC,11\nD,9\nSouth,20\nAll,42\n", "--skip-lines 4,7,8 "},
      {"shop,x\nNorth,22\nA,10\nB,12\nSouth,20\nC,11\nD,9\n", "--skip-lines 2,5 "},
      {"shop,x\nA,10\nB,12\nC,11\nD,8\nMin,8\nMean,10.25\nQ3,11.25\n", "--skip-lines 6,7,8 "},
      {"shop,x\nA,10\nB,12\nC,11\nD,7\nMedian,10.5\nMax,12\n", "--skip-lines 6,7 "},
      {"shop,x\nA,10\nB,12\nC,11\nMin,10\nMax,12\n", "--skip-lines 5,6 "},
      {"shop,x\nA,10\nB,12\nMean,11\nSD,1.41\nC,11\nD,9\nMean,10\nSD,1.41\n",
       "--skip-lines 4,5,8,9 "},
      {"shop,x\nA,10\nB,12\nC,11\n\nCount,3\n", "--skip-lines 6 "},
      {"shop,x\nA,100\nB,200\nC,300\nLot,600\n", "--skip-lines 5 "},
      {"shop,x\nA,10\nB,13\nN,2\nMean,11.5\nC,11\nD,8\nN,2\nMean,9.5\n", "--skip-lines 4,5,8,9 "},
      {"n x\na 1,5\nb 2,25\n", "--separator"},
      {"id,x\n1,12,5\n2,13,1\n", "a comma may split each number"},
      {",x,\nsite,2020,2021\nA,1.5,0.8\nB,2.7,1.4\nC,3.1,1.6\n", "--header-line 2"},
      {"sample,x\n,260\nA,1.5\nB,2.7\nC,3.1\n", "--skip-lines 2 "},
      {"x\n11.5\n15.8\n12.3\n11.9\n13.5\n13\n1.734935157\n", "--skip-lines 7,8 "},
      {"s,x\n1,12.3\n2,15.1\n3,9.8\n4,14.4\n5,11.9\nMoy,12.7\nS.D.,2.1\n", "--skip-lines 7,8 "},
      {"n,x,y\nNord,45.6,3.11\nOise,44.2,5.79\nAisne,66.3,5.99\nMarne,60.6,7.23\nSomme,54.2,7.3\n",
       "'Somme' may start a row"},
      {"g,k,x\nN,a,3\nN,b,8\nN Max,,8\nS,a,5\nS,b,9\nS Max,,9\nGrand Max,,9\n",
       "--skip-lines 4,7,8 "},
      {"name,x\nAl,52,000\nBo,61,500\n", "a comma may split each number"},
      {"name,x,kind\nAl,12,5,a\nBo,13,1,b\n", "a comma may split each number"},
      {"t,x\n1.5,20.1,7\n2.5,21.1,8\n", "3 cells under a header of 2 names"},
      {"Balance,XS\nTemperature,21.5\n\nsample,x\nA,1\nB,2\nC,7\n", "--header-line 4"},
      {"n,x\na,1\n#b,25\nc,3\nd,7\n", "--skip-lines 3 if so"},
      {"shop,x\nA,10\nB,12\nTotal,23\nC,11\nD,7\n", "'Total' may start a row"},
  }));
  CAPTURE(text);
  CHECK_THROWS_WITH(values(parsed(text), "x"), mentions(cause));
}

TEST_CASE("options settle what the file leaves open") {
  CHECK(values(parsed("x;y\n1.234;2\n", {.decimal = "comma"}), "x")[0] == 1234);
  CHECK(values(parsed("x;y\n1.234;2\n", {.decimal = "point"}), "x")[0] == 1.234);
  CHECK(values(parsed("x, kg\n1,5\n2,25\n", {.decimal = "comma"}), "x, kg")[1] == 2.25);
  CHECK(values(parsed("x,y\n\"1,23,456\",2\n"), "x")[0] == 123456);
  CHECK(values(parsed("n,x\na,$12\nb, $ -  \n"), "x") == std::vector{12.0, 0.0});
  CHECK(values(parsed("7.5,2\n3,4\n", {.header_line = 1}), "7.5")[0] == 3);
  CHECK(parsed("x\n1\n2\n", {.text = {"x"}}).kind(0) == ColumnKind::text);
}

TEST_CASE("totals go by their label and their arithmetic, and flags settle the rest") {
  const std::string shops = "shop,x\nA,10\nB,12\nC,11\nD,9\n";
  const std::vector sales{10.0, 12.0, 11.0, 9.0};
  CHECK(values(parsed(shops + "Mean,10.5\nSD,1.29\n"), "x") == sales);
  CHECK(values(parsed(shops + "Summe,42\nAvg.,10.5\n"), "x") == sales);
  CHECK(
      values(
          parsed(
              "shop,x\nA,10\nA Total,10\nB,12\nC,11\nB Total,23\nD,9\nD Total,9\nGrand Total,42\n"),
          "x") == sales);
  CHECK(parsed("x\n0.1\n0.2\n0.4\n0.8\n1.6\n3.2\n6.4\n12.8\n25.6\n").rows() == 9);
  CHECK(parsed("x\n1.1e-9\n2.3e-9\n1.7e-9\n1.2e-9\n9.0e-9\n").rows() == 5);
  CHECK(parsed("test,x\nTotal protein,70\nUrea,5\nSodium,140\n").rows() == 3);
  CHECK(values(parsed(shops + ",42\n", {.skip_lines = {6}}), "x") == sales);
  CHECK(parsed(shops + "Total,42\n", {.keep_lines = {6}}).rows() == 5);
  CHECK(parsed("grade,x\naverage,2\ngood,4\naverage,3\n").rows() == 3);
  CHECK(parsed("x,,\n11.5,Mean,14.35\n12.7,SD,2.69\n13.1,,\n19.1,,\n14.2,,\n15.5,,\n").rows() == 6);
  CHECK(parsed("n,x\r\r\n1,1.5\r\r\n2,2.7\r\r\n3,3.4\r\r\n4,2.2\r\r\nControl,0.3\r\r\n").rows() ==
        5);
  CHECK(parsed("state,x\nND,2\nTX,3\nSD,4\n").rows() == 3);
  CHECK(parsed("x\n1\n1\n2\n0\n4\n").rows() == 5);
  CHECK(parsed("x,y\n1.25,123\n2.5,246\n3.75,369\n").rows() == 3);
  CHECK(parsed("x\n1000\n3000\n5000\n3000\n").rows() == 4);
  CHECK(parsed("x,y\n3.36,1\n9.63,1\n1.61,0\n13.33,0\n0.38,1\n").rows() == 5);
  CHECK(values(parsed("shop,x\nA,10\nB,12\nMean,10.5\nC,11\nD,9\n"), "x") == sales);

  CHECK(values(parsed("shop,x\nMean,10.5\nSD,1.29\nA,10\nB,12\nC,11\nD,9\n"), "x") == sales);
}

TEST_CASE("a closing row that is unlike the others is never taken for data") {
  const std::string masses = "sample,x\nA,12.1\nB,14.3\nC,11.8\nD,13.5\nE,12.9\nF,15.2\n";
  const std::string ending =
      GENERATE(",13.3\n,1.3\n", ",6\n", "SD,1.3\n", "Std. Error,0.53\n", "n,6\n", "CV%,9.8\n",
               "Max,15.2\n", "All,13.1\n", "Source: Smith et al., 2019\n", "\nLOD,0.5\nLOQ,1.5\n",
               ",\nMeasured on 3 May, 2024\n");
  CAPTURE(ending);
  CHECK_THROWS_WITH(parsed(masses + ending), mentions("--skip-lines"));
  CHECK(parsed(masses + ending, {.skip_lines = {8, 9, 10}}).rows() == 6);
  CHECK(parsed(masses + ending, {.keep_lines = {8, 9, 10}}).rows() > 6);
}

TEST_CASE("a row that is kept casts no doubt on its neighbours") {
  const std::string prices = "brand,x\nAral,1.61\nShell,1.66\nJet,1.55\nTotal,1.59\nEsso,1.63\n";
  CHECK(parsed(prices, {.keep_lines = {5}}).rows() == 5);
}

TEST_CASE("a second file is told how to aim a flag at it, and loses no row to a slip") {
  const programs::TableOptions second = programs::TableOptions{}.beside("");
  CHECK(parsed("sensor,cost\nroof,2\nwall,5\nmax,4\n", second).rows() == 3);
  CHECK(parsed("sensor;cost\nroof;800,-\nwall;5,5\n", second).number(0, 1) == 800);
  CHECK(parsed("sensor,cost\nroof,2\nwall,5\nPrices from the catalogue\n", second).rows() == 2);
  for (const std::string text : {"x,y\n1,2\n3\n5,6\n", "x,y\nt1,2\nt2,3\nt8: 3.5\n",
                                 "x,y\nt1,2\nt2,3\nt8 = 3.5\n", "from,to\na,b\nb,c\nc d\n"}) {
    const std::string path = infolith::test::scratch_file("second.csv", text);
    CHECK_THROWS_WITH(programs::use_second_table(second.beside(path), [](programs::Table&) {}),
                      mentions("add a separator") && mentions("--for " + path));
  }
}

TEST_CASE("letter case parts codes, but not words") {
  const programs::Table table = parsed("word,gene,plot\nyes,AA,1_11\nYes,Aa,11_1\nno,aa,1_11\n");
  CHECK(table.classes(0).codes == std::vector<programs::Index>{1, 1, 0});
  CHECK(table.classes(1).levels.size() == 3);
  CHECK(table.classes(2).levels.size() == 2);
}

TEST_CASE("rows that stand apart and runs of nines are used, with a warning") {
  const auto [ending, warning] =
      GENERATE(table<std::string, std::string>({{"\nE,14\n", "stand apart"},
                                                {"E,-99.99\n", "missing value"},
                                                {"E,9999\n", "missing value"},
                                                {"E,-999.25\n", "missing value"},
                                                {"E,9.9E+37\n", "missing value"},
                                                {"E,-7999\n", "missing value"},
                                                {"E,65535\n", "missing value"},
                                                {"E,990\n", ""}}));
  CAPTURE(ending);
  std::vector<std::string>& messages = programs::messages_so_far();
  messages.clear();
  CHECK(values(parsed("sample,x\nA,12.1\nB,14.3\nC,11.8\nD,13.5\n" + ending), "x").size() == 5);
  REQUIRE(messages.size() == (warning.empty() ? 0U : 1U));
  for (const std::string& message : messages) {
    CHECK_THAT(message, mentions(warning));
  }
}

/// Twelve rows whose first cells go from `first` by `step`, and whose second ones are in no order.
std::string series(double first, double step) {
  std::string rows;
  for (int row = 0; row < 12; ++row) {
    rows += fmt::format("{},{}.5\n", first + step * row, 10 + row * 5 % 7);
  }
  return rows;
}

TEST_CASE("times, and unlabelled rows below a gap, are used with a warning") {
  const auto [rows, warning] = GENERATE(table<std::string, std::string>({
      {series(0, 0.5), "only rises or only falls"},
      {series(2020, -1), "only rises or only falls"},
      {series(0, 0.5) + "1,12\n", ""},
      {"7,12\n" + series(0, 0.5) + ",\n3.1,\n2.1,\n", "stand apart"},
      {"7,12\n" + series(0, 0.5) + ",\n6,11\n", ""},
  }));
  CAPTURE(rows);
  std::vector<std::string>& messages = programs::messages_so_far();
  messages.clear();
  CHECK(parsed("t,x\n" + rows).variables().size() == 2);
  REQUIRE(messages.size() == (warning.empty() ? 0U : 1U));
  for (const std::string& message : messages) {
    CHECK_THAT(message, mentions(warning));
  }
}

TEST_CASE("a second row of names that are numbers is asked about") {
  CHECK_THROWS_WITH(parsed("t,x\n,101\n" + series(0, 1)), mentions("--skip-lines 2"));
  CHECK_THROWS_WITH(parsed("n,x,y\n-,1,K\na,4,7\nb,9,2\nc,5,8\n"), mentions("--skip-lines 2"));
}

TEST_CASE("dates and spreadsheet errors are known among words") {
  for (const char* date :
       {"2019-04-08", "8.4.19", "2019-04", "Jan-24", "01-JAN", "March 5, 2024"}) {
    CHECK(programs::is_date(date));
  }
  for (const char* other : {"SEPT2", "May", "10-20", "plot 7", "2019.04", "Marker 1", ""}) {
    CHECK_FALSE(programs::is_date(other));
  }
  CHECK_THROWS_WITH(parsed("g,x\na,1\n#VALUE!,5\nb,2\na,7\n").categories(0), mentions("missing"));
}

TEST_CASE("unusual files are read as they were meant") {
  const auto [text, options] = GENERATE(table<std::string, programs::TableOptions>({
      {"day x\n1  200\n 2 35 \n", {.separator = "space"}},
      {"day,\"x\n\"\n1,200\n2,35\n", {}},
      {"# day x\n1 200\n# half way\n2 35\n", {.separator = "space"}},
      {"x,y\n1,200,5\n2,35,7\n", {.decimal = "point"}},
      {"n,x\n----,-----\na,200\nb,35\n", {}},
      {"|n|x|\n|:--|--:|\n|a|200|\n|b|35|\n", {}},
      {"n|x\na|200\nb|35\n", {}},
      {"n,x\n```a,200\nb,35\n", {}},
      {"n,x\n,kg\na,2.0D+02\nb,35\n", {}},
      {"\"x\"\n\"1\"\t200\n\"2\"\t35\n", {}},
      {"x,\xb5\n200,1\n35,2\n", {.encoding = "windows-1252"}},
      {std::string{'\xff', '\xfe', 'x', 0, '\n', 0, '2', 0, '0', 0, '0', 0, '\n', 0, '3', 0, '5',
                   0},
       {.encoding = "UTF-16"}},
  }));
  CAPTURE(text);
  CHECK(values(parsed(text, options), "x") == std::vector{200.0, 35.0});
}

TEST_CASE("a column is left out as an id only when that is plain") {
  const std::string text = "X,COVID,patientID\n1,12,5\n2,40,7\n3,7,6\n";
  CHECK(parsed(text).variables().size() == 2);
  CHECK(parsed(text, {.keep = {"patientID"}}).variables().size() == 3);
  const std::string unit = GENERATE("{} m2", "{} kr", "CHF {}", "₹{}");
  const auto cell = [&](double value) { return fmt::format(fmt::runtime(unit + ",1\n"), value); };
  CHECK_THROWS_WITH(parsed("x,y\n" + cell(53.7) + cell(12) + cell(8)).variables(),
                    mentions("with a unit"));
  const Table truths = parsed("x\nTRUE\nFALSE\nTRUE\n");
  CHECK(truths.matrix(truths.numeric_variables()).sum() == 2);
}

TEST_CASE("wavelengths and years may be names") {
  CHECK(values(parsed("place,2019,2020\na,1.5,2\nb,3,4\n"), "2020") == std::vector{2.0, 4.0});
  const std::string title = GENERATE("Report, final\n\n", "Rows,2\n");
  CHECK(values(parsed(title + "place,2019,2020\na,1.5,2\nb,3,4\n"), "2020") ==
        std::vector{2.0, 4.0});
  CHECK(values(parsed("Rows,2\nx,y\n1,5\n3,4\n"), "y") == std::vector{5.0, 4.0});
  CHECK(values(parsed("0,1\n5,6\n7,8\n"), "1") == std::vector{6.0, 8.0});
}

TEST_CASE("ids are no variables, and text is categories") {
  const Table table = parsed("ID,who,team,x,gap\n7,a,red,1,\n3,b,blue,2,\n9,c,red,3,\n");
  CHECK(table.names(table.variables()) == Names{"team", "x"});
  CHECK(table.categories(2).levels == Names{"blue", "red"});
  CHECK(table.categories(2).codes == std::vector<programs::Index>{1, 0, 1});
}

TEST_CASE("names match whatever their case and spaces, and a wrong one lists the near ones") {
  const Table table = parsed("Body Mass,Größe,ÄRA,Salary,a,A\n1,2,3,4,5,6\n");
  CHECK(table.column("body_mass") == 0);
  CHECK(table.column("ära") == 2);
  CHECK(table.column("A") == 5);
  CHECK_THROWS_WITH(table.column("Salery"), mentions("did you mean 'Salary'?"));
  CHECK_THROWS_WITH(table.column("zzzzzz"), mentions("'Body Mass', 'Größe'"));
  CHECK_THROWS_WITH(parsed("x,y\n1,2\n", {.skip = {"xx"}}), mentions("no column 'xx'"));
}

TEST_CASE("missing values go only when a flag says so") {
  const std::string text = "y,a,b\n1,2,3\n4,NA,6\n,8,#N/A\n7,8,9\n";
  CHECK_THROWS_WITH(parsed(text).complete({0}, {1, 2}), mentions("line 3, column 'a'") &&
                                                            mentions("--drop-missing-rows") &&
                                                            mentions("--drop-missing-columns"));
  Table by_rows = parsed(text, {.drop_missing_rows = true});
  CHECK(by_rows.complete({0}, {1, 2}).size() == 2);
  CHECK(values(by_rows, "y") == std::vector{1.0, 7.0});
  CHECK_THROWS_WITH(parsed(text, {.drop_missing_columns = true}).complete({0}, {1, 2}),
                    mentions("line 4, column 'y'"));
  Table by_both = parsed(text, {.drop_missing_rows = true, .drop_missing_columns = true});
  CHECK(by_both.names(by_both.complete({0}, {1, 2})) == Names{"b"});
  CHECK(by_both.rows() == 3);
}

TEST_CASE("tables beyond the limits are refused") {
  const std::string text = "x,y,z\n1,2,3\n4,5,6\n";
  CHECK_THROWS_WITH(parsed(text, {.limits = {.bytes = 10}}),
                    mentions("more bytes than the limit of 10"));
  CHECK_THROWS_WITH(parsed(text, {.limits = {.cells = 8}}), mentions("more cells"));
  CHECK_THROWS_WITH(parsed(text, {.limits = {.columns = 2}}), mentions("more columns"));
  const std::string huge = infolith::test::scratch_file("huge.csv");
  std::filesystem::resize_file(huge, 5'000'000'000);  // sparse, and beyond 32 bits
  CHECK_THROWS_WITH(programs::read_table({.file = huge}), mentions("more bytes than the limit"));
  std::filesystem::remove(huge);
  CHECK_THROWS_WITH(programs::read_table({.file = huge}), mentions("No such file"));
  CHECK_THROWS_WITH(programs::read_table({.file = "."}), mentions("directory"));
}

TEST_CASE("the raw public tables are read") {
  if (const auto path = infolith::test::shared_path("data/hitters_raw.csv")) {
    Table table = programs::read_table({.file = *path, .drop_missing_rows = true});
    const programs::Index salary = table.column("salary");
    CHECK(table.complete({salary}, table.variables({salary})).size() == 19);
    CHECK(table.rows() == 263);
  }
  if (const auto path = infolith::test::shared_path("data/ozone2_raw.csv")) {
    Table table =
        programs::read_table({.file = *path, .skip = {"date"}, .drop_missing_columns = true});
    CHECK(table.complete({}, table.numeric_variables()).size() == 67);
  }
}

}  // namespace reader_tests
