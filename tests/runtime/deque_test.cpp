#include "scheduler/spark_deque.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <random>
#include <thread>

namespace deque_test {
namespace {

using tscope::detail::spark;
using tscope::detail::spark_deque;

TEST_SUITE_BEGIN("deque");

TEST_CASE("pushes, pops and steals match a plain deque, through wrapping, full and empty") {
  const auto tested = std::make_unique<spark_deque>();
  std::deque<spark*> plain;
  std::vector<spark> sparks(60'000);
  std::mt19937 random(1);
  bool has_been_full = false;
  for (std::size_t step = 0; step < sparks.size(); ++step) {
    const bool is_filling = step / 10'000 % 2 == 0;
    const auto choice = random() % 10;
    has_been_full = has_been_full || !tested->has_room();
    REQUIRE(tested->has_room() == (std::ssize(plain) < spark_deque::capacity));
    if (choice < (is_filling ? 8U : 2U)) {
      if (!tested->has_room()) continue;
      tested->push(sparks[step]);
      plain.push_back(&sparks[step]);
    } else if (choice % 2 == 0) {
      REQUIRE(tested->pop() == (plain.empty() ? nullptr : plain.back()));
      if (!plain.empty()) plain.pop_back();
    } else {
      REQUIRE(tested->steal() == (plain.empty() ? nullptr : plain.front()));
      if (!plain.empty()) plain.pop_front();
    }
    REQUIRE(tested->size() == plain.size());
  }
  CHECK(has_been_full);
}

TEST_CASE("only the newest spark is taken back, and not once it is stolen") {
  const auto tested = std::make_unique<spark_deque>();
  spark older{};
  spark newer{};
  tested->push(older);
  tested->push(newer);
  CHECK_FALSE(tested->pop_if_newest(&older));
  CHECK(tested->pop_if_newest(&newer));
  CHECK(tested->steal() == &older);
  CHECK_FALSE(tested->pop_if_newest(&older));
  CHECK(tested->size() == 0);
}

TEST_CASE("when the owner and two thieves race for the last spark, exactly one gets it") {
  const auto tested = std::make_unique<spark_deque>();
  std::vector<spark> sparks(100'000);
  std::vector<std::atomic<int>> takers(sparks.size());
  const auto count = [&](const spark* taken) {
    if (taken != nullptr) ++takers[static_cast<std::size_t>(taken - sparks.data())];
  };
  {
    const auto steal = [&](const std::stop_token& stop) {
      while (!stop.stop_requested()) count(tested->steal());
    };
    const std::jthread first(steal);
    const std::jthread second(steal);
    for (std::size_t index = 0; index < sparks.size(); index += 2) {
      tested->push(sparks[index]);
      tested->push(sparks[index + 1]);
      count(tested->pop());
      count(tested->pop());
    }
  }
  CHECK(std::ranges::all_of(takers, [](const auto& each) { return each == 1; }));
}

TEST_SUITE_END();

} // namespace
} // namespace deque_test
