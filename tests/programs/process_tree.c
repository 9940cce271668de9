/* Processes of known shapes, for ts-record --tree. The first argument names the shape. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char* const own_path = "/proc/thread-self/exe";
static char* own_name;

static long used_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

__attribute__((noinline)) static void crunch(long microseconds) {
  for (const long end = used_us() + microseconds; used_us() < end;)
    for (volatile int each = 0; each < 20000; ++each) {
    }
}

static long number_in(const char* text) {
  return strtol(text, NULL, 10);
}

/* Runs a command, and writes the nanoseconds of CPU time that both have used to the file "used". */
static int account(char** command) {
  pid_t child = 0;
  int status = 0;
  struct rusage used;
  if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0 ||
      wait4(child, &status, 0, &used) != child)
    return 1;
  const long total_us = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 +
                        used.ru_utime.tv_usec + used.ru_stime.tv_usec + used_us();
  FILE* file = fopen("used", "w");
  return file == NULL || fprintf(file, "%ld000", total_us) < 0 || fclose(file) != 0 || status != 0;
}

/* A stage of a pipeline, which takes so long over each of 400 blocks. */
static int stage(long microseconds, const char* place) {
  static char block[16384];
  for (int count = 0; count < 400; ++count) {
    if (strcmp(place, "first") != 0 && fread(block, sizeof block, 1, stdin) != 1) return 1;
    crunch(microseconds);
    if (strcmp(place, "last") != 0 && write(STDOUT_FILENO, block, sizeof block) < 0) return 1;
  }
  return 0;
}

static pid_t spawn_shape(const char* shape, unsigned first, unsigned second) {
  char words[2][16];
  (void)snprintf(words[0], sizeof words[0], "%u", first);
  (void)snprintf(words[1], sizeof words[1], "%u", second);
  char* arguments[] = {own_name, (char*)shape, words[0], words[1], NULL};
  pid_t child = 0;
  if (posix_spawn(&child, own_path, NULL, NULL, arguments, environ) != 0) _exit(1);
  return child;
}

static int many(long count) {
  for (long each = 0; each < count; ++each) {
    if (each >= 2) wait(NULL);
    spawn_shape("spin", 0, (unsigned)each);
  }
  while (wait(NULL) > 0) {
  }
  return 0;
}

static void* exec_from_thread(void* unused) {
  execl(own_path, own_name, "spin", "2", (char*)NULL);
  return unused;
}

static void* work_in_thread(void* unused) {
  crunch(3000);
  return unused;
}

static void through_pipe(void) {
  int ends[2];
  static char block[8192];
  if (pipe(ends) != 0) _exit(1);
  const int is_writer = fork() == 0;
  close(ends[is_writer ? 0 : 1]);
  for (int count = 0; is_writer && count < 40 && write(ends[1], block, sizeof block) > 0; ++count)
    crunch(100);
  if (is_writer) _exit(0);
  while (read(ends[0], block, sizeof block) > 0) crunch(50);
  close(ends[0]);
}

/* Every way of starting, waiting and ending, in an order that the seed chooses. */
static void at_random(unsigned seed, unsigned depth) { /* NOLINT(misc-no-recursion) */
  pthread_t thread;
  for (int steps = 0; steps < 6; ++steps) {
    const unsigned next = (unsigned)rand_r(&seed);
    switch (next % (depth != 0 ? 9 : 4)) {
    case 0: crunch(next % 8000); break;
    case 1: usleep(next % 30000); break;
    case 2: through_pipe(); break;
    case 3:
      pthread_create(&thread, NULL, work_in_thread, NULL);
      next % 8 < 4 ? pthread_join(thread, NULL) : pthread_detach(thread);
      break;
    case 4: spawn_shape("random", next, depth - 1); break;
    case 5: kill(spawn_shape("spin", 50, 0), SIGKILL); break;
    case 6: wait(NULL); break;
    case 7: (void)!system("true"); break; /* NOLINT(bugprone-command-processor) */
    default: waitpid(spawn_shape("random", next, depth - 1), NULL, 0);
    }
  }
  const int ending = depth == 3 ? 0 : rand_r(&seed) % 4;
  while (ending != 1 && wait(NULL) > 0) {
  }
  if (ending == 2) pthread_create(&thread, NULL, exec_from_thread, NULL);
  if (ending == 3) pthread_create(&thread, NULL, work_in_thread, NULL);
  if (ending >= 2) pthread_exit(NULL);
}

#define ALLOW(call)                                                                                \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* Prints what each kind of wait gives. In the end, any other system call would kill it. */
static int waits(void) {
  int status = 0;
  siginfo_t info = {0};
  const pid_t stopped = fork();
  if (stopped == 0) _exit(raise(SIGSTOP) + 3);
  printf("%d ", waitpid(stopped, &status, WUNTRACED) == stopped && WIFSTOPPED(status));
  printf("%d ", waitpid(stopped, NULL, WNOHANG));
  kill(stopped, SIGCONT);
  printf("%d ", waitid(P_PID, (id_t)stopped, &info, WEXITED | WNOWAIT) + info.si_status);
  printf("%d ", wait3(&status, 0, NULL) == stopped ? WEXITSTATUS(status) : -1);
  printf("%d ", wait(&status) == -1 && errno == ECHILD);
  printf("%d\n", dup(0));
  (void)fflush(stdout);

  if (fork() == 0) _exit(5);
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)), ALLOW(SYS_wait4),
      ALLOW(SYS_exit_group), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) return 1;
  wait(&status);
  _exit(WEXITSTATUS(status));
}

__attribute__((noinline)) static void with_signals_blocked(long milliseconds) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  crunch(1000 * milliseconds);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void* idle(void* unused) {
  while (usleep(100000) == 0) {
  }
  return unused;
}

static int with_idle_helpers(long milliseconds) {
  pthread_t thread;
  for (int count = 0; count < 4; ++count) pthread_create(&thread, NULL, idle, NULL);
  crunch(1000 * milliseconds);
  return 0;
}

int main(int argc, char** argv) {
  own_name = argv[0];
  const char* shape = argc > 1 ? argv[1] : "";
  const long first = argc > 2 ? number_in(argv[2]) : 0;
  if (strcmp(shape, "account") == 0) return account(argv + 2);
  if (strcmp(shape, "stage") == 0) return stage(first, argv[3]);
  if (strcmp(shape, "many") == 0) return many(first);
  if (strcmp(shape, "helped") == 0) return with_idle_helpers(first);
  if (strcmp(shape, "waits") == 0) return waits();
  if (strcmp(shape, "random") == 0) at_random((unsigned)first, (unsigned)number_in(argv[3]));
  if (strcmp(shape, "unreachable") == 0) with_signals_blocked(first);
  if (strcmp(shape, "spin") == 0 || strcmp(shape, "unreachable") == 0) crunch(1000 * first);
  return 0;
}
