// Three stages that hand blocks of numbers on through futures: sieve the primes, keep those that
// start a long Collatz chain, and add them up. A stage that must wait suspends its context.
//
//   pipeline [BLOCKS]
#include <tscope/parallel.hpp>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace {

using numbers = std::vector<std::uint64_t>;

constexpr std::uint64_t block_size = 200'000;

struct block {
  tscope::future<numbers> primes{"primes"};
  tscope::future<numbers> long_starters{"long starters"};
};

numbers primes_from(std::uint64_t first) {
  TSCOPE_SCOPE("sieve");
  const std::uint64_t end = first + block_size;
  std::vector<bool> is_composite(block_size);
  for (std::uint64_t factor = 2; factor * factor < end; ++factor)
    for (std::uint64_t multiple = std::max(factor, (first + factor - 1) / factor) * factor;
         multiple < end; multiple += factor)
      is_composite[multiple - first] = true;
  numbers primes;
  for (std::uint64_t number = std::max<std::uint64_t>(first, 2); number < end; ++number)
    if (!is_composite[number - first]) primes.push_back(number);
  return primes;
}

numbers with_long_chains(numbers candidates) {
  TSCOPE_SCOPE("collatz");
  std::erase_if(candidates, [](std::uint64_t number) {
    unsigned steps = 0;
    for (; number != 1; ++steps) number = number % 2 == 0 ? number / 2 : 3 * number + 1;
    return steps < 300;
  });
  return candidates;
}

} // namespace

int main(int argc, char** argv) {
  std::vector<block> blocks(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 40);
  std::uint64_t total = 0;

  const auto sieve = [&] {
    for (std::size_t index = 0; index < blocks.size(); ++index)
      blocks[index].primes.set(primes_from(index * block_size));
    TSCOPE_MARKER("all sieved");
  };
  const auto filter = [&] {
    for (block& each : blocks)
      each.long_starters.set(with_long_chains(std::move(each.primes.get())));
  };
  const auto add_up = [&] {
    for (block& each : blocks) {
      const numbers& starters = each.long_starters.get();
      total = std::accumulate(starters.begin(), starters.end(), total);
    }
  };

  tscope::scheduler pool;
  pool.run([&] { tscope::par(sieve, filter, add_up); });
  std::printf("primes below %zu with Collatz chains of 300 steps or more add up to %ju\n",
              blocks.size() * block_size, std::uintmax_t{total});
}
