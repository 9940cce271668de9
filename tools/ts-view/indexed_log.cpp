#include "ts-view/indexed_log.hpp"

#include "analysis/run/run_meter.hpp"
#include "common/log_input.hpp"
#include "index/cache.hpp"
#include "index/index_builder.hpp"
#include "reader/read_ahead.hpp"
#include "viewer/page.hpp"
#include "viewer/run_facts.hpp"

namespace tscope::tools {
namespace {

using namespace eventlog;

std::string this_build() {
  return index::identity_of("/proc/self/exe").value_or("");
}

} // namespace

indexed_log::indexed_log(const std::string& path)
    : path_(path), identity_(index::identity_of(path)), bytes_(open_as_it_is(path)),
      first_scanner_(*bytes_.source) {}

void indexed_log::prepare(progress& so_far) {
  if (bytes_.is_plain_file && take_cached_index()) return;
  if (identity_ && bytes_.is_plain_file && !is_being_written(path_)) {
    const scanner::position start = first_scanner_.where();
    try {
      build_index(so_far, true);
      return;
    } catch (const std::system_error& error) {
      tell(std::string(error.what()) + "; the index will not be kept");
      first_scanner_.seek(start);
    }
  }
  build_index(so_far, false);
}

void indexed_log::adopt(std::unique_ptr<index::log_index> index) {
  index_ = std::move(index);
  facts_.emplace(declared(), index_->has().facts);
  part_ = index_->file().read<viewer_part>(index_->has().of_viewer);
}

bool indexed_log::take_cached_index() try {
  std::unique_ptr<index::log_index> found = index::log_index::find(path_);
  if (found == nullptr || found->has().identity != identity_ ||
      found->file().read<std::string>(found->has().of_viewer) != this_build())
    return false;
  adopt(std::move(found));
  return true;
} catch (const timeline::damaged&) {
  return false;
}

void indexed_log::build_index(progress& so_far, bool is_kept) {
  constexpr double share_of_first_pass = 0.15;
  constexpr std::uint64_t between_reports = 1U << 16U;
  constexpr std::size_t most_legs = 200'000;
  const auto fresh = std::make_unique<index::new_index>(is_kept);
  index::index_file& file = fresh->file();
  index::contents has;
  has.identity = identity_.value_or("");

  log_facts facts(declared());
  run_meter meter;
  viewer::annotations notes;
  viewer::sample_tally samples(declared());
  index::segment_lister segments;
  const auto size = static_cast<double>(bytes_.source->size());
  std::optional<time_order> events(
      std::in_place, first_scanner_, index::segment_lister::limits,
      [&](const event& each) {
        facts.add(each);
        meter.preview(each);
        notes.preview(each);
        samples.preview(each);
        segments.add(each);
      },
      [&](const time_order::extent& ended) {
        segments.end_segment(ended);
        so_far.reach(
            size != 0 ? share_of_first_pass * static_cast<double>(ended.start.offset) / size : 0);
      });
  if (first_scanner_.fault_count() != 0) facts.set_damaged();
  has.segments = file.add(segments.take());

  meter.trace_path(most_legs);
  meter.tell(notes.examples());
  meter.start(facts, {});
  notes.start(meter.window());
  samples.start({meter.window().from},
                {.has_times = false, .has_contexts = facts.has<"process_tree">()});
  index::index_builder builder(facts, meter.window(), file, notes);
  std::uint64_t measured = 0;
  read_ahead(
      *events,
      [&](const event& each) {
        if (++measured % between_reports == 0)
          so_far.reach(std::lerp(share_of_first_pass, 1.0, ratio(measured, facts.events())));
        samples.add(each);
        return meter.add(each);
      },
      [&](const event& each) {
        builder.add(each);
        notes.add(each);
      });
  events.reset();
  builder.finish(has);

  run_summary run(meter.finish(), {});
  const std::string about = viewer::as_json([&](json_writer& json) {
    json.object([&] {
      viewer::write_run_facts(json, {&facts, &run, builder.bars().depths(), first_scanner_.faults(),
                                     &notes, &samples, &meter.sites()});
    });
  });
  has.of_viewer = file.add(viewer_part{this_build(),
                                       about,
                                       notes.sites(),
                                       notes.functions(),
                                       std::move(run.path),
                                       {notes.files().begin(), notes.files().end()},
                                       notes.run_began()});
  has.facts = facts.save();
  for (const fault& each : first_scanner_.faults()) has.faults.push_back(each.message);
  file.end_with(file.add(has));
  if (is_kept) fresh->keep_for(path_);
  adopt(std::make_unique<index::log_index>(fresh->take_file()));
}

} // namespace tscope::tools
