#include "common/options.hpp"

#include "text/typed_values.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace tscope::tools {
namespace {

using eventlog::typed_text;

constexpr const char* expected_ranges = "expected numbers and ranges, such as 1,4-8";

std::uint64_t parse_time(std::string_view text) {
  typed_text typed(text);
  const bool counts_back = typed.take_hyphen();
  if (const auto time = eventlog::parse_time(typed.rest()))
    return counts_back ? *time | eventlog::time_window::before_end : *time;
  throw std::invalid_argument("expected a time such as 2m30s, 1.5s, 20ms, 300us or 40ns, or -2s to "
                              "count back from the end");
}

std::uint64_t take_listed_number(typed_text& list) {
  const std::string_view digits = list.take_digits();
  // As in 1,024, which is one number to some and two to others.
  if (digits.size() == 3 && digits.starts_with('0'))
    throw std::invalid_argument("write each number without commas or zeros in front, as in 8,1024");
  if (const auto number = eventlog::parse_number(digits)) return *number;
  throw std::invalid_argument(expected_ranges);
}

} // namespace

void add_window_options(command& line, window_request& window) {
  line.add_option("--from", "TIME", "Start at this time, such as 1.5s, or -20ms from the end",
                  [&](const std::string& text) { window.times.from = parse_time(text); });
  line.add_option("--to", "TIME", "End just before this time",
                  [&](const std::string& text) { window.times.to = parse_time(text); });
  line.add_option("--from-marker", "TEXT", "Start at the first marker with this text",
                  [&](const std::string& text) { window.from_marker = text; });
  line.add_option("--to-marker", "TEXT", "End just before the next marker with this text",
                  [&](const std::string& text) { window.to_marker = text; });
}

void add_output_option(command& line, std::string& path) {
  line.add_option("-o,--output", "OUT", "Write to this file, not standard output",
                  [&](const std::string& text) { path = text; });
}

std::optional<double> parse_decimal(std::string_view text, std::string_view units) {
  const std::string_view start = typed_text(text).rest();
  double number = 0;
  const auto [end, error] = std::from_chars(start.begin(), start.end(), number);
  const std::string_view unit(end, start.end());
  const bool is_whole = eventlog::is_blank(unit) || eventlog::is_among(unit, units);
  return error == std::errc{} && is_whole && std::isfinite(number) ? std::optional(number)
                                                                   : std::nullopt;
}

void window_request::check() const {
  if (to_marker && times.to != eventlog::time_window::no_end)
    throw usage_error("--to and --to-marker both give the end");
  if (!times.counts_back() && times.from >= times.to)
    throw usage_error(fmt::format("the window from {} to {} is empty", describe_time(times.from),
                                  describe_time(times.to)));
}

std::vector<std::pair<std::uint64_t, std::uint64_t>> parse_ranges(const std::string& list) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (typed_text typed(list); typed.find_item();) {
    const std::uint64_t first = take_listed_number(typed);
    ranges.emplace_back(first, typed.take_hyphen() ? take_listed_number(typed) : first);
    if (first > ranges.back().second) throw std::invalid_argument(expected_ranges);
  }
  // A last comma is most likely where the shell has cut the list.
  if (ranges.empty() || list.ends_with(',')) throw std::invalid_argument(expected_ranges);
  return ranges;
}

void add_core_counts(std::set<unsigned>& counts, const std::string& list, unsigned most_cores) {
  constexpr std::size_t most_counts = 64;
  for (const auto& [first, last] : parse_ranges(list)) {
    if (first == 0 || last > most_cores)
      throw std::invalid_argument("a number of cores is from 1 to " + std::to_string(most_cores));
    for (std::uint64_t count = first; count <= last; ++count)
      counts.insert(static_cast<unsigned>(count));
    if (counts.size() > most_counts) throw std::invalid_argument("it takes at most 64 numbers");
  }
}

void add_numbers_option(command& line, const std::string& name, const std::string& help,
                        eventlog::number_set& numbers) {
  line.add_option(name, "LIST", help, [&](const std::string& list) {
    std::ranges::copy(parse_ranges(list), std::back_inserter(numbers.ranges));
  });
}

} // namespace tscope::tools
