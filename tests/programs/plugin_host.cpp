// Knows nothing of tscope, which comes and goes with the plugin that it is given.
#include <thread>

#include <dlfcn.h>

int main(int /*argc*/, char** argv) {
  for (int round = 0; round < 2; ++round) {
    // The thread ends after the plugin has gone.
    std::thread([&] {
      void* plugin = dlopen(argv[1], RTLD_NOW);
      reinterpret_cast<void (*)()>(dlsym(plugin, "plugin_work"))();
      dlclose(plugin);
    }).join();
  }
  return dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == nullptr ? 0 : 1;
}
