#include "support/svg.h"

#include <catch2/catch.hpp>

#include "support/axis_scale.h"

namespace quadrille::support {
namespace {

TEST_CASE("SvgWriter escapes text and attribute values, and rounds numbers") {
  SvgWriter svg(SvgAttributes{{"aria-label", "'a' & \"b\""}});
  svg.beginGroup();
  svg.addText(1.26, 2, "<η>");
  svg.addPath("");
  svg.addPath("M0 0h1");
  svg.endGroup();
  CHECK(svg.toString() ==
        "<svg aria-label='&#39;a&#39; &#38; &#34;b&#34;'>\n<g>\n<text x='1.3' y='2'>&#60;η&#62;</text>\n<path d='M0 "
        "0h1'/>\n</g>\n</svg>\n");
}

TEST_CASE("escapeXml replaces control characters and invalid UTF-8") {
  CHECK(escapeXml("a\x1b[0m\n") == "a?[0m\n");
  CHECK(escapeXml("a\xff") == "a?");
}

TEST_CASE("Axis ticks are multiples of 1, 2 or 5 times a power of ten") {
  const AxisScale linear{.minValue = -5, .maxValue = 5, .start = 100, .end = 0};
  CHECK(linear.getTicks(8) == std::vector<double>{-4, -2, 0, 2, 4});
  CHECK(linear.getPosition(2.5) == 25);
  CHECK(linear.getPosition(-9) == 100);

  const AxisScale logarithmic{.minValue = 0.3, .maxValue = 100, .start = 0, .end = 1, .isLogarithmic = true};
  CHECK(logarithmic.getTicks(8) == std::vector<double>{0.5, 1, 2, 5, 10, 20, 50, 100});
}

}  // namespace
}  // namespace quadrille::support
