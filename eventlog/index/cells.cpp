#include "index/cells.hpp"

#include <cmath>

namespace tscope::eventlog::index {
namespace {

constexpr std::size_t cells_below = 4;

std::size_t page_length(std::size_t engines) {
  return std::clamp<std::size_t>(32768 / std::max<std::size_t>(engines, 1), 4, 1024);
}

class descent {
public:
  descent(const index_file& file, std::span<const cell_level> levels, unsigned engines)
      : file_(&file), levels_(levels), engines_(engines), loaded_(levels.size()) {}

  template <class Visit>
  void go(std::size_t level, std::uint64_t number, time_window window, std::uint64_t longest,
          const Visit& visit) {
    if (number >= levels_[level].cells) return;
    const std::size_t length = page_length(engines_);
    auto& [page_number, page] = loaded_[level];
    if (page.edges.empty() || page_number != number / length) {
      page_number = number / length;
      page = file_->read<cell_page>(levels_[level].pages[page_number]);
    }
    const std::size_t place = number % length;
    const time_window stretch{page.edges[place], page.edges[place + 1]};
    if (stretch.to <= window.from || stretch.from >= window.to) return;
    if (level == 0 || stretch.to - stretch.from <= longest) {
      visit(stretch, std::span<const cell>(page.cells).subspan(place * engines_, engines_));
      return;
    }
    for (std::size_t part = 0; part < cells_below; ++part)
      go(level - 1, cells_below * number + part, window, longest, visit);
  }

private:
  const index_file* file_;
  std::span<const cell_level> levels_;
  unsigned engines_;
  /// By level. Time only goes forward, so each page is read once.
  std::vector<std::pair<std::uint64_t, cell_page>> loaded_;
};

} // namespace

cell::cell(const timeline::activity_times& times) {
  std::array<std::pair<std::uint64_t, std::uint32_t>, 3> top{};
  std::uint64_t total = times[0];
  for (std::uint32_t doing = 1; doing < times.size(); ++doing) {
    if (times[doing] == 0) continue;
    total += times[doing];
    std::pair next{times[doing], doing};
    for (auto& place : top)
      if (next > place) std::swap(next, place);
  }
  const auto share = [](std::uint64_t part, std::uint64_t whole, std::uint32_t scale) {
    return part == 0 ? 0
                     : static_cast<std::uint32_t>(std::lrint(static_cast<double>(part) /
                                                             static_cast<double>(whole) * scale));
  };
  const std::uint64_t rest = top[0].first + top[1].first + top[2].first;
  bits_ = share(times[0], total, whole_of_work) | top[0].second << 10U | top[1].second << 14U |
          top[2].second << 18U | share(top[1].first, rest, whole_of_rest) << 22U |
          share(top[2].first, rest, whole_of_rest) << 27U;
}

cell_writer::cell_writer(unsigned engines, std::uint64_t start, index_file& file)
    : file_(&file), start_(start), engines_(engines, {start}) {
  levels_.push_back({std::vector<timeline::activity_times>(engines), {{start}, {}}});
}

void cell_writer::end_tick(std::uint64_t time) {
  for (std::uint16_t engine = 0; const present& each : engines_)
    on_change(engine++, time, each.doing);
  end_cell(0, time);
}

void cell_writer::end_cell(std::size_t number, std::uint64_t time) {
  if (number + 1 == levels_.size())
    levels_.push_back({std::vector<timeline::activity_times>(engines_.size()), {{start_}, {}}});
  level& own = levels_[number];
  for (std::size_t engine = 0; engine < engines_.size(); ++engine) {
    own.page.cells.emplace_back(own.sums[engine]);
    timeline::activity_times& above = levels_[number + 1].sums[engine];
    std::ranges::transform(above, own.sums[engine], above.begin(), std::plus{});
    own.sums[engine] = {};
  }
  own.page.edges.push_back(time);
  if (own.page.edges.size() > page_length(engines_.size())) write_page(own);
  if (++own.written.cells % cells_below == 0) end_cell(number + 1, time);
}

void cell_writer::write_page(level& of) {
  if (of.page.edges.size() == 1) return;
  of.written.pages.push_back(file_->add(of.page));
  of.page.cells.clear();
  of.page.edges.erase(of.page.edges.begin(), of.page.edges.end() - 1);
}

std::vector<cell_level> cell_writer::finish() {
  const std::uint64_t end = levels_.front().page.edges.back();
  std::vector<cell_level> all;
  for (std::size_t number = 0;; ++number) {
    write_page(levels_[number]);
    all.push_back(levels_[number].written);
    if (all.back().cells <= 1) return all;
    if (all.back().cells % cells_below != 0) end_cell(number + 1, end);
  }
}

void for_each_cell(const index_file& file, std::span<const cell_level> levels, unsigned engines,
                   time_window window, std::uint64_t longest,
                   const std::function<void(time_window, std::span<const cell>)>& visit) {
  descent(file, levels, engines).go(levels.size() - 1, 0, window, longest, visit);
}

} // namespace tscope::eventlog::index
