#include "event_display.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "quadrille/core/error.h"
#include "support/svg.h"

namespace quadrille::inspection {

using support::SvgWriter;

namespace {

/// A rectangle of the page, in pixels, that shows ±`halfWidth` by ±`halfHeight` cm.
struct Panel {
  double getPageX(double x) const { return left + width * (1 + x / halfWidth) / 2; }
  double getPageY(double y) const { return top + height * (1 - y / halfHeight) / 2; }
  std::string formatPoint(double x, double y) const { return fmt::format("{:.1f} {:.1f}", getPageX(x), getPageY(y)); }
  bool contains(double x, double y) const { return std::abs(x) <= halfWidth && std::abs(y) <= halfHeight; }

  double left, top, width, height, halfWidth, halfHeight;
};

/// The three views, scaled so that they contain the hits of a scene.
struct Panels {
  explicit Panels(const Scene& scene) {
    constexpr double kMaxCoordinate = 1e4, kMargin = 1.04;
    for (const Scene::Point& hit : scene.hits) {
      const double radius = kMargin * std::hypot(hit[0], hit[1]), z = kMargin * std::abs(hit[2]);
      if (radius < kMaxCoordinate) xy.halfWidth = xy.halfHeight = rz.halfHeight = std::max(xy.halfWidth, radius);
      if (z < kMaxCoordinate) rz.halfWidth = std::max(rz.halfWidth, z);
    }
    for (const double z : scene.vertices) {
      if (std::abs(z) < kMaxCoordinate) beam.halfWidth = std::max(beam.halfWidth, kMargin * std::abs(z));
    }
  }

