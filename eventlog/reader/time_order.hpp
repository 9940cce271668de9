// Events in exact time order, with ties in file order, in bounded memory.
//
// A first pass cuts the log into segments and notes the earliest time in each. The second merges
// them, loading and sorting a segment only when its next event is due. In a usual log few overlap.
// When many do, each keeps only its earliest events, and is read again for the rest.
#pragma once

#include "format/kinds.hpp"
#include "reader/scanner.hpp"

#include <cstring>
#include <memory>
#include <optional>

namespace tscope::eventlog {

/// Both sides must have `byte_window::slack` bytes to spare, as events from the reader do.
[[gnu::always_inline]] inline void copy_payload(const event& source, char* destination) {
  if (source.size <= byte_window::slack) [[likely]]
    std::memcpy(destination, source.data, byte_window::slack);
  else
    std::memcpy(destination, source.data, source.size);
}

/// Whether events at any later time may rely on it.
inline bool is_definition(const event& each) {
  return traits_of(each.kind).is(role::definition) || traits_of(each.kind).is(role::process);
}

class time_order {
public:
  struct limits {
    std::size_t segment_events = 8192;
    /// Up to 12 times as much is taken where thousands of segments overlap.
    std::size_t memory = std::size_t{24} << 20U;
  };

  struct extent {
    scanner::position start;
    std::uint32_t events = 0;
    std::uint32_t payload_size = 0;
  };

  /// What an index keeps of a segment, in place of the first pass.
  struct known_segment {
    extent bytes{};
    std::uint64_t earliest = ~std::uint64_t{0};
    std::uint64_t latest = 0;
    bool has_definitions = false;
  };

  /// The events of a stretch of time.
  struct part {
    std::span<const known_segment> segments;
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    /// Whether the earlier definitions come too.
    bool has_definitions = false;
    /// Events that stand for the rest of what came before, and their payloads.
    std::vector<event> before{};
    std::vector<char> payloads{};

    void add_before(std::vector<event> events);
  };

  /// Makes the first pass, from where `source` stands, and shows `preview` every event in file
  /// order, and `end_segment` the extent of each segment.
  template <class Preview, class EndSegment>
  time_order(scanner& source, const limits& bounds, Preview preview, EndSegment end_segment)
      : source_(&source), bounds_(bounds) {
    event each;
    for (bool has_more = true; has_more;) {
      extent piece{.start = source.where()};
      std::uint64_t earliest = ~std::uint64_t{0};
      while (piece.events < bounds.segment_events && piece.payload_size < max_segment_payload &&
             (has_more = source.next(each))) {
        ++piece.events;
        piece.payload_size += each.size;
        earliest = std::min(earliest, each.time);
        preview(each);
        // The next block may be of another time, and a segment with both would stay loaded between.
        if (source.is_at_end_of_block() && 16 * std::size_t{piece.events} >= bounds.segment_events)
            [[unlikely]]
          break;
      }
      if (piece.events == 0) break;
      index_.push_back({earliest, segments_.size()});
      segments_.push_back({piece, piece.events});
      end_segment(piece);
    }
    rewind();
  }

  template <class Preview>
  time_order(scanner& source, const limits& bounds, Preview preview)
      : time_order(source, bounds, preview, [](const extent&) {}) {}

  time_order(scanner& source, part wanted);

  /// Null at the end. The event lasts until the next call.
  [[gnu::always_inline]] const event* next() {
    if (cursor_ != cursor_end_ && cursor_->time < rival_time_) [[likely]]
      return cursor_++;
    return next_segment();
  }

  /// Starts again from the earliest event.
  void rewind();

private:
  static constexpr std::uint32_t max_segment_payload = 128U << 10U;

  /// Some of a segment's events, sorted.
  struct loaded_events {
    std::vector<event> events;
    std::vector<char> payloads;
    std::size_t next = 0;

    [[nodiscard]] std::size_t memory() const {
      return events.capacity() * sizeof(event) + payloads.capacity();
    }
  };

  struct segment {
    /// It has no events for those that come before a part.
    extent bytes;
    /// Those that are wanted.
    std::uint32_t events = 0;
    std::uint32_t given = 0; ///< before those loaded
    std::uint64_t time_after_loaded = 0;
    std::unique_ptr<loaded_events> loaded{};
  };

  struct due {
    std::uint64_t time;
    std::size_t segment;
    auto operator<=>(const due&) const = default;
  };

  const event* next_segment();
  std::optional<due> leave_segment();
  void admit_due_segments();
  void load(std::size_t number);
  void read_events(const extent& bytes, loaded_events& into);
  static std::unique_ptr<loaded_events> copy_of(std::span<const event> events);
  void unload(segment& piece);
  [[nodiscard]] std::size_t allowed_memory() const;
  void shrink();

  scanner* source_;
  limits bounds_;
  std::optional<part> part_;
  std::vector<segment> segments_;
  /// Each segment's earliest time, sorted, and how many of those have been started on.
  std::vector<due> index_;
  std::size_t started_ = 0;
  /// The started segments that have events left, apart from the current one. A heap, earliest
  /// first.
  std::vector<due> waiting_;
  std::size_t memory_ = 0;
  std::unique_ptr<loaded_events> spare_;

  segment* current_ = nullptr;
  const event* cursor_ = nullptr;
  const event* cursor_end_ = nullptr;
  /// From this time on, another segment's event comes first.
  std::uint64_t rival_time_ = 0;
};

} // namespace tscope::eventlog
