#include <tscope/parallel.hpp>

int main() {
  tscope::future<const char*> text;
  tscope::scheduler(2).run(
      [&] { tscope::par([&] { text.set("installed"); }, [&] { TSCOPE_MESSAGE(text.get()); }); });
}