  // The minimum ranges keep the scale the same for all events of a small detector.
  Panel xy{.left = 56, .top = 72, .width = 440, .height = 440, .halfWidth = 18, .halfHeight = 18};
  Panel rz{.left = 560, .top = 72, .width = 700, .height = 270, .halfWidth = 54, .halfHeight = 18};
  Panel beam{.left = 560, .top = 402, .width = 700, .height = 110, .halfWidth = 15, .halfHeight = 1};
};

/// Returns the smallest of 1, 5, 10, 50… that divides `halfRange` into at most 6 steps.
int chooseTickStep(double halfRange) {
  int step = 1;
  for (int factor = 5; 6 * step < halfRange; factor = 10 / factor) step *= factor;
  return step;
}

struct TrackStyle {
  const char *legend, *colour;
  double lineWidth;
};

/// In drawing order. The last is that of fake tracks.
constexpr std::array kStyles{TrackStyle{"no vertex", "#9aa5b1", 0.5}, TrackStyle{"other vertices", "#2a78d6", 0.5},
                             TrackStyle{"leading vertex", "#e8590c", 1}, TrackStyle{"fake", "#c2189b", 0.7}};

const TrackStyle& getStyle(int vertex) { return kStyles[vertex < 0 ? 0 : vertex == 0 ? 2 : 1]; }

/// Returns the radius of `hit` with the sign of `side`, so that the r–z view shows both halves of the detector.
double getSignedRadius(const Scene::Point& hit, double side) { return std::copysign(std::hypot(hit[0], hit[1]), side); }

void drawFrame(SvgWriter& svg, const Panel& panel, const std::string& title) {
  const int xStep = chooseTickStep(panel.halfWidth), yStep = chooseTickStep(panel.halfHeight);
  svg.addElement("rect", {{"x", panel.left},
                          {"y", panel.top},
                          {"width", panel.width},
                          {"height", panel.height},
                          {"fill", "none"},
                          {"stroke", "#ccd2d8"}});
  svg.addText(panel.left, panel.top - 8, title);
  for (int x = -int(panel.halfWidth) / xStep * xStep; x <= panel.halfWidth; x += xStep) {
    svg.addText(panel.getPageX(x), panel.top + panel.height + 18, std::to_string(x), {{"text-anchor", "middle"}});
  }
  for (int y = -int(panel.halfHeight) / yStep * yStep; y <= panel.halfHeight; y += yStep) {
    svg.addText(panel.left - 8, panel.getPageY(y) + 4, std::to_string(y), {{"text-anchor", "end"}});
  }
}

void drawPath(SvgWriter& svg, const char* cssClass, const std::string& commands, const char* colour, double width) {
  svg.addPath(commands, {{"class", cssClass},
                         {"fill", "none"},
                         {"stroke", colour},
                         {"stroke-width", width},
                         {"stroke-linecap", "round"}});
}

/// Returns a path of almost zero length, which its round line caps render as a dot; empty outside `panel`.
std::string makeDotPath(const Panel& panel, double x, double y) {
  return panel.contains(x, y) ? fmt::format("M{}h.01", panel.formatPoint(x, y)) : "";
}

/// Returns the arc that is tangent to `track` at its closest approach and ends at `lastHit`. Unlike an arc computed
/// from pT, it does not need the magnetic field.
std::string makeArcPath(const Panels& panels, const Scene::Track& track, const Scene::Point& lastHit) {
  constexpr double kMaxRadius = 1e4;
  const double pixelsPerCm = panels.xy.width / (2 * panels.xy.halfWidth);
  const double x = track.tip * std::sin(track.phi), y = -track.tip * std::cos(track.phi);
  const double dx = lastHit[0] - x, dy = lastHit[1] - y;
  const double leftOffset = dy * std::cos(track.phi) - dx * std::sin(track.phi);
  const double radius = std::fmin((dx * dx + dy * dy) / (2 * std::abs(leftOffset)), kMaxRadius);
  return fmt::format("M{0}A{1:.0f} {1:.0f} 0 0 {2} {3}", panels.xy.formatPoint(x, y), radius * pixelsPerCm,
                     leftOffset > 0 ? 0 : 1, panels.xy.formatPoint(lastHit[0], lastHit[1]));
}

/// Returns the path of `track` in all three panels.
std::string makeTrackPath(const Panels& panels, const Scene::Track& track, const Scene& scene) {
  const Scene::Point &firstHit = scene.hits[track.hits.front()], &lastHit = scene.hits[track.hits.back()];
  std::string commands = makeArcPath(panels, track, lastHit) + "M" + panels.rz.formatPoint(track.zip, 0);
  for (const int hit : track.hits) {
    commands += "L" + panels.rz.formatPoint(scene.hits[hit][2], getSignedRadius(scene.hits[hit], lastHit[1]));
  }

  // In the beam panel, the line towards the first hit is clipped at the border.
  const double radius = getSignedRadius(firstHit, lastHit[1]), dz = firstHit[2] - track.zip;
  const double fraction = std::min(panels.beam.halfHeight / std::abs(radius),
                                   std::abs((std::copysign(panels.beam.halfWidth, dz) - track.zip) / dz));
  if (!panels.beam.contains(track.zip, 0) || !std::isfinite(fraction)) return commands;
  return commands + "M" + panels.beam.formatPoint(track.zip, 0) + "L" +
         panels.beam.formatPoint(track.zip + fraction * dz, fraction * radius);
}

void checkHitIndices(const Scene& scene) {
  const auto isInRange = [&](int hit) { return hit >= 0 && hit < std::ssize(scene.hits); };
  for (std::size_t track = 0; track < scene.tracks.size(); ++track) {
    const std::vector<int>& hits = scene.tracks[track].hits;
    if (!hits.empty() && std::ranges::all_of(hits, isInRange)) continue;
    throw Error(fmt::format("track {} has the hit indices {}, expected one or more in [0, {})", track, hits,
                            scene.hits.size()));
  }
}

void drawLegend(SvgWriter& svg, const DisplayOptions& options) {
  for (double x = 1145;
       const TrackStyle& style : std::span(kStyles).first(kStyles.size() - (options.coloursFakes ? 0 : 1))) {
    drawPath(svg, "key", fmt::format("M{} 60h16", x), style.colour, 3);
    svg.addText(x + 22, 64, style.legend);
    x -= 125;
  }
}

void drawTracks(SvgWriter& svg, const Panels& panels, const Scene& scene, const DisplayOptions& options) {
  for (const TrackStyle& style : kStyles) {
    for (const Scene::Track& track : scene.tracks) {
      const TrackStyle& trackStyle = options.coloursFakes && track.isFake ? kStyles.back() : getStyle(track.vertex);
      if (&trackStyle != &style) continue;
      drawPath(svg, "track", makeTrackPath(panels, track, scene), style.colour, style.lineWidth);
    }
  }
}

void drawHits(SvgWriter& svg, const Panels& panels, const Scene& scene) {
  std::string commands;
  for (const Scene::Point& hit : scene.hits) {
    commands += makeDotPath(panels.xy, hit[0], hit[1]) + makeDotPath(panels.rz, hit[2], getSignedRadius(hit, hit[1]));
  }
  drawPath(svg, "hits", commands, "#1f2933", 1.1);
}

/// Draws in reverse order, so that the leading vertex is on top.
void drawVertices(SvgWriter& svg, const Panels& panels, const Scene& scene) {
  for (int vertex = int(scene.vertices.size()) - 1; vertex >= 0; --vertex) {
    const double z = scene.vertices[vertex];
    const char* colour = getStyle(vertex).colour;
    drawPath(svg, "halo", makeDotPath(panels.beam, z, 0), "white", 10);
    drawPath(svg, "vertex", makeDotPath(panels.beam, z, 0), colour, 7);
    drawPath(svg, "mark", makeDotPath(panels.rz, z, 0) + makeDotPath(panels.xy, 0, 0), colour, 4);
  }
}

std::string formatTitle(const Scene& scene, const DisplayOptions& options) {
  std::string tracks = fmt::format("{} tracks", scene.tracks.size());
  if (options.minPt > 0) tracks += fmt::format(" above {} GeV", options.minPt);
  if (options.coloursFakes)
    tracks += fmt::format(" ({} fake)", std::ranges::count_if(scene.tracks, &Scene::Track::isFake));
  return fmt::format("{}: {} hits, {}, {} vertices", scene.title, scene.hits.size(), tracks, scene.vertices.size());
}

}  // namespace

std::string drawScene(Scene scene, const DisplayOptions& options) {
  checkHitIndices(scene);
  std::erase_if(scene.tracks, [&](const Scene::Track& track) { return track.pt < options.minPt; });
  const Panels panels(scene);
  auto svg = SvgWriter::beginDocument(1284, 548, {{"font-size", 13}, {"fill", "#39424c"}});
  svg.addText(panels.xy.left, 30, formatTitle(scene, options), {{"font-size", 17}});
  drawLegend(svg, options);
  drawFrame(svg, panels.xy, "y against x, in cm");
  drawFrame(svg, panels.rz, "r, with the sign of y, against z");
  drawFrame(svg, panels.beam, "the same along the beam, with the vertices");
  drawTracks(svg, panels, scene, options);
  drawHits(svg, panels, scene);
  drawVertices(svg, panels, scene);
  return svg.toString();
}

}  // namespace quadrille::inspection
