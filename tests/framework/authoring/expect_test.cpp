#include <algorithm>
#include <catch2/catch.hpp>
#include <filesystem>
#include <memory>

#include "quadrille/module_test.h"
#include "support/skip.h"

namespace quadrille::testing {
namespace {

using Catch::EndsWith;

enum class Colour : std::uint8_t { red, green };

struct Flags {
  static const int kUndefinedConstant = 3;
  unsigned bits : 3;
};

struct MoveOnly {
  bool operator==(const MoveOnly&) const = default;
  std::unique_ptr<int> pointer;
};

// Argument-dependent lookup does not find this operator.
bool operator==(const std::vector<int>& values, int size) { return std::ssize(values) == size; }

template <class... Values>
constexpr bool expectPositiveSum(Values... values) {
  QD_EXPECT((values + ...) > 0);
  return true;
}
static_assert(expectPositiveSum(1, 2.5));

TEST_CASE("QD_EXPECT reports the location, the expression and the values of a failed comparison") {
#ifdef __clang__
  skipTest("QD_EXPECT reports values only with GCC");
#endif
  const int count = 3;
  const std::string name = "hits";
  const std::vector values{1.5F, 0.1F};
  const std::optional<int> empty;
  const Colour colour = Colour::green;
  const MoveOnly object{std::make_unique<int>()};
  CHECK_THROWS_WITH(QD_EXPECT(count + 1 == 5),
                    Catch::Contains("expect_test.cpp:") && EndsWith(": expected count + 1 == 5, but 4 == 5 is false"));
  CHECK_THROWS_WITH(QD_EXPECT(count != 3), EndsWith("but 3 != 3 is false"));
  CHECK_THROWS_WITH(QD_EXPECT(values[1] > 0.25), EndsWith("but 0.10000000149011612 > 0.25 is false"));
  CHECK_THROWS_WITH(QD_EXPECT(values.size() < 2), EndsWith("but 2 < 2 is false"));
  CHECK_THROWS_WITH(QD_EXPECT(count <= 2 && name.empty()), EndsWith("but 3 <= 2 is false"));
  CHECK_THROWS_WITH(QD_EXPECT(empty >= count), EndsWith("but nullopt >= 3 is false"));
  CHECK_THROWS_WITH(QD_EXPECT(name == "tracks"), EndsWith(R"(but "hits" == "tracks" is false)"));
  CHECK_THROWS_WITH(QD_EXPECT(values == std::vector{1.5F, 2.0F}), EndsWith("but [1.5, 0.1] == [1.5, 2] is false"));
  CHECK_THROWS_WITH(QD_EXPECT(colour == Colour::red), EndsWith("but 1 == 0 is false"));
  CHECK_THROWS_WITH(QD_EXPECT(object == MoveOnly{}), EndsWith("but ? == ? is false"));
  CHECK_THROWS_WITH(QD_EXPECT(name.empty()), EndsWith("expected name.empty()"));
  CHECK_THROWS_WITH(QD_EXPECT(count == 3 && name.empty()), EndsWith("expected count == 3 && name.empty()"));
}

TEST_CASE("QD_EXPECT evaluates each operand at most once, and short-circuits") {
  int callCount = 0;
  const auto countCall = [&] { return ++callCount; };
  // NOLINTBEGIN(misc-redundant-expression): each call returns a new value
  CHECK_THROWS_AS(QD_EXPECT(countCall() == 0 && countCall()), Error);
  QD_EXPECT(countCall() == 2 || countCall());
  QD_EXPECT(countCall() || countCall());
  QD_EXPECT(countCall() == 0 || countCall() == 5);
  // NOLINTEND(misc-redundant-expression)
  CHECK(callCount == 5);
}

TEST_CASE("QD_EXPECT accepts any expression that converts to bool") {
  std::vector values{1, 2, 3};
  const auto [first, second] = std::pair(1, 2);
  const int* pointer = nullptr;
  const std::optional<int> empty, three = 3;
  Flags flags{5};
  int assigned = 0;
  // NOLINTBEGIN(modernize-use-nullptr, readability-container-size-empty)
  CHECK_NOTHROW([&] {
    QD_EXPECT(values.size() == 3 && values == 3);
    QD_EXPECT(values == 3);
    QD_EXPECT(pointer == 0);
    QD_EXPECT(0 == pointer);
    QD_EXPECT(!pointer);
    QD_EXPECT(three);
    QD_EXPECT(3 == three);
    QD_EXPECT(empty == std::optional<int>());
    QD_EXPECT((first <=> second) < 0);
    QD_EXPECT(first << 2 == 4);
    QD_EXPECT(4 == first << 2 && second > 0);
    QD_EXPECT(flags.bits == 5);
    QD_EXPECT(flags.bits & 4U);
    QD_EXPECT(values[2] == Flags::kUndefinedConstant);
    QD_EXPECT(first == 1 ? second == 2 : false);
    QD_EXPECT(std::is_same_v<int, int>);
    QD_EXPECT(std::filesystem::path("a/b").filename() == "b");
    QD_EXPECT(std::ranges::count_if(values, [&](int value) { return value > first; }) == 2);
    QD_EXPECT(std::ranges::all_of(values, [&flags](auto value) { return value < int(flags.bits); }));
    QD_EXPECT(assigned = second);
    QD_EXPECT(values.clear(), values.empty());
  }());
  // NOLINTEND(modernize-use-nullptr, readability-container-size-empty)
  CHECK(assigned == 2);
}

}  // namespace
}  // namespace quadrille::testing
