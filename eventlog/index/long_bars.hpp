// The bars that are long enough to show in a view whose events are too many to read.
#pragma once

#include "index/index_file.hpp"
#include "model/time_window.hpp"
#include "timeline/slices/slice.hpp"

#include <bit>

namespace tscope::eventlog::index {

struct bar_page {
  time_window covers{time_window::no_end, 0};
  std::uint64_t longest = 0;
  frame_place place{};
};

/// A page has bars of like length, so a wide view need read only a few.
class long_bar_writer {
public:
  /// The file must outlive it.
  explicit long_bar_writer(index_file& file) : file_(&file) {}

  void add(const timeline::slice& ended) {
    constexpr std::size_t page_length = 1024;
    std::vector<timeline::slice>& alike =
        open_[static_cast<std::size_t>(std::bit_width(ended.to - ended.from)) / 2];
    alike.push_back(ended);
    ++count_;
    if (alike.size() == page_length) write(alike);
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }

  std::vector<bar_page> finish() {
    for (std::vector<timeline::slice>& alike : open_)
      if (!alike.empty()) write(alike);
    return std::move(pages_);
  }

private:
  void write(std::vector<timeline::slice>& bars) {
    bar_page& page = pages_.emplace_back(bar_page{.place = file_->add(bars)});
    for (const timeline::slice& each : bars) {
      page.covers = {std::min(each.from, page.covers.from), std::max(each.to, page.covers.to)};
      page.longest = std::max(each.to - each.from, page.longest);
    }
    bars.clear();
  }

  index_file* file_;
  std::array<std::vector<timeline::slice>, 33> open_;
  std::vector<bar_page> pages_;
  std::uint64_t count_ = 0;
};

template <class Visit>
void for_each_long_bar(const index_file& file, std::span<const bar_page> pages, time_window window,
                       std::uint64_t shortest, Visit visit) {
  for (const bar_page& page : pages) {
    if (page.longest < shortest || page.covers.to <= window.from || page.covers.from >= window.to)
      continue;
    for (const timeline::slice& each : file.read<std::vector<timeline::slice>>(page.place))
      if (each.to - each.from >= shortest && each.to > window.from && each.from < window.to)
        visit(each);
  }
}

} // namespace tscope::eventlog::index
