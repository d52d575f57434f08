#include "svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace quadrille::support {
namespace {

bool isAscii(unsigned char byte) { return byte < 0x80; }

bool isValidUtf8(std::string_view text) {
  if (std::ranges::all_of(text, isAscii)) return true;
  try {
    (void)std::filesystem::path(text).u32string();
    return true;
  } catch (const std::filesystem::filesystem_error&) {
    return false;
  }
}

}  // namespace

std::string escapeXml(std::string_view text) {
  constexpr std::string_view kMarkupCharacters = "&<>\"'";
  const bool isUtf8 = isValidUtf8(text);
  std::string escaped;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    const bool isControl = (byte < ' ' && byte != '\n') || byte == 0x7f;
    if (kMarkupCharacters.contains(character)) {
      escaped += fmt::format("&#{};", int(byte));
    } else {
      escaped += isControl || (!isUtf8 && !isAscii(byte)) ? '?' : character;
    }
  }
  return escaped;
}

SvgAttribute::SvgAttribute(std::string_view name, double number)
    : name(name), value(fmt::format("{}", std::round(10 * number) / 10)) {}

SvgWriter::SvgWriter(const SvgAttributes& attributes) {
  appendTagStart("svg", attributes);
  markup_ += ">\n";
}

SvgWriter SvgWriter::beginDocument(double width, double height, const SvgAttributes& attributes) {
  SvgAttributes rootAttributes{{"xmlns", "http://www.w3.org/2000/svg"},
                               {"viewBox", fmt::format("0 0 {} {}", width, height)},
                               {"font-family", "sans-serif"}};
  rootAttributes.insert(rootAttributes.end(), attributes.begin(), attributes.end());
  SvgWriter svg(rootAttributes);
  svg.addElement("rect", {{"width", width}, {"height", height}, {"fill", "white"}});
  return svg;
}

void SvgWriter::addElement(std::string_view name, const SvgAttributes& attributes, std::string_view text) {
  appendTagStart(name, attributes);
  markup_ += text.empty() ? "/>\n" : fmt::format(">{}</{}>\n", escapeXml(text), name);
}

void SvgWriter::addText(double x, double y, std::string_view text, SvgAttributes attributes) {
  attributes.insert(attributes.begin(), {SvgAttribute("x", x), SvgAttribute("y", y)});
  addElement("text", attributes, text);
}

void SvgWriter::addPath(std::string_view commands, SvgAttributes attributes) {
  if (commands.empty()) return;
  attributes.emplace_back("d", commands);
  addElement("path", attributes);
}

void SvgWriter::beginGroup(const SvgAttributes& attributes) {
  appendTagStart("g", attributes);
  markup_ += ">\n";
}

void SvgWriter::endGroup() { markup_ += "</g>\n"; }

void SvgWriter::appendTagStart(std::string_view name, const SvgAttributes& attributes) {
  markup_ += fmt::format("<{}", name);
  for (const SvgAttribute& attribute : attributes) {
    markup_ += fmt::format(" {}='{}'", attribute.name, escapeXml(attribute.value));
  }
}

}  // namespace quadrille::support
