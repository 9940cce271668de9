#pragma once

#include "viewer/annotations.hpp"
#include "viewer/columns.hpp"

namespace tscope::tools {

/// The timeline of a page that can ask for no more: every bar while those are few enough, and
/// otherwise equal slices and the longest bars.
class embedded_timeline final : public eventlog::timeline::slice_sink {
public:
  /// `notes` must outlive it.
  embedded_timeline(eventlog::time_window window, unsigned engines, viewer::annotations& notes);

  void on_slice(const eventlog::timeline::slice& ended) override;
  void on_reading(const eventlog::timeline::reading& taken) override { notes_->on_reading(taken); }
  void add(const eventlog::event& each) {
    if (eventlog::traits_of(each.kind).is(eventlog::role::message)) [[unlikely]]
      add_message(each);
  }

  /// The members of an object. Times are from the start of the window.
  void write(eventlog::json_writer& json) const;

private:
  struct message {
    std::uint64_t time;
    std::uint16_t engine;
    std::string text;
  };

  void add_message(const eventlog::event& each);

  eventlog::time_window window_;
  viewer::annotations* notes_;
  std::uint64_t slice_width_;
  viewer::columns slices_;
  std::vector<eventlog::timeline::slice> bars_;
  /// Shorter bars are left out.
  std::uint64_t shortest_ = 0;
  std::vector<message> messages_;
  std::uint64_t messages_seen_ = 0;
};

} // namespace tscope::tools
