// thread-shapes NAME [repaired|brief]: threads whose bottleneck is known, with C++'s own means. A
// brief run has a quarter of the work in each step.
#include "bounded_queue.hpp"
#include "waiter.h"

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <random>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace {

bool is_repaired = false;
double scale = 1;

/// Inlined by hand, so that samples are in its caller.
#define BURN(milliseconds)                                                                         \
  for (const double until = own_cpu_time() + scale * (milliseconds); own_cpu_time() < until;)      \
    for (int step = 0; step < 100'000; ++step) __asm__ volatile("")

double own_cpu_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

void on_threads(const std::vector<std::pair<std::string, std::function<void()>>>& bodies) {
  std::vector<std::jthread> threads;
  threads.reserve(bodies.size());
  for (const auto& each : bodies)
    threads.emplace_back([&each] {
      pthread_setname_np(pthread_self(), each.first.c_str());
      each.second();
    });
}

void on_four(const std::function<void(unsigned)>& body) {
  std::vector<std::pair<std::string, std::function<void()>>> bodies;
  bodies.reserve(4);
  for (unsigned each = 0; each < 4; ++each)
    bodies.emplace_back("worker-" + std::to_string(each), [=] { body(each); });
  on_threads(bodies);
}

std::mutex mutex;

[[gnu::noinline]] void hog() {
  const std::lock_guard held(mutex); // hog
  BURN(2);
}

void one_lock() {
  on_four([](unsigned /*self*/) {
    for (int round = 0; round < 50; ++round) hog();
  });
}

void ping_pong() {
  std::condition_variable changed;
  unsigned turn = 0;
  on_four([&](unsigned self) {
    for (int round = 0; round < 20; ++round) {
      std::unique_lock held(mutex);
      changed.wait(held, [&] { return turn == self; }); // turn
      held.unlock();
      BURN(5);
      held.lock();
      turn = (self + 1) % 4;
      held.unlock();
      changed.notify_all();
    }
  });
}

void futures() {
  std::array<std::promise<void>, 81> done;
  done[0].set_value();
  on_four([&](unsigned self) {
    for (unsigned link = self; link + 1 < done.size(); link += 4) {
      done[link].get_future().get(); // link
      BURN(5);
      done[link + 1].set_value();
    }
  });
}

template <class Culprit, class Victim> void hold_up(Culprit culprit, Victim victim) {
  std::atomic<bool> is_over = false;
  on_threads({{"culprit",
               [&] {
                 for (int round = 0; round < 20; ++round) {
                   culprit();
                   BURN(1);
                 }
                 is_over = true;
               }},
              {"victim", [&] {
                 while (!is_over) {
                   BURN(0.2);
                   victim();
                 }
               }}});
}

[[gnu::noinline]] void guarded_culprit() {
  const std::unique_lock held(mutex); // guarded culprit
  BURN(20);
}

[[gnu::noinline]] void guarded_victim() {
  const std::lock_guard held(mutex); // guarded victim
}

/// Nothing in their names says what they are.
[[gnu::noinline]] void enter() {
  if (pthread_mutex_lock(mutex.native_handle()) != 0) std::abort();
}

void leave() {
  pthread_mutex_unlock(mutex.native_handle());
}

[[gnu::noinline]] void wrapped_culprit() {
  enter(); // wrapped culprit
  BURN(20);
  leave();
}

[[gnu::noinline]] void wrapped_victim() {
  enter(); // wrapped victim
  leave();
}

[[gnu::always_inline]] inline void enter_inline() {
  pthread_mutex_lock(mutex.native_handle());
}

[[gnu::noinline]] void inlined_culprit() {
  enter_inline(); // inlined culprit
  BURN(20);
  leave();
}

std::shared_mutex table;

[[gnu::noinline]] void reading_culprit() {
  const std::shared_lock held(table); // reading culprit
  BURN(20);
}

[[gnu::noinline]] void parse() {
  BURN(1);
}
[[gnu::noinline]] void convert() {
  BURN(is_repaired ? 1.01 : 4);
}
[[gnu::noinline]] void print() {
  BURN(0.99);
}

void pipeline() {
  bounded_queue parsed;
  bounded_queue converted;
  const auto stage = [](bounded_queue* from, void (*work)(), bounded_queue* to) {
    return [=] {
      for (int item = 0; item < 100; ++item) {
        if (from != nullptr) from->get();
        work();
        if (to != nullptr) to->put();
      }
    };
  };
  on_threads({{"reader", stage(nullptr, parse, &parsed)},
              {"transform", stage(&parsed, convert, &converted)},
              {"writer", stage(&converted, print, nullptr)}});
}

/// Its threads end together, so the tail of its log is a storm too.
void storm() {
  std::condition_variable changed;
  long count = 0;
  on_four([&](unsigned self) {
    for (unsigned round = 0;; ++round) {
      std::unique_lock held(mutex);
      if (count == 12'000) return;
      if (++count % 3 == 0) changed.wait_for(held, std::chrono::microseconds(round % 100));
      if (round % 2 == 0) held.unlock();
      (round + self) % 7 == 0 ? changed.notify_all() : changed.notify_one();
    }
  });
}

void hot() {
  std::array<waiter, 4> waiters{};
  std::unique_lock until_all_wait(mutex);
  const std::jthread workers([&] {
    on_four([&](unsigned self) {
      announce_wait(&waiters[self]);
      for (int round = 0; round < 1'000'000; ++round) const std::lock_guard held(mutex);
    });
  });
  for (waiter& each : waiters) await_sleeper(&each);
  until_all_wait.unlock();
}

/// Takes the lock again in a random tree of holds.
void nest(std::recursive_mutex& lock, std::mt19937& random, unsigned depth) {
  for (auto count = depth < 4 ? random() % 3 : 0; count != 0; --count) {
    const std::lock_guard again(lock); // inner
    nest(lock, random, depth + 1);
  }
}

/// The first wait only makes the lock known. The others are for holds with more inside them.
void recursive() {
  std::recursive_mutex lock;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    waiter victim{};
    std::jthread other;
    const std::lock_guard held(lock); // outermost
    nest(lock, random, 0);
    other = std::jthread([&] {
      announce_wait(&victim);
      const std::lock_guard wanted(lock);
    });
    await_sleeper(&victim);
    nest(lock, random, 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    nest(lock, random, 0);
  }
}

constexpr sockaddr_un address_of_server{AF_UNIX, "socket"};

/// It asks every 3 ms.
void client() {
  const int connection = socket(AF_UNIX, SOCK_STREAM, 0);
  const auto* const place = reinterpret_cast<const sockaddr*>(&address_of_server);
  for (int attempt = 0; connect(connection, place, sizeof address_of_server) != 0; ++attempt)
    if (attempt == 30'000 || usleep(1000) != 0) std::abort();
  char byte = 0;
  for (int request = 0; request < 100; ++request)
    if (usleep(3000) != 0 || write(connection, &byte, 1) != 1 || read(connection, &byte, 1) != 1)
      std::abort();
}

void server() {
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  const auto* const place = reinterpret_cast<const sockaddr*>(&address_of_server);
  if (bind(listener, place, sizeof address_of_server) != 0 || listen(listener, 1) != 0)
    std::abort();
  char byte = 0;
  const int connection = accept(listener, nullptr, nullptr);
  while (read(connection, &byte, 1) == 1) {
    BURN(2);
    if (write(connection, &byte, 1) != 1) std::abort();
  }
}

} // namespace

int main(int count, char** arguments) {
  const std::string variant = count > 2 ? arguments[2] : "";
  is_repaired = variant == "repaired";
  scale = variant == "brief" ? 0.25 : 1;
  const std::map<std::string, std::function<void()>> programs{
      {"one-lock", one_lock},
      {"ping-pong", ping_pong},
      {"futures", futures},
      {"guarded", [] { hold_up(guarded_culprit, guarded_victim); }},
      {"wrapped", [] { hold_up(wrapped_culprit, wrapped_victim); }},
      {"inlined", [] { hold_up(inlined_culprit, wrapped_victim); }},
      {"reading", [] { hold_up(reading_culprit, [] { const std::lock_guard held(table); }); }},
      {"storm", storm},
      {"hot", hot},
      {"recursive", recursive},
      {"server", server},
      {"client", client},
      {"pipeline", pipeline}};
  programs.at(arguments[1])();
}
