#include "tests/support/checks.hpp"
#include "topology/topology.hpp"

#include <hwloc.h>

#include <set>

using namespace tscope;
using namespace tscope::testing;

namespace {

using cpus = std::vector<unsigned>;

/// `machine` is in hwloc's synthetic notation, and `fast` in that of its lists.
cpus order_on(const char* machine, unsigned first, const cpus& allowed = {},
              const char* fast = nullptr) {
  hwloc_topology_t loaded = nullptr;
  REQUIRE(hwloc_topology_init(&loaded) == 0);
  REQUIRE(hwloc_topology_set_synthetic(loaded, machine) == 0);
  REQUIRE(hwloc_topology_load(loaded) == 0);
  if (fast != nullptr) {
    hwloc_bitmap_t kind = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(kind, fast);
    hwloc_cpukinds_register(loaded, kind, 1, 0, nullptr, 0);
    hwloc_bitmap_andnot(kind, hwloc_topology_get_topology_cpuset(loaded), kind);
    hwloc_cpukinds_register(loaded, kind, 0, 0, nullptr, 0);
    hwloc_bitmap_free(kind);
  }
  cpu_mask mask;
  for (unsigned cpu = 0; cpu < 512; ++cpu)
    if (allowed.empty() || std::ranges::count(allowed, cpu) != 0) mask.add(cpu);
  return topology(loaded).filling_order(mask, first);
}

/// What follows `label` on each line that has it.
strings masks(const outcome& result, const std::string& label) {
  strings found;
  for (const std::string& line : lines_of(result.out))
    if (line.starts_with(label + " ")) found.push_back(line.substr(label.size() + 1));
  return found;
}

void check_each_on_its_own_cpu(const strings& engines, std::size_t count) {
  CHECK(std::set(engines.begin(), engines.end()).size() == count);
  for (const std::string& mask : engines) CHECK(!contains(mask, ","));
}

unsigned cpu_count() {
  return cpu_mask::of_this_thread().count();
}

} // namespace

TEST_SUITE_BEGIN("topology");

TEST_CASE("cores fill before their sibling threads, near ones first") {
  CHECK(order_on("package:2 core:2 pu:2", 0) == cpus{0, 2, 4, 6, 1, 3, 5, 7});
  CHECK(order_on("package:2 core:2 pu:2", 7) == cpus{7, 4, 0, 2, 6, 5, 1, 3});
  CHECK(order_on("package:2 l3:2 core:2 pu:1", 6) == cpus{6, 7, 4, 5, 0, 1, 2, 3});
}

TEST_CASE("CPUs go by the kernel's numbers, which interleave siblings") {
  CHECK(order_on("package:2 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)", 2) ==
        cpus{2, 3, 0, 1, 6, 7, 4, 5});
}

TEST_CASE("fast cores come first, even before the caller's, and slow ones before any sibling") {
  CHECK(order_on("package:1 core:4 pu:2", 1, {}, "4-7") == cpus{4, 6, 1, 2, 5, 7, 0, 3});
  CHECK(order_on("package:1 core:4 pu:1", 3, {}, "2-3") == cpus{3, 2, 0, 1});
}

TEST_CASE("only allowed CPUs are used") {
  CHECK(order_on("package:2 core:2 pu:2", 5, {1, 4, 5, 7}) == cpus{5, 7, 1, 4});
  CHECK(order_on("package:2 core:2 pu:2", 0, {2, 3, 6}) == cpus{2, 6, 3});
}

TEST_CASE("a large machine gets each CPU once, starting with the caller's") {
  const cpus order = order_on("package:4 numa:2 l3:2 core:8 pu:4", 301);
  CHECK(order.front() == 301);
  CHECK(std::set(order.begin(), order.end()).size() == 512);
  std::set<unsigned> cores;
  for (std::size_t index = 0; index < 128; ++index) cores.insert(order[index] / 4);
  CHECK(cores.size() == 128);
}

TEST_CASE("engines get a CPU each, and the caller gets its mask back") {
  // By number, since this machine may have a quota.
  const traced_run run(scenario("engine_cpus"), {fmt::format("TSCOPE_ENGINES={}", cpu_count())});
  check_each_on_its_own_cpu(masks(run.result, "engine"), cpu_count());
  CHECK(masks(run.result, "after") == masks(run.result, "before"));
}

TEST_CASE("engines run unpinned when asked to, or when they do not fit") {
  for (const std::string& setting :
       {std::string("TSCOPE_PIN=off"), fmt::format("TSCOPE_ENGINES={}", cpu_count() + 1)}) {
    const traced_run run(scenario("engine_cpus"),
                         {setting, fmt::format("TSCOPE_ENGINES={}", cpu_count())});
    REQUIRE(masks(run.result, "engine").size() >= cpu_count());
    for (const std::string& mask : masks(run.result, "engine"))
      CHECK(mask == masks(run.result, "before").at(0));
  }
}

TEST_CASE("under taskset with 8 engines, nothing leaves the mask") {
  unsigned last = max_cpus - 1;
  while (!cpu_mask::of_this_thread().has(last)) --last;
  const traced_run run(
      {"taskset", "-c", std::to_string(last), built("tests/scenarios"), "engine_cpus"},
      {"TSCOPE_ENGINES=8", "TSCOPE_PIN=on"});
  check_valid(run.log);
  CHECK(masks(run.result, "engine") == strings(8, std::to_string(last)));
  for (const event& each : run.log.all(id_of("cpu_offset")))
    CHECK(get<"cpu_offset", "cpu">(each) == last);
}

TEST_CASE("the flusher does not inherit a pinned thread's one CPU") {
  CHECK(masks(traced_run(scenario("first_event_on_one_cpu")).result, "flusher") ==
        strings{std::to_string(cpu_count())});
}

TEST_CASE("other threads are pinned only with TSCOPE_PIN=on") {
  if (skips(cpu_count() < 2, "it needs two CPUs")) return;
  const traced_run free(scenario("plain_thread_cpus"));
  const strings whole_mask = masks(free.result, "after");
  CHECK(masks(free.result, "engine") == strings(2, whole_mask.at(0)));
  const traced_run pinned(scenario("plain_thread_cpus"), {"TSCOPE_PIN=on"});
  check_each_on_its_own_cpu(masks(pinned.result, "engine"), 2);
  CHECK(masks(pinned.result, "after") == whole_mask);
}

TEST_SUITE_END();
