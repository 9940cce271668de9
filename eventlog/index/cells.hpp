// Each engine's activities at several resolutions.
//
// A tick is a stretch of time with a fixed amount of the log in it. At level 0 an engine has one
// cell for each tick, and a cell of each further level stands for four of the one below.
#pragma once

#include "index/index_file.hpp"
#include "model/time_window.hpp"
#include "timeline/slices/slice.hpp"

#include <functional>

namespace tscope::eventlog::index {

/// The share of work, to a thousandth, and the three greatest of the other activities.
class cell {
public:
  cell() = default;
  explicit cell(const timeline::activity_times& times);

  /// Calls `visit(activity, share)` for each that it has.
  template <class Visit> void for_each(Visit visit) const {
    const float working = static_cast<float>(bits_ & whole_of_work) / whole_of_work;
    if (working != 0) visit(timeline::activity::working, working);
    if (working == 1) return;
    const std::uint32_t second = bits_ >> 22U & whole_of_rest;
    const std::uint32_t third = bits_ >> 27U;
    const std::array parts{whole_of_rest - second - third, second, third};
    for (unsigned rank = 0; rank < parts.size(); ++rank)
      if (parts[rank] != 0)
        visit(static_cast<timeline::activity>(bits_ >> (10 + 4 * rank) & 0xfU),
              (1 - working) * static_cast<float>(parts[rank]) / whole_of_rest);
  }

private:
  static constexpr std::uint32_t whole_of_work = 1023;
  static constexpr std::uint32_t whole_of_rest = 31;

  std::uint32_t bits_ = 0;
};

struct cell_level {
  std::uint64_t cells = 0;
  std::vector<frame_place> pages;

  template <class Archive> void serialize(Archive& archive) { archive(cells, pages); }
};

struct cell_page {
  /// One more than it has cells for each engine.
  std::vector<std::uint64_t> edges;
  /// All the engines' for the first stretch, then for the next.
  std::vector<cell> cells;

  template <class Archive> void serialize(Archive& archive) { archive(edges, cells); }
};

class cell_writer {
public:
  /// The file must outlive it.
  cell_writer(unsigned engines, std::uint64_t start, index_file& file);

  void on_change(std::uint16_t engine, std::uint64_t time, timeline::activity next) {
    present& its = engines_[engine];
    time = std::max(time, its.since);
    levels_.front().sums[engine][static_cast<std::size_t>(its.doing)] += time - its.since;
    its = {time, next};
  }

  void end_tick(std::uint64_t time);
  /// After the last tick.
  std::vector<cell_level> finish();

private:
  struct present {
    std::uint64_t since = 0;
    timeline::activity doing = timeline::activity::absent;
  };

  struct level {
    std::vector<timeline::activity_times> sums;
    cell_page page;
    cell_level written{};
  };

  void end_cell(std::size_t number, std::uint64_t time);
  void write_page(level& of);

  index_file* file_;
  std::uint64_t start_;
  std::vector<present> engines_;
  std::vector<level> levels_;
};

/// Calls `visit(stretch, cells of all engines)` for cells that together cover `window`. Each is the
/// coarsest that is no longer than `longest`, or else of level 0.
void for_each_cell(const index_file& file, std::span<const cell_level> levels, unsigned engines,
                   time_window window, std::uint64_t longest,
                   const std::function<void(time_window, std::span<const cell>)>& visit);

} // namespace tscope::eventlog::index
