#include "common/log_input.hpp"
#include "common/options.hpp"
#include "common/output.hpp"
#include "rewrite/log_output.hpp"
#include "rewrite/mender.hpp"
#include "rewrite/overview.hpp"
#include "rewrite/renumbering.hpp"
#include "text/typed_values.hpp"

#include <fmt/format.h>

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

struct request {
  std::string path;
  std::string output_path;
  selection wanted;
  window_request window;
  std::optional<std::uint64_t> fit;
  bool starts_at_zero = false;
};

class cut {
public:
  explicit cut(const request& asked)
      : asked_(asked), log_(asked.path, log_input::access::repeated) {
    // Before the long first pass.
    const output is_possible(asked.output_path, {&asked.path, 1}, output::content::log);
  }

  exit_status run() {
    if (!asked_.fit) events_ = log_.sort_by_index(asked_.window);
    if (events_ == nullptr) events_ = &log_.sort([this](const event& each) { census_.add(each); });
    settle_selection();
    if (asked_.fit)
      fit(*asked_.fit);
    else
      write(nullptr);
    if (contradiction_) log_.report_contradiction(contradiction_->offset, contradiction_->text);
    return log_.report_faults();
  }

private:
  /// Makes the stage between the mender and the file.
  using thinning = std::function<std::unique_ptr<event_sink>(event_sink&)>;

  void settle_selection() {
    const time_window window = asked_.wanted.window = log_.place(asked_.window);
    const log_facts& facts = log_.facts();
    if (window.from > facts.end_time())
      throw std::runtime_error(fmt::format("{} ends at {}, before the window starts", log_.name(),
                                           describe_time(facts.end_time())));
    for (const auto& [first, last] : asked_.wanted.engines.ranges)
      if (first >= facts.engines())
        throw std::runtime_error(fmt::format("{} has no engine {}; it has {}, counting from 0",
                                             log_.name(), first, facts.engines()));
  }

  /// Gives the output's size, having written it to `destination` unless that is null.
  std::uint64_t rewrite(const thinning& thin, output* destination) {
    const type_table types = type_table::for_mending(log_.facts().its_dialect());
    std::uint64_t size = 0;
    log_output file(types, [&](std::string_view bytes) {
      size += bytes.size();
      if (destination != nullptr) destination->write(bytes);
    });
    file.keep_close_events_in_order(!log_.facts().its_dialect().separates_causes());
    // By whole microseconds, so that ThreadScope rounds as before.
    new_origin shifted(asked_.wanted.window.from / 1000 * 1000, file);
    event_sink& unthinned = asked_.starts_at_zero ? static_cast<event_sink&>(shifted) : file;
    const std::unique_ptr<event_sink> thinner = thin ? thin(unthinned) : nullptr;
    event_sink& first_stage = thinner ? *thinner : unthinned;

    mender mended(log_.facts(), asked_.wanted, first_stage);
    events_->rewind();
    for (const event* each = events_->next(); each != nullptr && mended.add(*each);)
      each = events_->next();
    mended.end();
    first_stage.finish();
    contradiction_ = mended.contradiction();
    return size;
  }

  /// False, with nothing written, if the result is larger than `limit`.
  bool write(const thinning& thin, std::uint64_t limit = ~std::uint64_t{0}) {
    output destination(asked_.output_path, {}, output::content::log);
    if (asked_.fit && !destination.can_be_discarded() && (size_ = rewrite(thin, nullptr)) > limit)
      return false;
    if ((size_ = rewrite(thin, &destination)) > limit) return false;
    destination.commit();
    return true;
  }

  /// Tries ever coarser logs, but not those that the census shows to be far too large.
  void fit(std::uint64_t size) {
    // Also within the size if its unit was meant in powers of 1000.
    const std::uint64_t limit = size / 100 * 93;
    const time_window window{asked_.wanted.window.from,
                             std::min(asked_.wanted.window.to, log_.facts().end_time())};
    const double share = static_cast<double>(window.to - window.from + 1) /
                         static_cast<double>(log_.facts().end_time() + 1);
    const auto may_fit = [&](auto is_kept) {
      return 0.8 * share * static_cast<double>(census_.bytes_of(is_kept)) <=
             static_cast<double>(limit);
    };

    if (may_fit([](std::uint16_t) { return true; }) && write(nullptr, limit)) return;
    if (may_fit([](std::uint16_t kind) { return !traits_of(kind).is(role::spark_detail); }) &&
        write(
            [&](event_sink& next) {
              return std::make_unique<without_spark_detail>(window.from, next);
            },
            limit))
      return;

    joined_runs::plan plan{
        .window = window, .budget = limit, .engines = log_.facts().sound_engines()};
    const std::uint64_t coarsest = joined_runs::coarsest_resolution(window);
    for (plan.resolution = joined_runs::resolution_for(plan);;
         plan.resolution = std::min(4 * plan.resolution, coarsest)) {
      if (write(
              [&](event_sink& next) {
                return std::make_unique<joined_runs>(plan, census_, log_.facts().its_dialect(),
                                                     next);
              },
              limit))
        return;
      if (plan.resolution == coarsest)
        throw std::runtime_error(
            fmt::format("a true overview of {} needs about --fit {}K; or choose fewer engines",
                        log_.name(), size_ / 700 + 1));
    }
  }

  request asked_;
  log_input log_;
  census census_;
  time_order* events_ = nullptr;
  std::optional<violation> contradiction_;
  std::uint64_t size_ = 0; ///< of the last attempt
};

} // namespace

int main(int argc, char** argv) {
  request asked;
  command line(
      "ts-cut",
      "Writes a part or an overview of an eventlog as a valid log. With no option, repairs it.",
      {"ts-cut --from 1.5s --to 1.6s -o part.eventlog program.eventlog",
       "ts-cut --from-marker sort --to-marker check -o sort.eventlog program.eventlog",
       "ts-cut --fit 20M -o overview.eventlog huge.eventlog",
       "ts-cut -o repaired.eventlog damaged.eventlog"});
  line.add_argument("LOG", asked.path, "The log, or - for standard input");
  line.add_argument("-o,--output", asked.output_path, "The log to write, or - for standard output");
  add_window_options(line, asked.window);
  add_numbers_option(line, "--engine", "Keep only these engines, such as 0,2-5",
                     asked.wanted.engines);
  line.add_option("--fit", "SIZE", "Make an overview of at most this size, such as 20M",
                  [&](const std::string& text) {
                    asked.fit = parse_size(text);
                    if (asked.fit.value_or(0) == 0)
                      throw std::invalid_argument("expected a size such as 20M");
                  });
  line.add_flag("--start-at-zero", asked.starts_at_zero, "Count times from the window's start");
  return line.run(argc, argv, [&] {
    asked.window.check();
    return cut(asked).run();
  });
}
