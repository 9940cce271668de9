#include "analysis/run/run_meter.hpp"
#include "rewrite/mender.hpp"
#include "ts-view/queries.hpp"
#include "viewer/page.hpp"
#include "viewer/run_facts.hpp"

namespace tscope::tools {
namespace {

using namespace eventlog;

/// Gives the mender's events to a function, with times that never go back.
template <class Take> class excerpt_sink final : public event_sink {
public:
  explicit excerpt_sink(Take& take) : take_(&take) {}

  void put(const event& each) override {
    event placed = each;
    placed.time = latest_ = std::max(each.time, latest_);
    (*take_)(placed);
  }
  void order_after(std::uint16_t /*engine*/) override {}
  void finish() override {}

private:
  Take* take_;
  std::uint64_t latest_ = 0;
};

constexpr std::uint64_t quick_to_read = 3'000'000;

/// A small log is read whole, as by ts-stat --from. Of a large one, only what ts-cut would keep.
template <class Take>
void read_for(const indexed_log& log, time_window window, progress& so_far, Take take) {
  constexpr std::uint64_t between_reports = 1U << 14U;
  const index::log_index& known = log.index();
  std::uint64_t count = 0;
  const auto look_up = [&] {
    if (++count % between_reports == 0) so_far.reach(0);
  };
  if (log.facts().events() <= quick_to_read) {
    log.read(known.whole_part(0, time_window::no_end), [&](const event& each) {
      look_up();
      take(each);
      return true;
    });
    return;
  }
  excerpt_sink sink(take);
  mender excerpt(log.facts(), {window, {}}, sink);
  log.read(known.whole_part(known.snapshot_for(window.from), window.to), [&](const event& each) {
    look_up();
    return excerpt.add(each);
  });
  excerpt.end();
}

} // namespace

std::string measures_of(const indexed_log& log, time_window window, progress& so_far) {
  log_facts facts = log.facts();
  run_meter meter;
  viewer::sample_tally samples(log.declared());
  read_for(log, window, so_far, [&](const event& each) {
    if (each.kind == id_of("excerpt")) facts.add(each);
    meter.preview(each);
    samples.preview(each);
  });
  viewer::example_finder examples;
  meter.tell(examples);
  meter.start(facts, window);
  samples.start(window, {.has_times = false, .has_contexts = facts.has<"process_tree">()});
  timeline::slicer bars(facts, window.from, examples);
  read_for(log, window, so_far, [&](const event& each) {
    meter.add(each);
    if (each.time >= window.to) return;
    samples.add(each);
    examples.add(each);
    bars.add(each);
  });
  bars.finish(std::min(window.to, log.window().to));
  const run_summary run(meter.finish(), {});
  return viewer::as_json([&](json_writer& json) {
    json.object([&] {
      viewer::write_measures(json, run, samples,
                             examples.finish(run, meter.sites(), samples.examples()),
                             log.window().from);
      if (log.facts().events() > quick_to_read)
        json("note", "This log is large, so the selection is measured from its own events alone. "
                     "To measure it with all that came before:");
    });
  });
}

} // namespace tscope::tools
