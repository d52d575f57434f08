#include "format/csv_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

namespace quadrille::csv {
namespace {

constexpr auto kSpecs = std::to_array<ColumnSpec>(
    {{"id", ColumnSpec::Type::integer}, {"x", ColumnSpec::Type::real}, {"q", ColumnSpec::Type::real, false}});

CsvTable parse(const std::string& text) { return {text, "file.csv", kSpecs}; }

TEST_CASE("Random combinations of dialects give the same values") {
  std::mt19937_64 random(1);
  const auto choose = [&](const std::vector<std::string>& options) { return options[random() % options.size()]; };
  for (int trial = 0; trial < 300; ++trial) {
    const std::string delimiter = choose({",", ";", "\t"}), newline = choose({"\n", "\r\n", "\r"}),
                      quote = choose({"", "\""}), padding = choose({"", " "});
    const std::string emptyLine = choose({"", newline, std::string(2, delimiter[0]).append(newline)});
    const bool hasDecimalComma = delimiter != "," && random() % 2 == 0, isReversed = random() % 2 == 0;
    const auto formatLine = [&](std::vector<std::string> fields, const std::string& extraField) {
      for (std::string& field : fields) field = fmt::format("{0}{1}{2}{1}", padding, quote, field);
      fields.push_back(extraField);
      if (isReversed) std::ranges::reverse(fields);
      return fmt::format("{}{}{}", fmt::join(fields, delimiter), newline, emptyLine);
    };
    std::string text = choose({"", "\xef\xbb\xbf"}) + choose({"", "Hits of run 7" + newline}) +
                       formatLine({choose({"id", "ID"}), "x"}, "");
    std::vector<std::pair<std::int64_t, double>> expected(random() % 5);
    for (auto& [id, x] : expected) {
      id = std::int64_t(random() >> (1 + random() % 63));
      x = std::normal_distribution()(random) * (random() % 2 == 0 ? 1e-7 : 1e3);
      std::string real = fmt::format(fmt::runtime(choose({"{}", "{:+.17E}"})), x);
      if (hasDecimalComma) std::ranges::replace(real, '.', ',');
      text +=
          formatLine({fmt::format("{}{}", id, id < 1000 ? choose({"", ".0"}) : ""), real}, choose({"7", "\"a,b;c\""}));
    }
    INFO(text);
    const CsvTable table = parse(text);
    std::vector<std::pair<std::int64_t, double>> actual(table.getRowCount());
    for (int row = 0; row < table.getRowCount(); ++row) actual[row] = {table.getInteger(row, 0), table.getReal(row, 1)};
    REQUIRE(actual == expected);
    REQUIRE_FALSE(table.hasColumn(2));
  }
}

TEST_CASE("An id keeps all 64 bits") {
  const CsvTable table = parse("id,x\n18446744073709551615,0\n9007199254740993,0");
  CHECK(table.getInteger(0, 0) == -1);
  CHECK(table.getInteger(1, 0) == 9007199254740993);
}

TEST_CASE("The output of NumPy and R is read") {
  const CsvTable table = parse("# id,x\n1.200000000000000000e+01,0\n1e+05,0\n7.000,0");
  CHECK(std::array{table.getInteger(0, 0), table.getInteger(1, 0), table.getInteger(2, 0)} ==
        std::array<std::int64_t, 3>{12, 100'000, 7});
}

TEST_CASE("An invalid file is reported with its name, line and column") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "file.csv:1: has no header"},
      {"1,2\n3,4\n", "file.csv:1: has no header"},
      {"\xff\xfei", "file.csv: is encoded as UTF-16"},
      {"id,q\n", "file.csv:1: column 'x' is missing"},
      {"id,x,X\n", "file.csv:1: column 'x' occurs twice"},
      {"id,x\n1,2\n\n3,abc\n", "file.csv:4: column 'x' has \"abc\"; expected a finite number"},
      {"id,x\n1,nan\n", "file.csv:2: column 'x' has \"nan\""},
      {"id,x\n1,1e999\n", "file.csv:2: column 'x' has \"1e999\""},
      {"id,x\n1\n", "file.csv:2: column 'x' has \"\""},
      {"id,x\n1,2,5\n", "file.csv:2: has 3 columns, but the header has 2"},
      {"id,x\n1,\"1,234\"\n", "without thousands separators"},
      {"id;x\n1;1.234,5\n", "without thousands separators"},
      {"id;x\n1.000;2\n", "file.csv:2: column 'id' has \"1.000\"; expected an integer"},
      {"id,x\n1.5,2\n", "expected an integer"},
      {"id,x\n4.5036E+15,2\n", "loses digits"},
      {"id,x\n9007199254740993.0,2\n", "expected an integer"},
  }));
  CHECK_THROWS_WITH(parse(text), Catch::Contains(message));
}

TEST_CASE("A large file keeps its row order and line numbers, and its first error is reported") {
  constexpr int kRowCount = 100'000;
  std::string text = "id,x\n";
  for (int row = 0; row < kRowCount; ++row) text += fmt::format("{},0.5\n\n", row);
  const CsvTable table = parse(text);
  REQUIRE(table.getRowCount() == kRowCount);
  int misplacedCount = 0;
  for (int row = 0; row < kRowCount; ++row) misplacedCount += int(table.getInteger(row, 0) != row);
  CHECK(misplacedCount == 0);
  CHECK_THROWS_WITH(table.getInteger(90'000, 0, 0, 5), "file.csv:180002: column 'id' has 90000; expected 0 to 5");

  for (const char* line : {"\n50000,", "\n99999,"}) text[text.find(line) + 1] = '?';
  CHECK_THROWS_WITH(parse(text), Catch::StartsWith("file.csv:100002: column 'id' has \"?0000\""));
}

}  // namespace
}  // namespace quadrille::csv
