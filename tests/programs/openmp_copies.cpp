// Tasks whose data has a copy constructor and a wide alignment. It prints what it counted.
#include <atomic>
#include <cstdint>
#include <cstdio>

// Clang warns of the code that it makes for any taskloop.
#pragma GCC diagnostic ignored "-Wsign-conversion"

namespace {

std::atomic<long> copies;
std::atomic<long> alive;
std::atomic<long> misplaced;

struct alignas(256) tracked {
  explicit tracked(long first) : value(first) { ++alive; }
  tracked(const tracked& other) : value(other.value) {
    ++copies;
    ++alive;
  }
  tracked& operator=(const tracked&) = delete;
  ~tracked() { --alive; }

  /// A copy that was moved by memcpy would no longer know its place.
  [[nodiscard]] long read() const {
    if (place != this || reinterpret_cast<std::uintptr_t>(this) % alignof(tracked) != 0)
      ++misplaced;
    return value;
  }

  long value;
  const tracked* place = this;
};

long sum_of_tasks() {
  std::atomic<long> sum = 0;
  const tracked data(7);
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    // So many that libgomp also runs some at once for want of room.
    for (int each = 0; each < 500; ++each) {
#pragma omp task firstprivate(data) if (each % 3 != 0)
      sum += data.read();
    }
#pragma omp taskloop firstprivate(data) num_tasks(4)
    for (long each = 0; each < 8; ++each) sum += data.read();
  }
  return sum;
}

} // namespace

int main() {
  const long sum = sum_of_tasks();
  return std::printf("%ld %ld %ld %ld\n", sum, copies.load(), alive.load(), misplaced.load()) < 0
             ? 1
             : 0;
}
