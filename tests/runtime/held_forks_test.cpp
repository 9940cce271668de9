// The folding that an engine does itself, against that of its folder alone.
#include "tests/support/tool_checks.hpp"
#include "trace/fold/folder.hpp"
#include "trace/fold/own_events.hpp"

#include <random>

namespace held_forks_test {
namespace {

using namespace tscope::testing;
using tscope::eventlog::encode;
using tscope::trace::folder;
using tscope::trace::held_forks;

/// Makes random forks, and writes them as an engine does, with or without holding them.
class forker {
public:
  forker(unsigned seed, bool can_hold) : random_(seed), can_hold_(can_hold) {
    at_ = encode<"grain">(at_, time_, grain, 0);
    at_ = encode<"context_run">(at_, time_, 1);
    for (int round = 0; round < 5; ++round) fork_and_join(1 + random_() % 600, 0);
    write_held();
  }

  [[nodiscard]] std::string_view events() const { return {buffer_.data(), at_}; }

private:
  static constexpr std::uint64_t grain = 3'000;

  void fork_and_join(std::uint64_t leaves, int depth) {
    if (leaves == 1 || depth == 50) return;
    const std::uint64_t id = ++last_id_;
    const auto spark = static_cast<std::uint32_t>(id + 7);
    // The last shares a slot with the first.
    const std::uint32_t site = std::array{1U, 1U, 1U, 1U, 2U, 2U, 0U, 9U}[random_() % 8];
    const std::uint64_t first = random_() % 2 == 0 ? leaves - 1 : 1 + random_() % (leaves - 1);

    pass_time();
    if (can_hold_ && !std::exchange(holds_, true)) held_->begin(time_);
    if (holds_) held_->add(site);
    if (holds_ && held_->has_room_for(site)) {
      held_->fork(id, site, spark, time_);
    } else {
      write_held();
      at_ = encode<"conjunction_begin">(at_, time_, id, site);
      at_ = encode<"spark_create">(at_, time_);
      at_ = encode<"conjunction_spark">(at_, time_, id, spark);
    }
    fork_and_join(first, depth + 1);
    take_back(id, spark);
    fork_and_join(leaves - first, depth + 1);
    join(id);
  }

  void take_back(std::uint64_t id, std::uint32_t spark) {
    pass_time();
    if (holds_ && held_->can_take_back(id, spark)) {
      held_->take_back(id, time_);
      return;
    }
    write_held();
    at_ = encode<"conjunct_end">(at_, time_, id);
    at_ = encode<"spark_fizzle">(at_, time_, spark, 0);
  }

  void join(std::uint64_t id) {
    pass_time();
    if (holds_ && held_->can_join(id) && time_ - held_->forked_at() < grain) {
      held_->join(time_);
      return;
    }
    write_held();
    at_ = encode<"conjunct_end">(at_, time_, id);
    at_ = encode<"conjunction_end">(at_, time_, id);
  }

  /// Now and then with a deadline, or another call.
  void pass_time() {
    time_ += 1 + random_() % 20;
    const auto chance = random_() % 400;
    if (chance < 2) write_held();
    if (chance == 0) at_ = encode<"message">(at_, time_++, std::string_view("between"));
  }

  void write_held() {
    if (!std::exchange(holds_, false)) return;
    const char* const start = std::exchange(at_, held_->encode(at_, 0));
    CHECK(std::cmp_less_equal(at_ - start, held_forks::max_size));
  }

  std::mt19937 random_;
  bool can_hold_;
  bool holds_ = false;
  std::uint64_t time_ = 1;
  std::uint64_t last_id_ = 0;
  std::unique_ptr<held_forks> held_ = std::make_unique<held_forks>();
  std::vector<char> buffer_ = std::vector<char>(std::size_t{2} << 20U);
  char* at_ = buffer_.data();
};

/// Sorted, since sites are summed in the order in which the folder has met them.
strings folded_events(std::string_view events) {
  const auto tested = std::make_unique<folder>(0, tscope::trace::mark{});
  std::vector<char> room(3 * folder::least_room);
  const char* const end =
      tested->flush(tested->take(events, room.data(), room.data() + room.size()));
  REQUIRE(events.empty());
  strings kept;
  for (const char* each = room.data(); each != end; each += kept.back().size())
    kept.emplace_back(each, tscope::trace::size_at(each));
  std::ranges::sort(kept);
  return kept;
}

TEST_SUITE_BEGIN("held-forks");

TEST_CASE("forks that an engine has held make the very events that they would have made") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    const forker holder(seed, true);
    const forker plain(seed, false);
    CHECK(folded_events(holder.events()) == folded_events(plain.events()));
    CHECK(holder.events() != plain.events());
  }
}

TEST_CASE("the forks of an engine that has fallen silent are in the log, and only once") {
  const workbench bench;
  // fib(15) has 986 forks, and fib(10) has 88. The other two are long.
  for (const auto& [ending, forks] :
       {std::pair{"exit", 986 + 2}, {"kill", 986 + 2}, {"return", 986 + 88 + 2}}) {
    CAPTURE(ending);
    // An exit on a context's stack hides what the scheduler has from the search for leaks.
    bench.out(fmt::format("ASAN_OPTIONS=detect_leaks=0 TSCOPE_GRAIN=100ms TSCOPE_OUTPUT=log "
                          "scenarios end_beside_held_forks {}",
                          ending));
    CHECK(bench.valid("log").count(id_of("folded_forks")) == 0);
    CHECK(bench.figures("[.sites[].sparks] | add") == std::to_string(forks));
  }
}

TEST_CASE("a signal in the middle of a held fork leaves a valid log") {
  const workbench bench;
  for (int round = 0; round < 10; ++round) {
    bench.sh("rm -f log; TSCOPE_GRAIN=100us TSCOPE_ENGINES=2 TSCOPE_OUTPUT=log scenarios fib 60 &"
             "until ts-dump log 2> said | grep -q folded_counts; do :; done; kill $!; wait");
    CHECK(bench.valid("log").ending() == "log ends: SIGTERM");
    CHECK(bench.figures(".work_ns <= 2 * .elapsed_ns") == "true");
  }
}

TEST_SUITE_END();

} // namespace
} // namespace held_forks_test
