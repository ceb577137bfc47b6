// Prints what the runtime API returns, edge cases included. `api NAME` runs one section; recordings/NAME.txt holds
// what an H100 printed. `api` alone lists the sections.

#include <cstring>

#include "contexts.cuh"
#include "device.cuh"
#include "driver.cuh"
#include "driver_api.cuh"
#include "edges.cuh"
#include "faults.cuh"
#include "graphs.cuh"
#include "launches.cuh"
#include "memory.cuh"
#include "streams.cuh"
#include "textures.cuh"
#include "waiting.cuh"

int main(int argc, char** argv) {
#define SECTION(name) {#name, name}
  const struct {
    const char* name;
    void (*run)();
  } sections[] = {SECTION(properties),
                  SECTION(device_calls),
                  SECTION(errors),
                  SECTION(threads),
                  SECTION(allocation),
                  SECTION(copies),
                  SECTION(pitched),
                  SECTION(symbols),
                  SECTION(pools),
                  SECTION(launches),
                  SECTION(attributes),
                  SECTION(cooperative),
                  SECTION(clusters),
                  SECTION(printing),
                  SECTION(streams),
                  SECTION(events),
                  SECTION(graphs),
                  SECTION(capture),
                  SECTION(textures),
                  SECTION(tensor_maps),
                  SECTION(libraries),
                  SECTION(driver),
                  SECTION(illegal_address),
                  SECTION(misaligned_address),
                  SECTION(assertion),
                  SECTION(trapping),
                  SECTION(contexts),
                  SECTION(cold_threads),
                  SECTION(foreign_capture),
                  SECTION(driver_modules),
                  SECTION(driver_memory),
                  SECTION(waiting),
                  SECTION(graph_memory),
                  SECTION(late_settings),
                  SECTION(cluster_directives)};
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const auto& section : sections) {
    if (argc == 1) std::puts(section.name);
    if (argc == 2 && std::strcmp(argv[1], section.name) == 0) section.run();
  }
}
