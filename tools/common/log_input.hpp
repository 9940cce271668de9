#pragma once

#include "common/command.hpp"
#include "common/live_log.hpp"
#include "common/window_request.hpp"
#include "model/log_facts.hpp"
#include "reader/time_order.hpp"

#include <optional>

namespace tscope::tools {

/// A log named on the command line. Errors name it, and long reads show their progress on a
/// terminal.
class log_input {
public:
  enum class access : std::uint8_t { once_through, repeated };

  log_input(const std::string& path, access needed);

  /// The first pass: gathers the facts, and shows `preview` every event in file order.
  template <class Preview> eventlog::time_order& sort(Preview preview) {
    eventlog::log_facts& facts = facts_.emplace(declared());
    eventlog::time_order& sorted = sorted_.emplace(scanner(), eventlog::time_order::limits{},
                                                   [&](const eventlog::event& each) {
                                                     facts.add(each);
                                                     preview(each);
                                                   });
    if (scanner().fault_count() != 0) facts.set_damaged();
    return sorted;
  }

  eventlog::time_order& sort() {
    return sort([](const eventlog::event&) {});
  }

  /// In place of `sort`, for a window that starts late: what a reader needs for just that. Null
  /// unless ts-view has left an index of the log, and the log is whole.
  eventlog::time_order* sort_by_index(const window_request& asked);

  /// After either sort. Its times count from the log's start. Throws if the log has no such part.
  eventlog::time_window place(const window_request& asked);

  /// Frees the memory for reading, and closes a file, until `scanner` is next called. The spooled
  /// copy of a stream stays.
  void put_aside();

  /// For a file that can seek. False if it is empty, or ends within a header that is sound so far.
  bool has_whole_header();

  eventlog::scanner& scanner();
  const eventlog::header& declared() { return scanner().declared(); }
  /// After `sort`.
  [[nodiscard]] const eventlog::log_facts& facts() const { return facts_.value(); }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool can_seek() const { return source_->can_seek(); }

  /// Has `hook` called before each read, which may wait.
  void before_each_read(std::function<void()> hook) { before_read_ = std::move(hook); }

  /// For when the output goes to the terminal too.
  void hide_progress();

  /// Tells of each place where the log is cut or damaged, and gives the status for that.
  exit_status report_faults();

  /// Tells why what was written from a log that looked whole says that it has gaps.
  void report_contradiction(std::uint64_t offset, std::string_view what) const;

private:
  class watched_source;

  void open();
  std::uint64_t time_of_marker(const std::string& text, std::uint64_t earliest);
  void note_read(std::uint64_t offset);

  std::string name_;
  std::string path_;
  access needed_;
  std::function<void()> before_read_;
  std::unique_ptr<eventlog::byte_source> source_;
  std::optional<eventlog::scanner> scanner_;
  std::optional<eventlog::time_order> sorted_;
  std::optional<eventlog::log_facts> facts_;
  bool is_live_ = false;
  bool shows_progress_;
  std::uint64_t next_progress_ms_;
};

} // namespace tscope::tools
