// What libtscope-mpi needs of the adapters. It is a library apart, which only ranks get, so that no
// other program finds MPI's symbols. This is no public interface: the symbol's number changes with
// it.
#pragma once

#include "format/mpi_calls.hpp"
#include "support/message_note.hpp"

#include <span>

namespace tscope {

struct mpi_hooks {
  using notes = std::span<const message_note>;

  /// The first of all, which is the program's own copy of a variable, or the first after
  /// libtscope-mpi's. Null if there is none.
  const void* (*first_definition)(const char* name);
  const void* (*definition_after)(const void* library, const char* name);
  /// The name of the file that has the address.
  std::string_view (*file_with)(const void* address);
  /// As `elf_object::make_indirect`.
  void (*make_indirect)(const void* library, const void* (*resolver_of)(const void*));

  /// The rest are only for such a call. MPI's functions call each other, and only the outermost
  /// counts.
  bool (*is_traced_call)();
  void (*begin_call)(eventlog::mpi_call call, const void* caller, notes posts);
  void (*end_call)(notes ends);
  void (*note_messages)(notes more);
  void (*note_rank)(std::uint32_t rank);
  /// After a test or a probe that does not wait.
  void (*note_test)(const void* caller);
};

} // namespace tscope

extern "C" [[gnu::visibility("default")]] const tscope::mpi_hooks tscope_mpi_hooks_2;
