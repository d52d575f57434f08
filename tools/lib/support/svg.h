// Generation of SVG markup.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace quadrille::support {

/// Escapes `text` for element content or a quoted attribute in XML or HTML. Control characters other than newline
/// become '?'. If `text` is not valid UTF-8, as a file name may not be, so does every non-ASCII byte.
std::string escapeXml(std::string_view text);

struct SvgAttribute {
  SvgAttribute(std::string_view name, std::string_view text) : name(name), value(text) {}
  /// Rounds `number` to one decimal.
  SvgAttribute(std::string_view name, double number);

  std::string name, value;
};

using SvgAttributes = std::vector<SvgAttribute>;

/// Builds one `<svg>` element. Attribute values and text are escaped; element and attribute names must be valid XML.
class SvgWriter {
 public:
  /// Opens a root element with `attributes`, for embedding in HTML.
  explicit SvgWriter(const SvgAttributes& attributes);
  /// Opens the root element of a standalone file, with a white background and a sans-serif font. `width` and `height`
  /// are in pixels, and `attributes` are added to the root element.
  static SvgWriter beginDocument(double width, double height, const SvgAttributes& attributes);

  /// Appends the element `name` with `attributes` and the content `text`.
  void addElement(std::string_view name, const SvgAttributes& attributes, std::string_view text = {});
  /// Appends a `<text>` element whose anchor point is (`x`, `y`).
  void addText(double x, double y, std::string_view text, SvgAttributes attributes = {});
  /// Appends a `<path>` element with the path data `commands`. Does nothing if `commands` is empty.
  void addPath(std::string_view commands, SvgAttributes attributes = {});

  /// Opens a `<g>` element with `attributes`. Each call must be paired with `endGroup`.
  void beginGroup(const SvgAttributes& attributes = {});
  void endGroup();

  /// Returns the markup with the root element closed. Requires that no group is open.
  std::string toString() const { return markup_ + "</svg>\n"; }

 private:
  void appendTagStart(std::string_view name, const SvgAttributes& attributes);

  std::string markup_;
};

}  // namespace quadrille::support
