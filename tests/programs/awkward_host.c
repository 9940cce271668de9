/* Programs that ts-record could harm: awkward-host MODE. Each exits with 0 if all was as untraced.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static int run_and_join(void* (*body)(void*), void* argument, const pthread_attr_t* attributes) {
  pthread_t thread;
  return pthread_create(&thread, attributes, body, argument) || pthread_join(thread, NULL);
}

static void* nap(void* result) {
  usleep(1);
  return result;
}

static int small_stack(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
  return run_and_join(nap, NULL, &attributes);
}

static void* nap_late(void* result) {
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 50;) {
  }
  usleep(2);
  return result;
}

/* Nothing orders the two naps, so the tracer's work for one must not look like a race with the
 * other's. */
static int nap_apart(void) {
  pthread_t early;
  if (pthread_create(&early, NULL, nap, NULL) != 0) return 1;
  return run_and_join(nap_late, NULL, NULL) || pthread_join(early, NULL);
}

static void* nap_until_cancelled(void* result) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (int round = 0; round < 3; ++round) usleep(0);
  return result;
}

static int cancel_anywhere(void) {
  for (unsigned round = 0; round < 500; ++round) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, nap_until_cancelled, NULL) != 0) return 1;
    usleep(round % 200);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
  }
  return 0;
}

static int adopt_orphans(void) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return execl("/proc/self/exe", "awkward-host", "has-no-child", NULL);
}

static int has_no_child(void) {
  return waitpid(-1, NULL, WNOHANG) != -1;
}

static int clear_environment(void) {
  clearenv();
  return fork() != 0 && wait(NULL) < 0;
}

static void exit_now(int signal_number) {
  exit(signal_number != SIGALRM); /* NOLINT(bugprone-signal-handler) */
}

static int exit_in_handler(void) {
  (void)signal(SIGALRM, exit_now);
  ualarm(2000, 0);
  while (prctl(PR_SET_NAME, "renamed") == 0) {
  }
  return 1;
}

static void* die_holding(void* mutex) {
  pthread_mutex_lock(mutex);
  return NULL;
}

static int robust_mutex(void) {
  pthread_mutexattr_t attributes;
  pthread_mutex_t mutex;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mutex, &attributes);
  if (run_and_join(die_holding, &mutex, NULL) || pthread_mutex_lock(&mutex) != EOWNERDEAD) return 1;
  pthread_mutex_unlock(&mutex);
  for (int attempt = 0; attempt < 2; ++attempt)
    if (pthread_mutex_lock(&mutex) != ENOTRECOVERABLE) return 1;
  return 0;
}

static int give_seven(void* unused) {
  return nap(unused) == NULL ? 7 : 0;
}

static int c11_thread(void) {
  thrd_t thread;
  int result = 0;
  return thrd_create(&thread, give_seven, NULL) != thrd_success ||
         thrd_join(thread, &result) != thrd_success || result != 7;
}

/* Counts the signals that it has sent to its group through a child, up to one sent to ts-record
 * alone. */
static int group_signal(void) {
  sigset_t both;
  int count = 0;
  int number = 0;
  sigemptyset(&both);
  sigaddset(&both, SIGRTMIN);
  sigaddset(&both, SIGRTMIN + 1);
  sigprocmask(SIG_BLOCK, &both, NULL);
  const pid_t recorder = getppid();
  if (fork() == 0) _exit(kill(0, SIGRTMIN) || kill(recorder, SIGRTMIN + 1));
  while (sigwait(&both, &number) == 0 && number == SIGRTMIN) ++count;
  return count != 1;
}

/* A line of /proc/self/status, in kilobytes. */
static long kilobytes_of(const char* name) {
  char line[256];
  long size = -1;
  FILE* status = fopen("/proc/self/status", "r");
  if (status == NULL) return -1;
  while (fgets(line, sizeof line, status) != NULL)
    if (strncmp(line, name, strlen(name)) == 0) size = strtol(line + strlen(name), NULL, 10);
  return fclose(status) == 0 ? size : -1;
}

static int is_resident(void* page) {
  unsigned char state = 0;
  return mincore(page, 1, &state) == 0 && (state & 1) != 0;
}

static void* map(size_t size) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int lock_memory(void) {
  void* before = map(1 << 20);
  madvise(before, 1 << 20, MADV_RANDOM);
  if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) return 1;
  void* after = map(1 << 20);
  if (!is_resident(before) || !is_resident(after) || small_stack() != 0) return 2;
  return kilobytes_of("VmLck:") > 6000 || kilobytes_of("VmRSS:") > 8000 ? 3 : 0;
}

static int lock_too_much(void) {
  return map(8 << 20) == MAP_FAILED || mlockall(MCL_CURRENT) == 0 || errno != ENOMEM ||
         kilobytes_of("VmLck:") != 0;
}

static int map_a_gigabyte(void) {
  return map(1 << 30) == MAP_FAILED;
}

static int spawn_static(void) {
  char* arguments[] = {"static", NULL};
  int status = 0;
  pid_t child = 0;
  if (posix_spawn(&child, "./static", NULL, NULL, arguments, environ) != 0) return 1;
  return waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : 1;
}

static int execl_static(void) {
  return execle("./static", "static", "one", "two", NULL, environ);
}

static void exec_true(int signal_number) {
  (void)signal_number;
  execlp("true", "true", NULL); /* NOLINT(bugprone-signal-handler) */
}

