// Draws the Mandelbrot set. Rows through its middle cost a hundred times more than those at the
// edge, which work stealing evens out.
//
//   mandelbrot [WIDTH [PICTURE.ppm]]
#include <tscope/parallel.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

namespace {

using pixel = std::array<unsigned char, 3>;

constexpr int max_steps = 600;

int steps_to_escape(double real, double imaginary) {
  double x = 0;
  double y = 0;
  int steps = 0;
  for (; steps < max_steps && x * x + y * y <= 4; ++steps) {
    const double next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  return steps;
}

pixel colour_for(int steps) {
  if (steps == max_steps) return {0, 0, 0};
  const double heat = std::log(steps) / std::log(max_steps);
  const auto channel = [](double level) { return static_cast<unsigned char>(255 * level); };
  return {channel(heat * heat), channel(heat), channel(std::sqrt(heat))};
}

} // namespace

int main(int argc, char** argv) {
  const std::size_t width = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1200;
  const char* path = argc > 2 ? argv[2] : "mandelbrot.ppm";
  const std::size_t height = width * 5 / 6;
  if (width < 6 || width > 30'000) {
    (void)std::fputs("usage: mandelbrot [WIDTH from 6 to 30000 [PICTURE.ppm]]\n", stderr);
    return 2;
  }

  std::vector<pixel> picture(width * height);
  const double step = 3.0 / static_cast<double>(width);
  std::ofstream file(path, std::ios::binary);

  tscope::scheduler pool;
  pool.run([&] {
    TSCOPE_MARKER("draw");
    tscope::parallel_for(0U, height, [&](std::size_t row) {
      TSCOPE_SCOPE("row");
      for (std::size_t column = 0; column < width; ++column)
        picture[row * width + column] = colour_for(steps_to_escape(
            static_cast<double>(column) * step - 2.2, static_cast<double>(row) * step - 1.25));
    });

    TSCOPE_MARKER("save");
    TSCOPE_SCOPE("save");
    file << "P6\n" << width << ' ' << height << "\n255\n";
    file.write(reinterpret_cast<const char*>(picture.data()), std::ssize(picture) * 3).flush();
  });

  if (!file) {
    std::perror(path);
    return 1;
  }
  std::printf("drew %zu x %zu pixels on %u engines into %s\n", width, height, pool.engines(), path);
}
