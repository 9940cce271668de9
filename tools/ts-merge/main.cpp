#include "common/log_input.hpp"
#include "common/output.hpp"
#include "rewrite/log_output.hpp"
#include "rewrite/mender.hpp"
#include "rewrite/rank_clocks.hpp"
#include "rewrite/renumbering.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <deque>
#include <set>

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

/// One process's log. Inputs are read one at a time, so memory does not grow with their number.
class process {
public:
  explicit process(const std::string& path) : log_(path, log_input::access::repeated) {}

  /// Adds its types and numbers to those of the inputs before it.
  void survey(type_table& types, numbering& taken) {
    log_facts facts(log_.declared());
    for (event each; log_.scanner().next(each);) {
      facts.add(each);
      used_.cover(log_.declared(), each);
      meetings_.add(each);
      if (each.kind == id_of("wall_clock") && !start_) start_ = wall_clock_at_zero(each);
      has_set_ =
          has_set_ || (each.kind == id_of("set_create") &&
                       get<"set_create", "kind">(each) == static_cast<unsigned>(set_kind::process));
    }
    try {
      plan_ = {.offsets = taken, .new_ids = types.unite(log_.declared())};
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("cannot merge {}: {}", log_.name(), error.what()));
    }
    used_.settle_engines(facts);
    length_ = facts.end_time();
    log_.put_aside();
    if (!start_) tell(log_.name() + " has no wall clock, so it starts with the earliest input");
    taken += used_;
    taken.sets += has_set_ ? 0 : 1;
  }

  exit_status write(std::uint64_t earliest_start, log_output& file) {
    // By whole microseconds, so that ThreadScope rounds as before.
    plan_.delay = (start_.value_or(earliest_start) - earliest_start + 500) / 1000 * 1000;
    time_order& events = log_.sort();
    if (plan_.delay >= longest_run_ns - log_.facts().end_time())
      throw std::runtime_error("cannot merge " + log_.name() +
                               ": its wall clock is decades from the others'");
    file.keep_close_events_in_order(!log_.facts().its_dialect().separates_causes());
    renumbering moved(log_.declared(), plan_, file);
    if (!has_set_) {
      moved.make<"set_create">(no_engine, 0, used_.sets, set_kind::process);
      for (std::uint64_t engine = 0; engine < used_.engines; ++engine)
        moved.make<"set_join">(no_engine, 0, used_.sets, engine);
    }
    mender mended(log_.facts(), {}, moved);
    mended.use_todays_stops();
    while (const event* each = events.next()) mended.add(*each);
    mended.end();
    if (const auto& found = mended.contradiction())
      log_.report_contradiction(found->offset, found->text);
    const exit_status status = log_.report_faults();
    log_.put_aside();
    return status;
  }

  [[nodiscard]] std::optional<std::uint64_t> start() const { return start_; }
  [[nodiscard]] std::uint64_t length() const { return length_; }
  [[nodiscard]] const std::string& name() const { return log_.name(); }
  [[nodiscard]] std::optional<std::uint32_t> rank() const {
    return start_ ? meetings_.rank() : std::nullopt;
  }

  /// For two that have ranks.
  std::optional<clock_correction> set_clock_by(const process& reference) {
    constexpr std::int64_t decades = std::int64_t{1} << 60U;
    const auto lead = static_cast<std::int64_t>(*start_ - *reference.start_);
    if (lead > decades || lead < -decades) return std::nullopt;
    const auto correction = correction_between(reference.meetings_, meetings_, lead);
    if (correction) *start_ += static_cast<std::uint64_t>(correction->shift);
    return correction;
  }

private:
  log_input log_;
  numbering used_;
  std::optional<std::uint64_t> start_; ///< by the wall clock
  std::uint64_t length_ = 0;
  meeting_times meetings_;
  bool has_set_ = false;
  renumbering::plan plan_;
};

