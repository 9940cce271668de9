// mpi_job NAME [brief | SEED]: ranks whose faults are known. Rank 0 prints a sum. A brief run has a
// fifth of the work.
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static int rank;
static int size;
static long sum;
static double scale;

static double milliseconds_of(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

__attribute__((noinline)) static void solve(double milliseconds) {
  for (const double until = milliseconds_of(CLOCK_THREAD_CPUTIME_ID) + scale * milliseconds;
       milliseconds_of(CLOCK_THREAD_CPUTIME_ID) < until;)
    for (int step = 0; step < 100000; ++step) __asm__ volatile("");
}

static void add_up(void) {
  long own = rank + 1;
  long all = 0;
  MPI_Allreduce(&own, &all, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD); // the sum's line
  sum += all;
}

/// The last rank has five times the work of each other.
static void uneven(void) {
  for (int round = 0; round < 20; ++round) {
    solve(rank == size - 1 ? 25 : 5);
    add_up();
  }
}

static void hybrid(void) {
  for (int round = 0; round < 20; ++round) {
#pragma omp parallel num_threads(2)
    solve(rank == size - 1 ? 15 : 1);
    add_up();
  }
}

/// Only the rank that has the token works.
static void relay(void) {
  for (int round = 0; round < 20; ++round) {
    if (rank != 0 || round != 0)
      MPI_Recv(&sum, 1, MPI_LONG, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    solve(20);
    ++sum;
    if (rank != size - 1 || round != 19)
      MPI_Send(&sum, 1, MPI_LONG, (rank + 1) % size, 0, MPI_COMM_WORLD);
  }
}

/// The first rank asks again and again whether the last has done.
static void polling(void) {
  for (int round = 0; round < 10; ++round) {
    if (rank == size - 1) {
      solve(20);
      ++sum;
      MPI_Send(&sum, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    } else if (rank == 0) {
      int has_come = 0;
      while (!has_come)
        MPI_Iprobe(size - 1, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE); // asks
      MPI_Recv(&sum, 1, MPI_LONG, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

static unsigned random_state;

static int random_below(int limit) {
  random_state = random_state * 1664525 + 1013904223;
  return (int)(random_state >> 16U) % limit;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only the plainest requests
static void send_somehow(int way, int to, int tag, MPI_Comm ranks) {
  long word = 0;
  MPI_Request request;
  if (way == 0) {
    MPI_Send(&word, 1, MPI_LONG, to, tag, ranks);
    return;
  }
  (way == 1 ? MPI_Isend : MPI_Send_init)(&word, 1, MPI_LONG, to, tag, ranks, &request);
  if (way == 2) MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (way == 2) MPI_Request_free(&request);
}

static void receive_somehow(int way, int from, int tag, MPI_Comm ranks) {
  long word = 0;
  int found = 0;
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Status statuses[2];
  MPI_Message message;
  if (way == 0) {
    MPI_Probe(from, tag, ranks, MPI_STATUS_IGNORE);
    MPI_Recv(&word, 1, MPI_LONG, from, tag, ranks, MPI_STATUS_IGNORE);
  } else if (way == 1) {
    MPI_Mprobe(from, MPI_ANY_TAG, ranks, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&word, 1, MPI_LONG, &message, MPI_STATUS_IGNORE);
  } else if (way == 2) {
    MPI_Recv(&word, 1, MPI_LONG, MPI_ANY_SOURCE, tag, ranks, MPI_STATUS_IGNORE);
  } else {
    MPI_Irecv(&word, 1, MPI_LONG, way == 3 ? from : MPI_ANY_SOURCE, tag, ranks, &requests[1]);
    if (way == 4) MPI_Waitany(2, requests, &found, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, statuses);
  }
}

static void meet_in_half(MPI_Comm half, int from, long* chains) {
  MPI_Request request;
  if (rank % 2 == from % 2) MPI_Ibarrier(half, &request);
  if (rank % 2 == from % 2) MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int each = from % 2; each < size; each += 2)
    if (chains[each] > chains[from]) chains[from] = chains[each];
  for (int each = from % 2; each < size; each += 2) chains[each] = chains[from];
}

/// Every rank draws the same steps, and takes its part in each. The sum becomes the microseconds of
/// the longest chain of work, by a plain calculation. It needs at most 8 ranks.
static void random_program(void) {
  long chains[8] = {0};
  MPI_Comm copy;
  MPI_Comm half;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  for (int step = 0; step < 60; ++step) {
    const int from = random_below(size);
    const int to = (from + 1 + random_below(size - 1)) % size;
    const int work = 1000 + random_below(6000);
    const int ways[] = {random_below(8), random_below(3), random_below(5), random_below(2)};
    if (rank == from) solve(work / 1000.0);
    chains[from] += work;
    if (ways[0] == 0) {
      meet_in_half(half, from, chains);
      continue;
    }
    // The tag names the sender, so a wildcard has one message to match.
    if (rank == from) send_somehow(ways[1], to, from, ways[3] != 0 ? copy : MPI_COMM_WORLD);
    if (rank == to) receive_somehow(ways[2], from, from, ways[3] != 0 ? copy : MPI_COMM_WORLD);
    if (chains[from] > chains[to]) chains[to] = chains[from];
  }
  for (int each = 0; each < size; ++each)
    if (chains[each] > sum) sum = chains[each];
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

/// The first rank has long messages for the last, which is slow to take them.
static void late_receiver(void) {
  static char bytes[1 << 20];
  for (int round = 0; round < 10; ++round) {
    if (rank == 0) MPI_Send(bytes, sizeof bytes, MPI_CHAR, size - 1, 0, MPI_COMM_WORLD);
    if (rank != size - 1) continue;
    solve(20);
    MPI_Recv(bytes, sizeof bytes, MPI_CHAR, round % 2 != 0 ? 0 : MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
  }
}

/// They only pass long messages to and fro.
static void bulk(void) {
  static char bytes[16 << 20];
  for (int round = 0; round < 50; ++round)
    MPI_Sendrecv_replace(bytes, sizeof bytes, MPI_CHAR, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
}

/// The sum becomes the nanoseconds for one message.
static void ping_pong(void) {
  const int rounds = 300000;
  const double start = milliseconds_of(CLOCK_MONOTONIC);
  for (int round = 0; round < rounds; ++round) {
    if (rank == 0) MPI_Send(&sum, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&sum, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(&sum, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
  }
  sum = (long)((milliseconds_of(CLOCK_MONOTONIC) - start) * 1e6 / (2 * rounds));
}

/// With as many arguments as any call has.
static void exchange(void) {
  const long own = 10L * (rank + 1);
  MPI_Status status;
  MPI_Sendrecv(&own, 1, MPI_LONG, (rank + 1) % size, 7, &sum, 1, MPI_LONG, MPI_ANY_SOURCE, 7,
               MPI_COMM_WORLD, &status);
  sum += status.MPI_SOURCE;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  sum += MPI_Send(&own, 1, MPI_LONG, size, 0, MPI_COMM_WORLD) != MPI_SUCCESS ? 100 : 0;
  MPI_Barrier(MPI_COMM_SELF);
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(int count, char** arguments) {
  int provided = 0;
  scale = count > 2 && strcmp(arguments[2], "brief") == 0 ? 0.2 : 1;
  random_state = count > 2 ? (unsigned char)arguments[2][0] : 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (strcmp(arguments[1], "uneven") == 0) uneven();
  if (strcmp(arguments[1], "hybrid") == 0) hybrid();
  if (strcmp(arguments[1], "relay") == 0) relay();
  if (strcmp(arguments[1], "polling") == 0) polling();
  if (strcmp(arguments[1], "ping-pong") == 0) ping_pong();
  if (strcmp(arguments[1], "random") == 0) random_program();
  if (strcmp(arguments[1], "late-receiver") == 0) late_receiver();
  if (strcmp(arguments[1], "bulk") == 0) bulk();
  if (strcmp(arguments[1], "exchange") == 0) exchange();
  if (rank == 0) printf("%ld\n", sum);
  return MPI_Finalize();
}
