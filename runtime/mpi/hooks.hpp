// What libtscope-mpi needs of the adapters. It is a library apart, which only ranks get, so that no
// other program finds MPI's symbols. This is no public interface: the symbol's number changes with
// it.
#pragma once

#include "format/mpi_calls.hpp"

namespace tscope {

struct mpi_hooks {
  /// The first of all, which is the program's own copy of a variable, or the first after
  /// libtscope-mpi's. Null if there is none.
  const void* (*first_definition)(const char* name);
  const void* (*definition_after)(const void* library, const char* name);

  /// Whether `end_call` is due. With `meets_all`, no rank returns before all have made the call.
  bool (*begin_call)(eventlog::mpi_call call, const void* caller, bool meets_all);
  void (*end_call)(eventlog::mpi_call call);
  /// After a test or a probe that found nothing.
  void (*note_call_in_vain)(const void* caller);
};

} // namespace tscope

extern "C" [[gnu::visibility("default")]] const tscope::mpi_hooks tscope_mpi_hooks_1;
