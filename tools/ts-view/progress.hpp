// Work that takes long, and may turn out not to be wanted.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

namespace tscope::tools {

/// Long work throws this once nobody wants its result.
struct abandoned : std::exception {};

/// Shared with whoever waits for long work.
struct progress {
  std::atomic<double> share{0};
  std::atomic<bool> is_abandoned{false};

  void reach(double done) {
    share = done;
    if (is_abandoned) throw abandoned();
  }
};

/// Long work of which only the latest request matters, and of which memory allows one at a time.
class latest_only {
public:
  template <class Work> std::string run(Work work) {
    const auto own = std::make_shared<progress>();
    replace_with(own);
    const std::lock_guard turn(working_);
    own->reach(0);
    return work(*own);
  }

  void replace_with(std::shared_ptr<progress> next) {
    const std::lock_guard lock(mutex_);
    if (latest_ != nullptr) latest_->is_abandoned = true;
    latest_ = std::move(next);
  }

private:
  std::mutex mutex_;
  std::mutex working_;
  std::shared_ptr<progress> latest_;
};

} // namespace tscope::tools
