#include "report/variants.h"

#include <catch2/catch.hpp>

namespace quadrille::report {
namespace {

TEST_CASE("A variant is split at the commas between assignments, and its ranges are expanded") {
  const auto [text, expected] = GENERATE(table<std::string, std::vector<Variant>>({
      {"a.x=1", {{"a.x=1"}}},
      {"a.x=[1, 2], b.y=3", {{"a.x=[1, 2]", "b.y=3"}}},
      {"a.x='p,b.y=3'", {{"a.x='p,b.y=3'"}}},
      {"a.file=p,q.txt", {{"a.file=p,q.txt"}}},
      {"a.x='1:2:1'", {{"a.x='1:2:1'"}}},
      {"a.x=0.1:0.3:0.1", {{"a.x=0.1"}, {"a.x=0.2"}, {"a.x=0.3"}}},
      {"a.x=0.3:0:-0.1", {{"a.x=0.3"}, {"a.x=0.2"}, {"a.x=0.1"}, {"a.x=0"}}},
      {"a.x=1:4:2,b.y=5:6:1", {{"a.x=1", "b.y=5"}, {"a.x=1", "b.y=6"}, {"a.x=3", "b.y=5"}, {"a.x=3", "b.y=6"}}},
  }));
  CHECK(expandVariants(text) == expected);
}

TEST_CASE("An invalid range is rejected") {
  const std::string text = GENERATE("a.x=1:2", "a.x=1:2:0", "a.x=1:1:0", "a.x=2:1:1", "a.x=1:2:inf", "a.x=0:1000:1",
                                    "a.x=1:20:1,b.y=1:20:1");
  CHECK_THROWS_WITH(expandVariants(text), Catch::Contains("--variant " + text));
}

}  // namespace
}  // namespace quadrille::report
