// A pipeline of three plain threads that finds the errors in a made-up server log. One stage holds
// it back, and docs/guide.md shows how to find out which.
//
//   log-digest [repaired]
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <random>
#include <regex>
#include <string>
#include <thread>
#include <vector>

#include <pthread.h>

namespace {

constexpr int batch_count = 300;
constexpr int lines_per_batch = 4000;

using batch = std::vector<std::string>;

class bounded_queue {
public:
  void put(batch lines) {
    std::unique_lock held(mutex_);
    changed_.wait(held, [&] { return batches_.size() < 4; });
    batches_.push_back(std::move(lines));
    changed_.notify_all();
  }

  batch get() {
    std::unique_lock held(mutex_);
    changed_.wait(held, [&] { return !batches_.empty(); });
    batch lines = std::move(batches_.front());
    batches_.pop_front();
    changed_.notify_all();
    return lines;
  }

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<batch> batches_;
};

batch make_lines(int number) {
  std::minstd_rand random(static_cast<unsigned>(number) + 1);
  batch lines(lines_per_batch);
  for (std::string& line : lines)
    line = "GET /item/" + std::to_string(random()) +
           (random() % 50 == 0 ? " status=503" : " status=200");
  return lines;
}

bool is_error(const std::string& line, bool is_repaired) {
  if (is_repaired) return line.find("status=5") != std::string::npos;
  static const std::regex error("status=5");
  return std::regex_search(line, error);
}

template <class Step> std::jthread stage(const char* name, Step step) {
  return std::jthread([=] {
    pthread_setname_np(pthread_self(), name);
    for (int number = 0; number < batch_count; ++number) step(number);
  });
}

} // namespace

int main(int argc, char** /*argv*/) {
  const bool is_repaired = argc > 1;
  bounded_queue lines;
  bounded_queue errors;
  std::size_t count = 0;
  {
    const auto reader = stage("read", [&](int number) { lines.put(make_lines(number)); });
    const auto filter = stage("filter", [&](int /*number*/) {
      batch kept = lines.get();
      std::erase_if(kept, [=](const std::string& line) { return !is_error(line, is_repaired); });
      errors.put(std::move(kept));
    });
    const auto counter = stage("count", [&](int /*number*/) { count += errors.get().size(); });
  }
  std::printf("%zu errors\n", count);
}
