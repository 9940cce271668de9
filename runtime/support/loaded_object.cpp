#include "support/loaded_object.hpp"

#include <algorithm>
#include <span>

#include <dlfcn.h>
#include <link.h>

namespace tscope {

#ifdef DLFO_STRUCT_HAS_EH_DBASE

loaded_object object_at(const void* address) {
  dl_find_object found{};
  if (_dl_find_object(const_cast<void*>(address), &found) != 0) return {};
  return {found.dlfo_link_map->l_name, found.dlfo_link_map->l_addr,
          reinterpret_cast<std::uintptr_t>(found.dlfo_map_start),
          reinterpret_cast<std::uintptr_t>(found.dlfo_map_end),
          static_cast<const char*>(found.dlfo_eh_frame)};
}

#else

loaded_object object_at(const void* address) {
  struct search {
    const void* address;
    loaded_object found;
  } state{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* argument) {
        loaded_object each{object->dlpi_name, object->dlpi_addr, ~std::uintptr_t{0}, 0};
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type == PT_GNU_EH_FRAME)
            each.frame_index = reinterpret_cast<const char*>(each.bias + segment.p_vaddr);
          if (segment.p_type != PT_LOAD) continue;
          each.start = std::min<std::uintptr_t>(each.start, each.bias + segment.p_vaddr);
          each.end =
              std::max<std::uintptr_t>(each.end, each.bias + segment.p_vaddr + segment.p_memsz);
        }
        auto& wanted = *static_cast<search*>(argument);
        if (!each.has(wanted.address)) return 0;
        wanted.found = each;
        return 1;
      },
      &state);
  return state.found;
}

#endif

} // namespace tscope
