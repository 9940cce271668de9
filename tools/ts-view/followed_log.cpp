#include "ts-view/followed_log.hpp"

#include "common/log_input.hpp"
#include "index/cache.hpp"

#include <fmt/format.h>

#include <future>

#include <unistd.h>

namespace tscope::tools {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

std::runtime_error named_error(const std::string& path, const eventlog::read_error& error) {
  return std::runtime_error((path == "-" ? "standard input" : path) + ": " + error.what());
}

} // namespace

followed_log::followed_log(std::string path) : path_(std::move(path)) {
  try {
    first_ = std::make_shared<indexed_log>(path_);
  } catch (const eventlog::read_error& error) {
    throw named_error(path_, error);
  }
}

followed_log::state followed_log::now() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void followed_log::publish(std::shared_ptr<indexed_log> fresh) {
  last_tried_ = fresh->identity();
  // GHC takes no lock, so growth counts too.
  const bool is_live = last_tried_ && (is_being_written(path_) ||
                                       eventlog::index::identity_of(path_) != last_tried_);
  const std::lock_guard lock(mutex_);
  state_ = {std::move(fresh), state_.edition + 1, is_live};
}

void followed_log::index_first() try {
  std::future<void> done = std::async(std::launch::async, [this] { first_->prepare(indexing_); });
  while (done.wait_for(300ms) != std::future_status::ready)
    if (isatty(STDERR_FILENO) != 0)
      show_progress(fmt::format("{}: indexing, {:.0f}%", path_, 100 * share_indexed()));
  show_progress("");
  done.get();
  publish(std::move(first_));
  if (now().is_live) return;
  for (const std::string& fault : now().log->index().has().faults) tell(path_ + ": " + fault);
} catch (const eventlog::read_error& error) {
  throw named_error(path_, error);
}

void followed_log::look_again() {
  if (has_damaged_index_.exchange(false)) {
    tell("the index is damaged, and is being built again");
    eventlog::index::remove_cached(path_);
    last_tried_.reset();
  }
  const std::optional<std::string> identity = eventlog::index::identity_of(path_);
  if (!identity || identity == last_tried_) {
    const std::lock_guard lock(mutex_);
    state_.is_live = state_.is_live && is_being_written(path_);
    return;
  }
  last_tried_ = identity;
  try {
    auto fresh = std::make_shared<indexed_log>(path_);
    fresh->prepare(indexing_);
    publish(std::move(fresh));
  } catch (const eventlog::read_error&) { // NOLINT(bugprone-empty-catch)
    // A new run has begun to overwrite it, so it will change again.
  }
}

void followed_log::run() try {
  auto began = steady_clock::now();
  index_first();
  for (;;) {
    // Indexing is to take at most a third of the time, since the traced program needs the CPUs.
    const auto due = steady_clock::now() +
                     std::max<steady_clock::duration>(2 * (steady_clock::now() - began), 500ms);
    while (steady_clock::now() < due && !has_damaged_index_) {
      std::this_thread::sleep_for(50ms);
      indexing_.reach(1);
    }
    began = steady_clock::now();
    look_again();
  }
} catch (const abandoned&) {
  return;
}

} // namespace tscope::tools
