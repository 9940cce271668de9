#include <tscope/eventlog.hpp>

#include <iostream>

int main(int /*argc*/, char** argv) {
  tscope::log_reader log(argv[1]);
  while (const auto event = log.next())
    if (event->name == "message") std::cout << event->payload << '\n';
}