void align_ranks(std::deque<process>& inputs) {
  std::map<std::uint32_t, process*> by_rank;
  for (process& each : inputs)
    if (each.rank() && !by_rank.emplace(*each.rank(), &each).second) {
      tell(fmt::format("several inputs are rank {}, so they are not aligned as one job",
                       *each.rank()));
      return;
    }
  std::vector<std::pair<std::uint32_t, clock_correction>> corrected;
  for (const auto& [rank, input] : by_rank)
    if (const auto correction = input->set_clock_by(*by_rank.begin()->second))
      corrected.emplace_back(rank, *correction);
  if (corrected.empty()) return;
  const auto& [rank, worst] = *std::ranges::max_element(
      corrected, {}, [](const auto& each) { return std::abs(each.second.shift); });
  std::uint64_t error = 0;
  for (const auto& each : corrected) error = std::max(each.second.error, error);
  tell(fmt::format("by the ends of {} barrier{}, rank {}'s clock was {} {} rank {}'s{}; now they "
                   "agree to within {}",
                   worst.meetings, worst.meetings == 1 ? "" : "s", rank,
                   brief_time(static_cast<double>(std::abs(worst.shift))),
                   worst.shift < 0 ? "ahead of" : "behind", by_rank.begin()->first,
                   corrected.size() > 1
                       ? fmt::format(", and {} more were off by no more", corrected.size() - 1)
                       : "",
                   brief_time(error)));
}

/// Logs of different runs, or a wall clock that is wrong, make a timeline that is mostly blank.
void warn_of_blanks(const std::deque<process>& inputs) {
  std::multimap<std::uint64_t, const process*> by_start;
  std::uint64_t total_length = 0;
  for (const process& each : inputs) {
    if (const auto start = each.start()) by_start.emplace(*start, &each);
    total_length += each.length();
  }
  constexpr std::uint64_t least_blank_ns = 60'000'000'000;
  std::uint64_t end = by_start.empty() ? 0 : by_start.begin()->first;
  for (const auto& [start, input] : by_start) {
    if (start > end && start - end > std::max(total_length, least_blank_ns)) {
      tell(fmt::format("by its wall clock, {} starts {} after the earlier inputs have ended, so "
                       "most of the result is blank",
                       input->name(), brief_time(start - end)));
      return;
    }
    end = std::max(end, start + input->length());
  }
}

void check_numbers(const numbering& taken, std::size_t inputs) {
  if (taken.engines >= no_engine)
    throw std::runtime_error(fmt::format("the inputs have {} engines, and a log holds {}",
                                         taken.engines, no_engine - 1));
  if (std::max({taken.contexts, taken.names, taken.sets, taken.cost_centres}) >= 0xffffffff)
    throw std::runtime_error(
        "the inputs' contexts, strings or sets together need numbers of more than 32 bits");
  constexpr std::uint64_t most_in_threadscope = 512;
  if (taken.engines > most_in_threadscope)
    tell(fmt::format(
        "the result has {} engines, and ThreadScope loads about {}, or some {} of these {} "
        "inputs; ts-cut --engine 0-{} takes the first, and the other tools read them all",
        taken.engines, most_in_threadscope, most_in_threadscope * inputs / taken.engines, inputs,
        most_in_threadscope - 1));
}

exit_status merge(const std::vector<std::string>& paths, const std::string& output_path) {
  if (std::ranges::count(paths, "-") > 1)
    throw usage_error("standard input can be only one of the inputs");
  output destination(output_path, paths);
  std::deque<process> inputs;
  type_table types;
  numbering taken;
  for (const std::string& path : paths) inputs.emplace_back(path).survey(types, taken);
  align_ranks(inputs);
  warn_of_blanks(inputs);
  std::uint64_t earliest_start = ~std::uint64_t{0};
  for (const process& input : inputs)
    earliest_start = std::min(earliest_start, input.start().value_or(earliest_start));
  check_numbers(taken, inputs.size());
  types.add_types_of_merging();

  log_output file(types, [&](std::string_view bytes) { destination.write(bytes); });
  exit_status status = exit_status::fine;
  for (process& input : inputs) status = std::max(status, input.write(earliest_start, file));
  file.finish();
  destination.commit();
  return status;
}

} // namespace

int main(int argc, char** argv) {
  std::vector<std::string> paths;
  std::string output_path;
  command line("ts-merge",
               "Joins the eventlogs of several processes or hosts into one, aligned by wall clock "
               "and MPI's barriers.",
               {"ts-merge -o all.eventlog server.eventlog client.eventlog",
                "ts-merge -o run.eventlog run.*.eventlog"});
  line.add_arguments("LOG", paths, "The logs; one may be - for standard input");
  line.add_argument("-o,--output", output_path, "The log to write, or - for standard output");
  return line.run(argc, argv, [&] { return merge(paths, output_path); });
}
