// Counts the distinct words of a made-up text. As it stands it scales badly, and docs/guide.md
// shows how to find out why.
//
//   word-count [repaired]
#include <tscope/parallel.hpp>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr std::size_t page_count = 400;
constexpr std::size_t words_per_page = 8000;

using page = std::vector<std::string>;

page write_page(std::size_t number) {
  std::mt19937_64 random(number);
  std::lognormal_distribution<double> rank(6, 2);
  page words(words_per_page);
  for (std::string& word : words) word = std::to_string(std::floor(rank(random)));
  return words;
}

std::size_t distinct_words(page& words) {
  std::ranges::sort(words);
  return words.size() - std::ranges::unique(words).size();
}

} // namespace

int main(int argc, char** /*argv*/) {
  const bool is_repaired = argc > 1;
  std::vector<page> pages(page_count);
  std::vector<std::size_t> counts(page_count);

  tscope::scheduler pool;
  pool.run([&] {
    {
      TSCOPE_SCOPE("load");
      const auto load = [&](std::size_t number) { pages[number] = write_page(number); };
      if (is_repaired)
        tscope::parallel_for(0, page_count, load);
      else
        for (std::size_t number = 0; number < page_count; ++number) load(number);
    }
    tscope::parallel_for(
        0, page_count, [&](std::size_t number) { counts[number] = distinct_words(pages[number]); });
  });
  std::printf("%zu distinct words a page\n",
              std::reduce(counts.begin(), counts.end()) / page_count);
}
