// Work that takes long, and may turn out not to be wanted.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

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

/// Long work of which only each tab's latest request matters, and of which memory allows one at a
/// time.
class latest_only {
public:
  template <class Work> std::string run(const std::string& tab, Work work) {
    const std::shared_ptr<progress> own = begin_for(tab);
    const std::lock_guard turn(working_);
    own->reach(0);
    return work(*own);
  }

  void abandon_all() {
    const std::lock_guard lock(mutex_);
    for (const auto& [tab, latest] : by_tab_) abandon(latest);
  }

private:
  static void abandon(const std::weak_ptr<progress>& work) {
    if (const auto alive = work.lock()) alive->is_abandoned = true;
  }

  std::shared_ptr<progress> begin_for(const std::string& tab) {
    auto fresh = std::make_shared<progress>();
    const std::lock_guard lock(mutex_);
    std::erase_if(by_tab_, [](const auto& each) { return each.second.expired(); });
    abandon(std::exchange(by_tab_[tab], fresh));
    return fresh;
  }

  std::mutex mutex_;
  std::mutex working_;
  std::map<std::string, std::weak_ptr<progress>> by_tab_;
};

} // namespace tscope::tools
