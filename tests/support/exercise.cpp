#include "tests/support/exercise.hpp"

#include "analysis/run/run_meter.hpp"
#include "analysis/summary/summary_json.hpp"
#include "analysis/summary/summary_text.hpp"
#include "check/validator.hpp"
#include "dump/chrome_trace.hpp"
#include "dump/ghc_text.hpp"
#include "dump/json_lines.hpp"
#include "dump/plain_text.hpp"
#include "index/index_builder.hpp"
#include "index/log_index.hpp"
#include "reader/decompression.hpp"
#include "reader/time_order.hpp"
#include "rewrite/log_output.hpp"
#include "rewrite/mender.hpp"
#include "rewrite/overview.hpp"
#include "rewrite/renumbering.hpp"
#include "text/utf8.hpp"

#include <numeric>

#include <sys/mman.h>

namespace tscope::testing {
namespace {

using namespace eventlog;

void promise(bool is_kept, const std::string& what) {
  if (!is_kept) throw std::logic_error(what);
}

/// So that small logs take the paths of huge ones.
constexpr time_order::limits tiny{.segment_events = 16, .memory = 4096};

struct opened_log {
  explicit opened_log(std::string_view bytes) : source(bytes) {
    if (log.fault_count() != 0) facts.set_damaged();
  }

