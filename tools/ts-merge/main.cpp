#include "common/log_input.hpp"
#include "common/output.hpp"
#include "rewrite/log_output.hpp"
#include "rewrite/mender.hpp"
#include "rewrite/rank_clocks.hpp"
#include "rewrite/renumbering.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <functional>
#include <set>

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

/// One process's log. Inputs are read one at a time, so only the times of MPI's messages add up.
class process {
public:
  explicit process(const std::string& path) : log_(path, log_input::access::repeated) {}

  /// Adds its types and numbers to those of the inputs before it. `check_room` is called now and
  /// then.
  void survey(type_table& types, numbering& taken, const std::function<void()>& check_room) {
    log_facts facts(log_.declared());
    for (event each; log_.scanner().next(each);) {
      facts.add(each);
      used_.cover(log_.declared(), each);
      timed.times.add(each);
      if (facts.events() % (1U << 20U) == 0) check_room();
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
    if (has_job_clock_) plan_.delay = *start_ - earliest_start;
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
    retiming retimed(timed.clock, moved);
    mender mended(log_.facts(), {}, has_job_clock_ ? static_cast<event_sink&>(retimed) : moved);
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
    return start_ ? timed.times.rank() : std::nullopt;
  }

  /// Once its clock is set. That counts from `origin`, by the wall clock.
  void go_by_job_clock(std::uint64_t origin) {
    const auto offset = static_cast<std::int64_t>(std::floor(timed.clock.offset));
    start_ = origin + static_cast<std::uint64_t>(offset);
    timed.clock.offset -= static_cast<double>(offset);
    for (job_clock::jump& each : timed.clock.jumps) each.to -= static_cast<double>(offset);
    has_job_clock_ = true;
  }

  timed_rank timed;

private:
  log_input log_;
  numbering used_;
  std::optional<std::uint64_t> start_; ///< by the wall clock
  std::uint64_t length_ = 0;
  bool has_set_ = false;
  bool has_job_clock_ = false;
  renumbering::plan plan_;
};

/// Keeps the times of ever fewer messages, so that they fit in about 400 MB.
class message_budget {
public:
  void check(std::deque<process>& inputs) {
    constexpr std::size_t most = 12'000'000;
    while (of_earlier_ + inputs.back().timed.times.size() > most && power_ < 63) {
      ++power_;
      of_earlier_ = 0;
      for (process& each : inputs) {
        each.timed.times.thin(power_);
        if (&each != &inputs.back()) of_earlier_ += each.timed.times.size();
      }
    }
  }

  void begin(process& next) const { next.timed.times.thin(power_); }
  void end(std::deque<process>& inputs) {
    check(inputs);
    inputs.back().timed.times.marks.shrink_to_fit();
    of_earlier_ += inputs.back().timed.times.size();
  }

private:
  std::size_t of_earlier_ = 0;
  unsigned power_ = 0;
};

void tell_corrections(const std::map<std::uint32_t, process*>& by_rank) {
  // Two readings of one wall clock can differ by less.
  constexpr double worth_telling = 20'000;
  const auto error_of = [](const auto& each) {
    const timed_rank& its = each.second->timed;
    return std::abs(its.correction.shift) +
           std::abs(its.clock.drift) * static_cast<double>(each.second->length());
  };
  const auto corrected = std::ranges::count_if(
      by_rank, [&](const auto& each) { return error_of(each) > worth_telling; });
  if (corrected == 0) return;
  const auto& [rank, input] = *std::ranges::max_element(by_rank, {}, error_of);
  const timed_rank& worst = input->timed;
  const auto& [shift, error, messages] = worst.correction;
  tell(fmt::format(
      "by {} message{}, rank {}'s clock was {} {} rank {}'s{}{}; now {}", with_commas(messages),
      messages == 1 ? "" : "s", rank, brief_time(std::abs(shift)),
      shift < 0 ? "ahead of" : "behind", by_rank.begin()->first,
      worst.clock.drift != 0
          ? fmt::format(" and ran {:.3g} ppm {}", 1e6 * std::abs(worst.clock.drift),
                        worst.clock.drift < 0 ? "fast" : "slow")
          : "",
      corrected > 1 ? fmt::format(", and {} more were off by no more", corrected - 1) : "",
      error ? "it is right to within " + brief_time(*error) : "none arrives before it is sent"));
}

void align_ranks(std::deque<process>& inputs) {
  constexpr std::int64_t decades = std::int64_t{1} << 60U;
  std::map<std::uint32_t, process*> by_rank;
  for (process& each : inputs)
    if (each.rank() && !by_rank.emplace(*each.rank(), &each).second) {
      tell(fmt::format("several inputs are rank {}, so they are not aligned as one job",
                       *each.rank()));
      return;
    }
  if (by_rank.size() < 2) return;
  const std::uint64_t origin = *by_rank.begin()->second->start();
  std::vector<timed_rank*> ranks;
  for (const auto& [rank, input] : by_rank) {
    const auto lead = static_cast<std::int64_t>(*input->start() - origin);
    if (lead > decades || lead < -decades || input->length() > decades) return;
    input->timed.clock.offset = static_cast<double>(lead);
    ranks.push_back(&input->timed);
  }
  set_clocks(ranks);
  for (const auto& [rank, input] : by_rank) input->go_by_job_clock(origin);
  tell_corrections(by_rank);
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
  output destination(output_path, paths, output::content::log);
  std::deque<process> inputs;
  type_table types;
  numbering taken;
  message_budget budget;
  for (const std::string& path : paths) {
    budget.begin(inputs.emplace_back(path));
    inputs.back().survey(types, taken, [&] { budget.check(inputs); });
    budget.end(inputs);
  }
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
               "and MPI's messages.",
               {"ts-merge -o all.eventlog server.eventlog client.eventlog",
                "ts-merge -o run.eventlog run.*.eventlog"});
  line.add_arguments("LOG", paths, "The logs; one may be - for standard input");
  line.add_argument("-o,--output", output_path, "The log to write, or - for standard output");
  return line.run(argc, argv, [&] { return merge(paths, output_path); });
}
