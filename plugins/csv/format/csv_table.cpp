#include "csv_table.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <zlib.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cmath>
#include <memory>
#include <optional>
#include <system_error>
#include <utility>

#include "quadrille/core/error.h"

namespace quadrille::csv {
namespace {

/// The text is parsed in parallel in chunks of about this size.
constexpr std::size_t kChunkBytes = std::size_t{1} << 18U;
/// The integers from which a spreadsheet's exponent form, and any `double`, may have lost digits.
constexpr double kMinRoundedInExponentForm = 1e11, kMinRoundedInDouble = 0x1p53;
constexpr int kMaxLinesBeforeHeader = 20;
constexpr std::size_t kMaxLineBytes = 1 << 16;

std::string readText(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file)
    throw Error(fmt::format("{}: cannot be opened: {}", path.string(), std::generic_category().message(errno)));
  gzbuffer(file.get(), kChunkBytes);
  std::string text;
  for (int count = 1; count > 0;) {
    const std::size_t size = text.size();
    if (size > kMaxFileBytes)
      throw Error(fmt::format("{}: has more than {} bytes, which is the limit", path.string(), kMaxFileBytes));
    text.resize(size + kChunkBytes);
    count = gzread(file.get(), text.data() + size, kChunkBytes);
    text.resize(size + std::max(count, 0));
  }
  int status = Z_OK;
  const char* message = gzerror(file.get(), &status);  // begins with the path
  if (status != Z_OK) throw Error(message);
  return text;
}

/// Removes the first line from `text`, and returns it without its newline.
std::string_view takeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// Removes white space and quotes from both ends.
std::string_view trimField(std::string_view field) {
  const auto isPadding = [](char c) { return c == ' ' || c == '\r' || c == '"' || c == '\t'; };
  while (!field.empty() && isPadding(field.front())) field.remove_prefix(1);
  while (!field.empty() && isPadding(field.back())) field.remove_suffix(1);
  return field;
}

void splitLine(std::string_view line, char delimiter, std::vector<std::string_view>& fields) {
  fields.clear();
  bool isQuoted = false;
  const char* begin = line.data();
  for (const char& c : line) {
    isQuoted ^= c == '"';
    if (c != delimiter || isQuoted) continue;
    fields.emplace_back(begin, &c);
    begin = &c + 1;
  }
  fields.emplace_back(begin, line.data() + line.size());
}

template <class T>
bool parseAll(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

std::optional<double> parseReal(std::string_view field, char delimiter) {
  double value = 0;
  if (!parseAll(field, value)) {
    if (delimiter == ',') return std::nullopt;
    std::string withPoint(field);
    std::ranges::replace(withPoint, ',', '.');
    if (!parseAll(withPoint, value)) return std::nullopt;
  }
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> parseInteger(std::string_view field, char delimiter) {
  if (std::int64_t value = 0; parseAll(field, value)) return value;
  if (std::uint64_t large = 0; parseAll(field, large)) return std::int64_t(large);
  // Some programs write an integer as a real.
  const std::optional<double> real = parseReal(field, delimiter);
  const bool mayHaveThousandsSeparator = delimiter != ',' && (field.ends_with(".000") || field.ends_with(",000"));
  if (!real || *real != std::trunc(*real) || mayHaveThousandsSeparator) return std::nullopt;
  const bool hasExponent = field.find_first_of("eE") != std::string_view::npos;
  if (std::abs(*real) >= (hasExponent ? kMinRoundedInExponentForm : kMinRoundedInDouble)) return std::nullopt;
  return std::int64_t(*real);
}

std::optional<std::int64_t> parseValue(std::string_view field, ColumnSpec::Type type, char delimiter) {
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  if (type == ColumnSpec::Type::integer) return parseInteger(field, delimiter);
  return parseReal(field, delimiter).transform([](double value) { return std::bit_cast<std::int64_t>(value); });
}

std::string describeInvalidValue(std::string_view field, const ColumnSpec& spec) {
  constexpr std::size_t kMaxShownBytes = 40;
  const bool isInteger = spec.type == ColumnSpec::Type::integer;
  const bool isRounded = isInteger && std::abs(parseReal(field, ';').value_or(0)) >= kMinRoundedInExponentForm;
  return fmt::format(
      "column '{}' has {:?}; expected {}{}", spec.name, field.substr(0, kMaxShownBytes),
      isInteger ? "an integer" : "a finite number without thousands separators",
      isRounded ? ". A program has stored it as a real, which loses digits: import the column as text" : "");
}

struct Header {
  char delimiter;
  std::vector<std::string_view> names;
  int lineNumber;
};

/// Removes the lines up to the header from `text`. The header is the first line with two of the names of `specs`.
Header takeHeader(std::string_view& text, std::span<const ColumnSpec> specs, const std::string& fileName) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw Error(fileName + ": is encoded as UTF-16; expected UTF-8");
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (int lineNumber = 1; lineNumber <= kMaxLinesBeforeHeader + 1; ++lineNumber) {
    std::string_view line = takeLine(text).substr(0, kMaxLineBytes);
    if (line.starts_with('#')) line.remove_prefix(1);  // as NumPy writes a header
    for (const char delimiter : {',', ';', '\t', '|'}) {
      Header header{delimiter, {}, lineNumber};
      splitLine(line, delimiter, header.names);
      std::ranges::transform(header.names, header.names.begin(), trimField);
      const auto isListed = [&](const ColumnSpec& spec) {
        return std::ranges::any_of(header.names,
                                   [&](std::string_view name) { return boost::iequals(name, spec.name); });
      };
      if (std::ranges::count_if(specs, isListed) >= 2) return header;
    }
  }
  throw Error(fmt::format("{}:1: has no header; expected a line with column names such as {},{}", fileName,
                          specs[0].name, specs[1].name));
}

/// Returns the position of `spec` in `header`, or −1.
int findField(const Header& header, const ColumnSpec& spec, const std::string& fileName) {
  const auto hasName = [&](std::string_view name) { return boost::iequals(name, spec.name); };
  const auto count = std::ranges::count_if(header.names, hasName);
  if (count > 1 || (count == 0 && spec.isRequired))
    throw Error(fmt::format("{}:{}: column '{}' {}", fileName, header.lineNumber, spec.name,
                            count == 0 ? "is missing" : "occurs twice"));
  return count == 0 ? -1 : int(std::ranges::find_if(header.names, hasName) - header.names.begin());
}

/// Consecutive complete lines, and the result of parsing them. Line numbers count from 1 within the chunk.
struct Chunk {
  /// Stops at the first invalid line, which is then line `lineCount`.
  void parse(const Header& header, std::span<const ColumnSpec> specs, std::span<const int> fieldIndices) {
    std::vector<std::string_view> fields;
    const auto isEmpty = [](std::string_view field) { return trimField(field).empty(); };
    while (!text.empty()) {
      const std::string_view line = takeLine(text);
      ++lineCount;
      if (line.size() > kMaxLineBytes) {
        error = fmt::format("has {} bytes, but the limit is {}", line.size(), kMaxLineBytes);
        return;
      }
      splitLine(line, header.delimiter, fields);
      if (std::ranges::all_of(fields, isEmpty)) continue;
      // An extra value means that a decimal comma has split a field, and shifted the others.
      if (fields.size() > header.names.size() &&
          !std::ranges::all_of(std::span(fields).subspan(header.names.size()), isEmpty)) {
        error = fmt::format("has {} columns, but the header has {}", fields.size(), header.names.size());
        return;
      }
      fields.resize(header.names.size());
      for (std::size_t column = 0; column < specs.size(); ++column) {
        const std::string_view field = fieldIndices[column] < 0 ? "0" : trimField(fields[fieldIndices[column]]);
        const std::optional<std::int64_t> value = parseValue(field, specs[column].type, header.delimiter);
        if (!value) {
          error = describeInvalidValue(field, specs[column]);
          return;
        }
        values.push_back(*value);
      }
      lineNumbers.push_back(lineCount);
    }
  }

  std::string_view text;
  int lineCount = 0;
  std::vector<std::int64_t> values;
  std::vector<int> lineNumbers;
  std::string error;
};

std::vector<Chunk> splitIntoChunks(std::string_view text) {
  std::vector<Chunk> chunks;
  while (!text.empty()) {
    const std::size_t size = std::min(text.find('\n', kChunkBytes), text.size() - 1) + 1;
    chunks.push_back({text.substr(0, size)});
    text.remove_prefix(size);
  }
  return chunks;
}

}  // namespace

CsvTable::CsvTable(const std::filesystem::path& path, std::span<const ColumnSpec> specs)
    : CsvTable(readText(path), path.string(), specs) {}

CsvTable::CsvTable(std::string text, std::string fileName, std::span<const ColumnSpec> specs)
    : fileName_(std::move(fileName)), specs_(specs) {
  if (!text.contains('\n')) std::ranges::replace(text, '\r', '\n');  // as Excel for macOS ends lines
  std::string_view body = text;
  const Header header = takeHeader(body, specs, fileName_);
  for (const ColumnSpec& spec : specs) fieldIndices_.push_back(findField(header, spec, fileName_));

  std::vector<Chunk> chunks = splitIntoChunks(body);
  // Without isolation, a waiting thread could start the batch of another stream.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, chunks.size(),
                      [&](std::size_t index) { chunks[index].parse(header, specs, fieldIndices_); });
  });

  std::size_t rowCount = 0;
  for (const Chunk& chunk : chunks) rowCount += chunk.lineNumbers.size();
  values_.reserve(rowCount * specs.size());
  lineNumbers_.reserve(rowCount);
  for (int lineCount = header.lineNumber; Chunk& chunk : chunks) {
    if (!chunk.error.empty())
      throw Error(fmt::format("{}:{}: {}", fileName_, lineCount + chunk.lineCount, chunk.error));
    values_.insert(values_.end(), chunk.values.begin(), chunk.values.end());
    for (const int lineNumber : chunk.lineNumbers) lineNumbers_.push_back(lineCount + lineNumber);
    lineCount += std::exchange(chunk, {}).lineCount;
  }
}

std::int64_t CsvTable::getInteger(int row, int column, std::int64_t minValue, std::int64_t maxValue) const {
  const std::int64_t value = getInteger(row, column);
  if (value < minValue || value > maxValue) reject(row, column, fmt::format("{} to {}", minValue, maxValue));
  return value;
}

double CsvTable::getReal(int row, int column, double minValue, double maxValue) const {
  const double value = getReal(row, column);
  if (value < minValue || value > maxValue) reject(row, column, fmt::format("{} to {}", minValue, maxValue));
  return value;
}

void CsvTable::reject(int row, int column, std::string_view expected) const {
  const ColumnSpec& spec = specs_[column];
  throw Error(fmt::format("{}:{}: column '{}' has {}; expected {}", fileName_, lineNumbers_[row], spec.name,
                          spec.type == ColumnSpec::Type::integer ? fmt::to_string(getInteger(row, column))
                                                                 : fmt::to_string(getReal(row, column)),
                          expected));
}

}  // namespace quadrille::csv
