#include "common/log_input.hpp"

#include "reader/decompression.hpp"
#include "reader/file_source.hpp"

#include <fmt/format.h>

#include <chrono>
#include <filesystem>

#include <unistd.h>

namespace tscope::tools {
namespace {

std::uint64_t milliseconds_now() {
  return static_cast<std::uint64_t>(std::chrono::duration_cast<std::chrono::milliseconds>(
                                        std::chrono::steady_clock::now().time_since_epoch())
                                        .count());
}

template <class Work> auto naming_errors(const std::string& name, Work work) {
  try {
    return work();
  } catch (const eventlog::header_error& error) {
    throw eventlog::header_error(name + ": " + error.what());
  } catch (const eventlog::read_error& error) {
    throw std::runtime_error(name + ": " + error.what());
  }
}

} // namespace

class log_input::watched_source final : public eventlog::byte_source {
public:
  watched_source(log_input& owner, std::unique_ptr<byte_source> source)
      : owner_(&owner), source_(std::move(source)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    owner_->note_read(offset);
    return naming_errors(owner_->name_, [&] { return source_->read(offset, into); });
  }

  [[nodiscard]] bool can_seek() const override { return source_->can_seek(); }
  [[nodiscard]] std::uint64_t size() const override { return source_->size(); }
  [[nodiscard]] std::string trouble() const override { return source_->trouble(); }

private:
  log_input* owner_;
  std::unique_ptr<byte_source> source_;
};

log_input::log_input(const std::string& path, access needed)
    : name_(path == "-" ? "standard input" : path), path_(path), needed_(needed),
      shows_progress_(isatty(STDERR_FILENO) != 0), next_progress_ms_(milliseconds_now() + 1000) {
  open();
}

void log_input::open() {
  source_ = naming_errors(name_, [&] {
    auto source = eventlog::decompressed(eventlog::open_file(path_));
    is_live_ = needed_ == access::repeated && source->can_seek() && is_being_written(path_);
    if (is_live_) source = frozen(std::move(source));
    return std::make_unique<watched_source>(*this, needed_ == access::repeated
                                                       ? eventlog::make_seekable(std::move(source))
                                                       : std::move(source));
  });
}

eventlog::scanner& log_input::scanner() {
  if (scanner_) return *scanner_;
  if (!source_) open();
  return *naming_errors(name_, [this] { return &scanner_.emplace(*source_); });
}

bool log_input::has_whole_header() {
  std::array<char, 1> first{};
  if (source_->read(0, first) == 0) return false;
  try {
    scanner_.emplace(*source_);
  } catch (const eventlog::header_error& error) {
    return !error.is_cut;
  } catch (const eventlog::read_error&) { // NOLINT(bugprone-empty-catch): `scanner` will report it
  }
  return true;
}

/// The first with this text, from `earliest` on.
std::uint64_t log_input::time_of_marker(const std::string& text, std::uint64_t earliest) {
  eventlog::time_order& events = sorted_.value();
  const eventlog::event* each = events.next();
  while (each != nullptr && (each->kind != eventlog::id_of("marker") || each->time < earliest ||
                             each->payload() != text))
    each = events.next();
  if (each == nullptr)
    throw std::runtime_error(
        fmt::format("{} has no marker \"{}\"{}; ts-dump --event marker lists them", name_, text,
                    earliest != 0 ? " after the start" : ""));
  const std::uint64_t time = each->time;
  events.rewind();
  return time;
}

eventlog::time_window log_input::place(const window_request& asked) {
  eventlog::time_window window = asked.times.in_log_ending(facts().end_time());
  if (asked.from_marker) window.from = time_of_marker(*asked.from_marker, window.from);
  if (asked.to_marker) window.to = time_of_marker(*asked.to_marker, window.from + 1);
  window_request{window}.check();
  return window;
}

void log_input::put_aside() {
  sorted_.reset();
  scanner_.reset();
  std::error_code unknown;
  if (!is_live_ && path_ != "-" && !path_.starts_with("/dev/") &&
      std::filesystem::is_regular_file(path_, unknown))
    source_.reset();
}

void log_input::note_read(std::uint64_t offset) {
  if (before_read_) before_read_();
  if (!shows_progress_ || milliseconds_now() < next_progress_ms_) return;
  next_progress_ms_ = milliseconds_now() + 200;
  const std::string of_total =
      source_->size() != 0 ? fmt::format(" of {}", source_->size() >> 20U) : "";
  show_progress(fmt::format("{}: {} {}{} MB", name_, sorted_ ? "working, at" : "scanning, at",
                            offset >> 20U, of_total));
}

void log_input::hide_progress() {
  shows_progress_ = false;
  show_progress("");
}

void log_input::report_contradiction(std::uint64_t offset, std::string_view what) const {
  tell(fmt::format("{}: at byte {}, {}; so the result is marked as a log with gaps", name_, offset,
                   what));
}

exit_status log_input::report_faults() {
  const auto faults = scanner().faults();
  // A tracer keeps its lock for a moment after it has finished the log.
  if (is_live_ && std::ranges::all_of(faults, &eventlog::fault::is_cut) &&
      (!faults.empty() || (facts_ && facts_->is_unfinished()))) {
    tell(name_ + ": the log is live, so this is only the run so far");
    return exit_status::fine;
  }
  for (const eventlog::fault& each : faults) tell(name_ + ": " + each.message);
  if (scanner().fault_count() > faults.size())
    tell(fmt::format("{}: and at {} more places", name_, scanner().fault_count() - faults.size()));
  const bool has_wild_engines = facts_ && facts_->has_wild_engines();
  if (has_wild_engines)
    tell(fmt::format("{}: the log is damaged: it has events of engine {}, which it never creates",
                     name_, facts_->engines() - 1));
  return faults.empty() && !has_wild_engines ? exit_status::fine : exit_status::damaged_log;
}

} // namespace tscope::tools
