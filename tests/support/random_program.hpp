#pragma once

#include "tests/support/simulated_run.hpp"

#include <random>

namespace tscope::testing {

/// Conjunctions, scopes, futures and lock waits, nested at random.
class random_program {
public:
  static simulated_run run_with(unsigned seed, bool has_waits = true) {
    random_program program(seed, has_waits);
    const auto body = [&](strand& self) { program.run(self, 1); };
    return simulated_run([&](strand& self) {
      self.scope("scope 0", [&](strand& in) {
        in.par("fork.c:1", body, {{simulated_run::start::stolen, body}});
      });
      body(self);
    });
  }

private:
  random_program(unsigned seed, bool has_waits) : random_(seed), has_waits_(has_waits) {}

  void run(strand& self, unsigned depth) {
    const auto deeper = [this, depth](strand& on) { run(on, depth + 1); };
    for (auto steps = 1 + below(4); steps != 0; --steps) {
      self.work(below(3) == 0 ? 0 : below(100'000));
      const auto choice = below(6);
      if (choice == 0) self.set(++futures_);
      if (choice == 1 && futures_ != 0) self.get(1 + below(futures_));
      if (choice == 2 && has_waits_) self.block(below(5000), eventlog::stop_detail::lock);
      if (choice == 3 && depth < 5) self.scope("scope " + std::to_string(below(3)), deeper);
      if (choice < 4 || depth >= 4) continue;
      std::vector<std::pair<simulated_run::start, simulated_run::body>> rest(1 + below(3));
      for (auto& each : rest) each = {static_cast<simulated_run::start>(below(3)), deeper};
      self.par("fork.c:" + std::to_string(1 + below(7)), deeper, rest);
    }
  }

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  std::mt19937_64 random_;
  bool has_waits_;
  std::uint64_t futures_ = 0;
};

} // namespace tscope::testing
