#include "reader/scanner.hpp"

#include "format/encoder.hpp"
#include "reader/diagnosis.hpp"

namespace tscope::eventlog {
namespace {

constexpr std::size_t max_faults_kept = 20;

/// Writers' clocks are loose about a block's end time, but not by an hour.
constexpr std::uint64_t block_slack_ns = 3'600'000'000'000;

/// A damaged time that is later than this would leave much of the timeline blank.
std::uint64_t latest_near(std::uint64_t time) {
  constexpr std::uint64_t least_slack_ns = 50'000'000;
  return time + std::min(time / 4 + least_slack_ns, block_slack_ns);
}

std::size_t prefix_size(const header::shape& shape) {
  return shape.payload_size == variable_size ? variable_prefix_size : event_prefix_size;
}

} // namespace

void scanner::seek(const position& target) {
  input_.seek(target.offset);
  block_end_ = target.block_end;
  latest_time_ = target.latest_time;
  engine_ = target.engine;
  has_ended_ = false;
}

bool scanner::next_slowly(event& into) {
  while (!has_ended_) {
    const std::uint64_t offset = input_.offset();
    if (offset >= block_end_) engine_ = no_engine;
    std::string_view bytes = input_.peek(2);
    std::size_t size = 2;
    if (bytes.size() >= size) {
      const std::uint16_t id = load<2>(bytes.data());
      if (id == end_of_log && (offset >= block_end_ || input_.peek(3).size() == 2)) {
        finish();
        continue;
      }
      if (!header_.declares(id)) {
        recover("event type " + std::to_string(id) + " is not in the header");
        continue;
      }
      size = prefix_size(header_.shape_of(id));
      if (input_.peek(size).size() >= size) size = decode(input_.buffered(), into);
      bytes = input_.peek(size);
    }
    if (bytes.size() < size) {
      run_out(size);
      continue;
    }

    decode(bytes, into);
    if (skip_wild_time(into, size)) continue;
    if (const char* objection = objection_to(into, size)) {
      recover(objection);
      continue;
    }
    input_.skip(size);
    if (into.kind != id_of("block")) return true;
    enter_block(into);
  }
  return false;
}

/// The bytes end inside an event of `size`.
void scanner::run_out(std::size_t size) {
  const std::uint64_t offset = input_.offset();
  // A damaged length can reach past the end too, but a true one never past its block.
  if (offset < block_end_ && offset + size > block_end_) {
    recover("an event is longer than its block");
    return;
  }
  const std::string cause =
      input_.trouble().empty()
          ? "its program may have been killed or still run, or the disk was full"
          : input_.trouble();
  report({offset, true, "the log is cut at byte " + std::to_string(offset) + "; " + cause});
  has_ended_ = true;
}

/// An event that is later than its block's end is judged by the next one. If that is in time, this
/// one alone is damaged. If the two agree, the block's end is wrong.
bool scanner::skip_wild_time(event& candidate, std::size_t size) {
  const std::uint64_t end = candidate.offset + size;
  if (candidate.time <= latest_time_ || end > block_end_ || candidate.kind == id_of("block"))
    return false;
  if (end != block_end_) {
    const std::string_view bytes = input_.peek(size + variable_prefix_size);
    decode(bytes, candidate);
    event following;
    if (bytes.size() < size + variable_prefix_size || decode(bytes.substr(size), following) == 0)
      return false;
    if (following.time > latest_time_) {
      const auto [earlier, later] = std::minmax(candidate.time, following.time);
      if (later <= latest_near(earlier) && later < latest_time_ + block_slack_ns)
        latest_time_ = std::min(later + block_slack_ns, longest_run_ns);
      return false;
    }
  }
  report({candidate.offset, false,
          "the log is damaged at byte " + std::to_string(candidate.offset) +
              ": an event's time is impossible; reading went on at byte " + std::to_string(end)});
  input_.skip(size);
  return true;
}

const char* scanner::objection_to(event& candidate, std::size_t size) {
  const bool is_marker = candidate.kind == id_of("block");
  if (is_marker && candidate.offset < block_end_) {
    // Blocks do not nest, so this is either damage or the block after some.
    if (!starts_intact_block()) return "a block starts inside another";
    // Looking ahead may have moved the bytes.
    decode(input_.buffered(), candidate);
  }
  const bool is_in_block = candidate.offset < block_end_ && !is_marker;
  if (is_in_block && candidate.offset + size > block_end_)
    return "an event is longer than its block";
  // tscope writes nothing between blocks, so there the last one's size was wrong.
  const bool is_bounded = is_in_block || (!is_marker && header_.is_tscope() && latest_time_ != 0);
  if (candidate.time > (is_bounded ? latest_time_ : longest_run_ns))
    return "an event's time is impossible";
  if (candidate.id == 0 && candidate.time == 0 &&
      candidate.payload().find_first_not_of('\0') == std::string_view::npos)
    return "the bytes are all zero, as after a crash of the machine";
  return nullptr;
}

void scanner::enter_block(const event& marker) {
  block_end_ = marker.offset + get<"block", "size">(marker);
  const std::uint64_t end_time = get<"block", "end_time">(marker);
  latest_time_ = end_time >= marker.time && end_time != 0 && end_time < longest_run_ns
                     ? std::min(latest_near(end_time), longest_run_ns)
                     : longest_run_ns;
  engine_ = get<"block", "owner">(marker);
}

void scanner::finish() {
  const std::string_view rest = input_.peek(2 + event_prefix_size).substr(2);
  if (!input_.trouble().empty())
    report({input_.offset(), false,
            "the log is damaged before byte " + std::to_string(input_.offset()) + ": " +
                input_.trouble()});
  if (rest.empty() ||
      (header_.is_tscope() && reader_stop.starts_with(rest.substr(0, reader_stop.size()))))
    has_ended_ = true;
  else
    recover(rest.starts_with("hdrb") ? "another log follows this one; ts-merge joins logs"
                                     : "the end marker has more after it");
  block_end_ = 0;
}

void scanner::recover(const std::string& objection) {
  const std::uint64_t offset = input_.offset();
  const std::string cause =
      fault_count_ < max_faults_kept ? conversion_suffered_by(input_.buffered()) : "";
  const bool another_log_follows = input_.buffered().starts_with("\xff\xffhdrb");
  block_end_ = 0;
  do {
    input_.skip(1);
    has_ended_ = another_log_follows || input_.peek(block_marker_size).size() < block_marker_size;
  } while (!has_ended_ && !starts_intact_block());
  const std::string outcome = has_ended_
                                  ? "; nothing after it was read"
                                  : "; reading went on at byte " + std::to_string(input_.offset());
  report({offset, false,
          "the log is damaged at byte " + std::to_string(offset) + ": " + objection + cause +
              outcome});
}

bool scanner::starts_intact_block() {
  const header::shape& shape = header_.shape_of(load<2>(input_.buffered().data()));
  if (shape.kind != id_of("block") || shape.payload_size + event_prefix_size != block_marker_size)
    return false;
  std::string_view bytes =
      input_.peek(byte_window::max_lookahead).substr(0, byte_window::max_lookahead);
  event each;
  decode(bytes, each);
  std::size_t left = get<"block", "size">(each);
  const std::uint64_t end_time = get<"block", "end_time">(each);
  if (left < block_marker_size + event_prefix_size || end_time < each.time ||
      end_time > longest_run_ns)
    return false;

  // Chance can make a marker, but hardly the events after it too.
  std::size_t size = block_marker_size;
  for (int checked = 0; checked < 16; ++checked) {
    left -= size;
    if (left == 0) return true;
    if (bytes.size() < size + variable_prefix_size) return checked != 0;
    bytes.remove_prefix(size);
    size = decode(bytes, each);
    if (size == 0 || size > left || each.time > end_time + block_slack_ns) return false;
  }
  return true;
}

void scanner::report(fault found) {
  if (found.offset < reported_up_to_) return;
  reported_up_to_ = found.offset + 1;
  if (++fault_count_ <= max_faults_kept) faults_.push_back(std::move(found));
}

void scanner::retry_from(const position& target) {
  fault_count_ -=
      std::erase_if(faults_, [&](const fault& each) { return each.offset >= target.offset; });
  reported_up_to_ = std::min(reported_up_to_, target.offset);
  seek(target);
  input_.forget_unread();
}

} // namespace tscope::eventlog
