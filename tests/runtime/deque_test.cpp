#include "scheduler/process_fence.hpp"
#include "scheduler/spark_deque.hpp"
#include "tests/support/checks.hpp"

#include <algorithm>
#include <deque>
#include <memory>
#include <random>
#include <thread>

namespace deque_test {
namespace {

using tscope::detail::spark;
using tscope::detail::spark_deque;

bool push(spark_deque& deque, spark& offered) {
  return deque.start_push(offered) || deque.finish_push();
}

spark* steal_by_force(spark_deque& deque) {
  deque.force_sharing();
  return deque.steal();
}

/// Both kinds, where the kernel allows that.
std::vector<std::unique_ptr<spark_deque>> deques() {
  std::vector<std::unique_ptr<spark_deque>> kinds;
  kinds.push_back(std::make_unique<spark_deque>(spark_deque::capacity));
  if (!tscope::testing::skips(!tscope::detail::enable_fencing_all_threads(),
                              "the kernel refuses membarrier"))
    kinds.push_back(std::make_unique<spark_deque>(spark_deque::usually_shared));
  return kinds;
}

void check_against_plain_deque(spark_deque& tested) {
  std::deque<spark*> plain;
  std::vector<spark> sparks(60'000);
  std::mt19937 random(1);
  bool has_been_full = false;
  for (std::size_t step = 0; step < sparks.size(); ++step) {
    const bool is_filling = step / 10'000 % 2 == 0;
    const auto choice = random() % 10;
    if (choice < (is_filling ? 8U : 2U)) {
      const bool has_room = plain.size() < spark_deque::capacity;
      REQUIRE(push(tested, sparks[step]) == has_room);
      if (has_room) plain.push_back(&sparks[step]);
      has_been_full = has_been_full || !has_room;
    } else if (choice % 2 == 0) {
      REQUIRE(tested.pop() == (plain.empty() ? nullptr : plain.back()));
      if (!plain.empty()) plain.pop_back();
    } else {
      REQUIRE(steal_by_force(tested) == (plain.empty() ? nullptr : plain.front()));
      if (!plain.empty()) plain.pop_front();
    }
    REQUIRE(tested.size() == plain.size());
    REQUIRE((plain.empty() || tested.may_have_sparks()));
  }
  CHECK(has_been_full);
}

TEST_SUITE_BEGIN("deque");

TEST_CASE("pushes, pops and steals match a plain deque, through wrapping, full and empty") {
  for (const auto& tested : deques()) check_against_plain_deque(*tested);
}

TEST_CASE("the owner of hidden sparks goes the quick way until a thief comes") {
  const auto tested = std::make_unique<spark_deque>(spark_deque::usually_shared);
  std::vector<spark> sparks(spark_deque::usually_shared + 2);
  for (std::size_t index = 0; index < spark_deque::usually_shared; ++index)
    REQUIRE(push(*tested, sparks[index]));
  CHECK(tested->start_push(sparks.back()));
  CHECK(tested->start_pop(tested->newest_index()));
  CHECK(tested->steal() == sparks.data());
  CHECK_FALSE(tested->start_push(sparks.back()));
}

// It runs none of our code, so a sanitizer has nothing to add.
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
TEST_CASE("Spin finds no fault in the protocol, and finds one if any part is left out") {
  if (tscope::testing::skips_without("spin")) return;
  const tscope::testing::scratch folder;
  const auto errors_with = [&](const std::string& macro) {
    const auto checked = folder.shell(
        "cp " + tscope::testing::source("tests/runtime/spark_deque.pml") + " .; spin " + macro +
        " -a spark_deque.pml; gcc -O1 -DSAFETY -DNOREDUCE pan.c; ./a.out -m100000 > said; "
        "grep -o -e 'errors: [0-9]*' -e 'too small' said");
    return checked.out;
  };
  CHECK(errors_with("") == "errors: 0\n");
  for (const std::string part : {"THE_FENCE", "MOVING_THE_TOP"}) {
    CAPTURE(part);
    CHECK(errors_with("-DWITHOUT_" + part) == "errors: 1\n");
  }
}
#endif

TEST_CASE("when the owner and two thieves race for sparks, exactly one gets each") {
  for (const auto& tested : deques()) {
    std::vector<spark> sparks(100'000);
    std::vector<std::atomic<int>> takers(sparks.size());
    const auto count = [&](const spark* taken) {
      if (taken != nullptr) ++takers[static_cast<std::size_t>(taken - sparks.data())];
    };
    {
      const auto steal = [&](const std::stop_token& stop) {
        while (!stop.stop_requested()) count(steal_by_force(*tested));
      };
      const std::jthread first(steal);
      const std::jthread second(steal);
      for (std::size_t index = 0; index < sparks.size();) {
        for (const std::size_t end = index + 10; index < end; ++index) push(*tested, sparks[index]);
        while (const spark* taken = tested->pop()) count(taken);
      }
    }
    CHECK(std::ranges::all_of(takers, [](const auto& each) { return each == 1; }));
  }
}

TEST_SUITE_END();

} // namespace
} // namespace deque_test
