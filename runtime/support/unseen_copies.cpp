// For the libraries that ts-record brings into a program, whose calls the linker's --wrap sends
// here.
//
// ThreadSanitizer intercepts memcpy and its kin in every library, but cannot see the atomics that
// order ours, so it would report races in a program that has none. It leaves the checked forms
// alone.
#include <cstddef>

// Under other names, or the compiler would turn them back into the plain forms.
extern "C" {
void* checked_copy(void* to, const void* from, std::size_t size,
                   std::size_t room) __asm__("__memcpy_chk");
void* checked_move(void* to, const void* from, std::size_t size,
                   std::size_t room) __asm__("__memmove_chk");
void* checked_fill(void* to, int byte, std::size_t size, std::size_t room) __asm__("__memset_chk");
}

#pragma GCC visibility push(hidden)
void* unseen_copy(void* to, const void* from, std::size_t size) __asm__("__wrap_memcpy");
void* unseen_move(void* to, const void* from, std::size_t size) __asm__("__wrap_memmove");
void* unseen_fill(void* to, int byte, std::size_t size) __asm__("__wrap_memset");
#pragma GCC visibility pop

void* unseen_copy(void* to, const void* from, std::size_t size) {
  return checked_copy(to, from, size, size);
}

void* unseen_move(void* to, const void* from, std::size_t size) {
  return checked_move(to, from, size, size);
}

void* unseen_fill(void* to, int byte, std::size_t size) {
  return checked_fill(to, byte, size, size);
}
