#include "common/options.hpp"

#include "text/parse_time.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace tscope::tools {
namespace {

using eventlog::parse_number;

std::uint64_t parse_time(std::string_view text) {
  const bool counts_back = text.starts_with('-');
  if (const auto time = eventlog::parse_time(text.substr(counts_back ? 1 : 0)))
    return counts_back ? *time | eventlog::time_window::before_end : *time;
  throw std::invalid_argument("expected a time such as 2m30s, 1.5s, 20ms, 300us or 40ns, or -2s to "
                              "count back from the end");
}

} // namespace

void add_window_options(command& line, eventlog::time_window& window) {
  line.add_option("--from", "TIME", "Start at this time, such as 1.5s, or -20ms from the end",
                  [&](const std::string& text) { window.from = parse_time(text); });
  line.add_option("--to", "TIME", "End just before this time",
                  [&](const std::string& text) { window.to = parse_time(text); });
}

void add_output_option(command& line, std::string& path) {
  line.add_option("-o,--output", "OUT", "Write to this file, not standard output",
                  [&](const std::string& text) { path = text; });
}

std::optional<double> parse_decimal(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && std::isfinite(number) ? std::optional(number)
                                                                            : std::nullopt;
}

void check_window(const eventlog::time_window& window) {
  if (!window.counts_back() && window.from >= window.to)
    throw usage_error(fmt::format("the window from {} to {} is empty", describe_time(window.from),
                                  describe_time(window.to)));
}

eventlog::time_window window_in(const eventlog::log_facts& log,
                                const eventlog::time_window& asked) {
  const eventlog::time_window placed = asked.in_log_ending(log.end_time());
  check_window(placed);
  return placed;
}

std::vector<std::pair<std::uint64_t, std::uint64_t>> parse_ranges(const std::string& list) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (const std::string& range : split_at_commas(list)) {
    const std::size_t dash = range.find('-');
    const auto first = parse_number(range.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_number(range.substr(dash + 1));
    if (!first || !last || *first > *last)
      throw std::invalid_argument("expected numbers and ranges, such as 1,4-8");
    ranges.emplace_back(*first, *last);
  }
  return ranges;
}

void add_numbers_option(command& line, const std::string& name, const std::string& help,
                        eventlog::number_set& numbers) {
  line.add_option(name, "LIST", help, [&](const std::string& list) {
    std::ranges::copy(parse_ranges(list), std::back_inserter(numbers.ranges));
  });
}

std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> pieces(1);
  for (const char letter : list) {
    if (letter == ',')
      pieces.emplace_back();
    else if (letter != ' ')
      pieces.back() += letter;
  }
  return pieces;
}

} // namespace tscope::tools