/* As a crash handler does, with the size that SIGSTKSZ used to have, and a guard below. */
static int exec_on_signal_stack(void) {
  char* pages = map(4096 + 8192);
  const stack_t stack = {.ss_sp = pages + 4096, .ss_size = 8192};
  const struct sigaction action = {.sa_handler = exec_true, .sa_flags = SA_ONSTACK};
  mprotect(pages, 4096, PROT_NONE);
  return sigaltstack(&stack, NULL) || sigaction(SIGUSR1, &action, NULL) || raise(SIGUSR1) || 1;
}

static int exec_locked_file(void) {
  const struct flock whole = {.l_type = F_RDLCK};
  if (fcntl(open("/proc/self/exe", O_RDONLY), F_SETLK, &whole) != 0) return 1;
  return execl("/proc/self/exe", "awkward-host", "holds-lock", NULL);
}

static int holds_lock(void) {
  struct flock whole = {.l_type = F_WRLCK};
  return fcntl(open("/proc/self/exe", O_RDONLY), F_OFD_GETLK, &whole) || whole.l_type != F_RDLCK;
}

static void* load_and_unload(void* unused) {
  for (;;) dlclose(dlopen(NULL, RTLD_LAZY));
  return unused;
}

static int fork_while_unloading(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, load_and_unload, NULL) != 0) return 1;
  for (int round = 0; round < 100; ++round) {
    int status = 0;
    if (fork() == 0) _exit(alarm(20) || dlclose(dlopen(NULL, RTLD_LAZY)));
    if (wait(&status) < 0 || status != 0) return 1;
  }
  return 0;
}

static void work_for_50_ms(void* unused) {
  (void)unused;
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;) {
  }
}

static void* sleep_until_cancelled(void* unused) {
  pthread_cleanup_push(work_for_50_ms, NULL);
  sleep(100);
  pthread_cleanup_pop(0);
  return unused;
}

static int clean_up_after_cancel(void) {
  pthread_t thread;
  return pthread_create(&thread, NULL, sleep_until_cancelled, NULL) || pthread_cancel(thread) ||
         pthread_join(thread, NULL);
}

/* Otherwise the C library locks each stream and the heap, which makes getc four times as slow. */
static int is_single_threaded(void) {
  return !__libc_single_threaded;
}

static int refused_calls(void) {
  FILE* volatile none = NULL;
  char byte = 0;
  sem_t free_one;
  pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
  const struct timespec too_long = {0, 1000000000};
  const struct timespec now = {0, 0};
  sem_init(&free_one, 0, 1);
  int ends[2];
  struct pollfd* volatile unmapped = (struct pollfd*)8; /* NOLINT(*-int-to-ptr, *-FixedAddr*) */
  return pipe(ends) != 0 || poll(unmapped, 1, 1) != -1 || fwrite(&byte, 1, 0, none) != 0 ||
         sem_timedwait(&free_one, &too_long) == 0 ||
         sem_clockwait(&free_one, CLOCK_BOOTTIME, &now) == 0 ||
         pthread_rwlock_timedwrlock(&table, &too_long) != EINVAL;
}

/* Each of its waits has a stack of its own. */
__attribute__((noinline)) static int branch(int depth) {
  if (depth == 0) return usleep(0) + 1;
  volatile int leaves = branch(depth - 1);
  leaves += branch(depth - 1);
  return leaves;
}

static int wait_in_recursion(void) {
  return branch(11) != 2048;
}

#define ALLOW(call)                                                                                \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                           \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* It copies its input, and any system call that it does not need for that is fatal. */
static int confined(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      ALLOW(read),
      ALLOW(write),
      ALLOW(futex),
      ALLOW(getpid),
      ALLOW(gettid),
      ALLOW(clock_gettime),
      ALLOW(rt_sigprocmask),
      ALLOW(exit_group),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  const struct sock_fprog filter = {.len = sizeof rules / sizeof *rules, .filter = rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
    return 1;
  char byte = 0;
  while (read(0, &byte, 1) == 1)
    if (write(1, &byte, 1) != 1) return 1;
  return 0;
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    int (*run)(void);
  } modes[] = {{"small-stack", small_stack},
               {"nap-apart", nap_apart},
               {"cancel-anywhere", cancel_anywhere},
               {"adopt-orphans", adopt_orphans},
               {"has-no-child", has_no_child},
               {"clear-environment", clear_environment},
               {"exit-in-handler", exit_in_handler},
               {"robust-mutex", robust_mutex},
               {"c11-thread", c11_thread},
               {"group-signal", group_signal},
               {"lock-memory", lock_memory},
               {"lock-too-much", lock_too_much},
               {"map-a-gigabyte", map_a_gigabyte},
               {"exec-on-signal-stack", exec_on_signal_stack},
               {"exec-locked-file", exec_locked_file},
               {"holds-lock", holds_lock},
               {"fork-while-unloading", fork_while_unloading},
               {"clean-up-after-cancel", clean_up_after_cancel},
               {"is-single-threaded", is_single_threaded},
               {"refused-calls", refused_calls},
               {"wait-in-recursion", wait_in_recursion},
               {"confined", confined},
               {"spawn-static", spawn_static},
               {"execl-static", execl_static}};
  for (size_t index = 0; count == 2 && index < sizeof modes / sizeof *modes; ++index)
    if (strcmp(arguments[1], modes[index].name) == 0) return modes[index].run();
  return 2;
}
