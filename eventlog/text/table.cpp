#include "text/table.hpp"

#include "text/escape.hpp"

namespace tscope::eventlog {
namespace {

std::size_t characters_in(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80; }));
}

} // namespace

void table::add(row cells) {
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string table::text(std::string_view indent) const {
  // One huge name must not push every row off the screen.
  constexpr std::size_t widest = 60;
  std::vector<std::size_t> widths;
  for (const row& cells : rows_) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t column = 0; column < cells.size(); ++column)
      widths[column] = std::max(widths[column], std::min(characters_in(cells[column]), widest));
  }
  std::string all;
  for (const row& cells : rows_) {
    std::string line(indent);
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::string gap(widths[column] - std::min(characters_in(cells[column]), widths[column]),
                            ' ');
      const bool is_left = alignment_[std::min(column, alignment_.size() - 1)] == 'l';
      line.append(is_left ? "" : gap).append(cells[column]).append(is_left ? gap : "").append("  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!cells.empty()) all.append(line).append("\n");
  }
  return all;
}

std::string wrapped(std::string_view first, std::string_view text, std::string_view indent) {
  constexpr std::size_t width = 100;
  std::string all = std::string(first) + printable(text);
  for (std::size_t line = 0; all.size() - line > width;) {
    std::size_t space = all.rfind(' ', line + width);
    if (space == std::string::npos || space <= line + indent.size())
      space = all.find(' ', line + width);
    if (space == std::string::npos) break;
    all.replace(space, 1, "\n" + std::string(indent));
    line = space + 1;
  }
  return all + "\n";
}

} // namespace tscope::eventlog
