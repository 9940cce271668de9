// A log and its index. Any thread may use it.
#pragma once

#include "analysis/path/trails.hpp"
#include "index/log_index.hpp"
#include "ts-view/log_bytes.hpp"
#include "ts-view/progress.hpp"
#include "viewer/annotations.hpp"

namespace tscope::tools {

/// What the viewer keeps in an index.
struct viewer_part {
  /// Of ts-view itself, since another build might measure the run otherwise.
  std::string made_by;
  /// An object with the members from `write_run_facts`.
  std::string facts;
  std::vector<viewer::named_id> sites;
  std::vector<viewer::named_id> functions;
  std::vector<eventlog::leg> path;
  /// The source files that the log names, in order.
  std::vector<std::string> files;
  std::uint64_t run_began = 0;

  template <class Archive> void serialize(Archive& archive) {
    archive(made_by, facts, sites, functions, path, files, run_began);
  }
};

class indexed_log {
public:
  /// Reads the header. Throws `read_error`.
  explicit indexed_log(const std::string& path);

  /// Takes the index from the cache, or builds it.
  void prepare(progress& so_far);

  [[nodiscard]] const eventlog::index::log_index& index() const { return *index_; }
  [[nodiscard]] const viewer_part& of_viewer() const { return part_; }
  [[nodiscard]] const eventlog::header& declared() const { return first_scanner_.declared(); }
  [[nodiscard]] const eventlog::log_facts& facts() const { return *facts_; }
  [[nodiscard]] eventlog::time_window window() const { return index_->has().window; }
  /// As it was when it was opened.
  [[nodiscard]] const std::optional<std::string>& identity() const { return identity_; }

  /// Calls `visit(event)` in time order, until that gives false.
  template <class Visit> void read(eventlog::time_order::part wanted, Visit visit) const {
    eventlog::scanner own(*bytes_.source);
    eventlog::time_order events(own, std::move(wanted));
    while (const eventlog::event* each = events.next()) {
      if (each->engine >= facts_->engines() && each->engine != eventlog::no_engine)
        throw eventlog::read_error("the log changed while it was being read");
      if (!visit(*each)) return;
    }
  }

  /// Gives the bars from a snapshot on to `sink`, and the events to `watch`. They all end at `to`.
  template <class Watch>
  void replay(std::size_t snapshot, std::uint64_t to, eventlog::timeline::slice_sink& sink,
              Watch watch) const {
    eventlog::timeline::slicer bars(facts(), window().from, sink);
    index_->restore(bars, snapshot);
    read(index_->events_in({index_->interval(snapshot).from, to}),
         [&](const eventlog::event& each) {
           bars.add(each);
           watch(each);
           return true;
         });
    bars.finish(std::min(to, window().to));
  }

private:
  bool take_cached_index();
  void build_index(progress& so_far, bool is_kept);
  void adopt(std::unique_ptr<eventlog::index::log_index> index);

  std::string path_;
  std::optional<std::string> identity_;
  log_bytes bytes_;
  eventlog::scanner first_scanner_;
  std::unique_ptr<eventlog::index::log_index> index_;
  std::optional<eventlog::log_facts> facts_;
  viewer_part part_;
};

} // namespace tscope::tools