  memory_source source;
  scanner log{source};
  log_facts facts{log.declared()};
  census sizes;
  run_meter meter;
  time_order events{log, tiny, [this](const event& each) {
                      facts.add(each);
                      sizes.add(each);
                      meter.preview(each);
                    }};
};

std::string unpacked(std::string_view bytes) {
  const auto source = decompressed(std::make_unique<memory_source>(bytes));
  std::string plain(bytes.size() + 20'000, '\0');
  std::size_t size = 0;
  for (std::size_t got = 1; got != 0 && size < plain.size(); size += got)
    got = source->read(size, std::span(plain).subspan(size));
  plain.resize(size);
  return plain;
}

/// Gives the first violation, if any.
std::string print_every_way(opened_log& input) {
  std::string lines;
  text_buffer line_out([&](std::string_view text) { lines += text; });
  text_buffer other_out([](std::string_view) {});
  const header& declared = input.log.declared();
  tracker state{dialect(declared)};
  const event_filter filter({}, declared, state);
  plain_text plain(declared, state, line_out);
  json_lines json(declared, state, line_out);
  ghc_text ghc(declared, other_out);
  chrome_trace chrome(input.facts, state, filter, other_out);
  std::string first_violation;
  validator rules(declared, input.facts, [&](const violation& found) {
    // A log may really have more engines than ThreadScope shows.
    if (first_violation.empty() && found.rule != "engine-count")
      first_violation = fmt::format("{} [{}]", found.text, found.rule);
  });

  std::pair<std::uint64_t, std::uint64_t> last;
  std::uint64_t count = 0;
  for (; const event* each = input.events.next(); ++count) {
    promise(std::exchange(last, {each->time, each->offset}) < std::pair(each->time, each->offset),
            "events come in time order, and ties in file order");
    plain.write(*each);
    json.write(*each);
    ghc.write(*each);
    chrome.write(*each);
    rules.check(*each);
  }
  chrome.write_end();
  rules.check_end();
  line_out.flush();
  promise(count == input.facts.events(), "time order has every event");
  promise(is_utf8(lines) && static_cast<std::uint64_t>(std::ranges::count_if(
                                lines, [](unsigned char each) { return each < ' '; })) == 2 * count,
          "an event is one line of UTF-8");
  return first_violation;
}

void measure(opened_log& input) {
  input.meter.start(input.facts, {});
  input.events.rewind();
  while (const event* each = input.events.next()) input.meter.add(*each);
  const run_summary run(input.meter.finish());
  promise(std::reduce(run.budget.times.begin(), run.budget.times.end()) ==
              run.engines() * run.elapsed(),
          "the time budget has no remainder");
  promise(run.span.value_or(0) <= run.work.value_or(0) || run.elapsed() > longest_run_ns >> 16U,
          "span is at most work");
  text_buffer out([](std::string_view) {});
  json_writer json(out);
  json.object([&] { write_summary(json, run); });
  out << overview_of(run, "", false) << overview_of(run, "", true) << table_of_sites(run)
      << table_of_futures(run) << table_of_scopes(run) << table_of_engines(run);
}

struct no_bars final : timeline::slice_sink {
  void on_slice(const timeline::slice& ended) override {
    promise(ended.from < ended.to, "no bar is empty");
  }
};

void build_index(opened_log& input) {
  auto file = std::make_unique<index::index_file>(memfd_create("index", MFD_CLOEXEC));
  no_bars sink;
  index::index_builder builder(input.facts, input.meter.window(), *file, sink);
  input.events.rewind();
  while (const event* each = input.events.next()) builder.add(*each);
  index::contents written;
  written.segments = file->add(std::vector<time_order::known_segment>());
  builder.finish(written);
  file->end_with(file->add(written));
  try {
    const index::log_index reopened(std::move(file));
    for (const index::cell_level& level : reopened.has().cells)
      for (const index::frame_place& place : level.pages) {
        const auto page = reopened.file().read<index::cell_page>(place);
        promise(page.cells.size() == (page.edges.size() - 1) * input.facts.engines(),
                "a page has a cell for each engine and stretch");
      }
  } catch (const timeline::damaged&) {
    promise(false, "an index opens again");
  }
}

/// As from one of an index's snapshots, which only large logs get.
void resume_halfway(opened_log& input) {
  no_bars sink;
  const time_window window = input.meter.window();
  index::live_state alive(input.facts);
  timeline::slicer whole(input.facts, window.from, sink);
  std::optional<timeline::slicer> resumed;
  input.events.rewind();
  std::uint64_t last_time = window.from;
  for (std::uint64_t count = 0; const event* each = input.events.next(); ++count) {
    if (!resumed && count >= input.facts.events() / 2 && each->time > last_time)
      resumed.emplace(input.facts, each->time - 1, sink)
          .restore(index::events_in(alive.as_events(), each->time - 1), whole.save());
    last_time = std::max(each->time, last_time);
    alive.add(*each);
    whole.add(*each);
    if (resumed) resumed->add(*each);
  }
  whole.finish(window.to);
  if (resumed) resumed->finish(window.to);
}

std::string rewritten(opened_log& input, rewriting way) {
  const dialect& spoken = input.facts.its_dialect();
  type_table types = way == rewriting::merge ? type_table() : type_table::for_mending(spoken);
  renumbering::plan moves{.offsets = {.engines = 2, .contexts = 3, .names = 5}, .new_ids = {}};
  if (way == rewriting::merge) {
    moves.new_ids = types.unite(input.log.declared());
    types.add_types_of_merging();
    if (input.facts.engines() + moves.offsets.engines >= no_engine)
      throw std::runtime_error("too many engines");
  }

  std::string bytes;
  log_output file(types, [&](std::string_view more) { bytes += more; });
  file.keep_close_events_in_order(!spoken.separates_causes());
  const std::uint64_t end = input.facts.end_time();
  std::unique_ptr<event_sink> middle = std::make_unique<stage>(file);
  if (way == rewriting::merge)
    middle = std::make_unique<renumbering>(input.log.declared(), moves, file);
  if (way == rewriting::overview)
    middle = std::make_unique<joined_runs>(
        joined_runs::plan{{0, end}, 2000, end / 10 + 1, input.facts.engines()}, input.sizes,
        input.facts.its_dialect(), file);
  mender mended(input.facts,
                way == rewriting::window ? selection{{end / 3, end / 3 * 2 + 1}, {{{0, 1}}}}
                                         : selection{},
                *middle);
  if (way == rewriting::merge) mended.use_todays_stops();
  input.events.rewind();
  for (const event* each = input.events.next(); each != nullptr && mended.add(*each);)
    each = input.events.next();
  mended.end();
  middle->finish();
  return bytes;
}

} // namespace

std::string exercise(std::string_view bytes, rewriting way) try {
  const std::string plain = unpacked(bytes);
  const auto input = std::make_unique<opened_log>(plain);
  print_every_way(*input);
  measure(*input);
  build_index(*input);
  resume_halfway(*input);
  const std::string output = rewritten(*input, way);
  try {
    const auto reread = std::make_unique<opened_log>(output);
    if (reread->log.fault_count() != 0)
      return "a rewritten log is whole: " + reread->log.faults().front().message;
    if (const std::string found = print_every_way(*reread); !found.empty())
      return "a rewritten log is valid: " + found;
  } catch (const read_error& error) {
    return std::string("a rewritten log opens: ") + error.what();
  }
  return {};
} catch (const std::runtime_error&) {
  return {};
} catch (const std::logic_error& broken) {
  return broken.what();
}

std::string first_violation_in(std::string_view bytes) {
  opened_log input(bytes);
  return print_every_way(input);
}

std::string exercise(std::string_view bytes) {
  return exercise(bytes, all_rewritings[bytes.size() % all_rewritings.size()]);
}

} // namespace tscope::testing
