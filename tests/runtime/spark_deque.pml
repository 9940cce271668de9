/* runtime/scheduler/spark_deque.hpp for the model checker Spin: an owner that pushes and pops at
 * will, and two thieves. The owner's stores of `bottom` wait in a buffer, as they do in a
 * processor. Each WITHOUT_ macro takes away one thing that the protocol needs. */
#define MOST_SHARED 2
#define PUSHES 5
#define SLOTS 7

byte top, shared;
bool may_hide, is_claimed;
byte bottom;     /* as thieves see it */
byte own_bottom; /* as the owner does */
chan stores = [2] of { byte };
byte slot[SLOTS];
bool is_taken[PUSHES + 1];
bool owner_is_in_leaf = true;
byte mine[PUSHES+1], depth;

#define is_full (may_hide && shared == MOST_SHARED)
#define is_as_seen (top == seen_top && shared == seen_shared && may_hide == seen_hide && is_claimed == seen_claimed)
#define count(from, to) ((to) > (from) -> (to) - (from) : 0)

inline load_ends() {
  d_step { seen_top = top; seen_shared = shared; seen_hide = may_hide; seen_claimed = is_claimed }
}

inline forget() { seen_top = 0; seen_shared = 0; seen_hide = false; seen_claimed = false }

inline share(to) {
  shared = (count(top, to) < MOST_SHARED -> count(top, to) : MOST_SHARED);
  may_hide = shared == MOST_SHARED;
  is_claimed = false
}

inline take(spark) { assert(spark != 0 && !is_taken[spark]); is_taken[spark] = true }

inline store_bottom(value) { atomic { stores ! value; own_bottom = value } }

active proctype memory() {
end: do :: stores ? bottom od
}

/* A swap of the owner's waits for its earlier stores. */
active proctype owner() {
  byte seen_top, pushes, index, newest;
end:
  do
  :: atomic { pushes < PUSHES -> owner_is_in_leaf = false; pushes++; index = own_bottom; slot[index] = pushes; mine[depth] = pushes; depth++ }
     store_bottom(index + 1);
     if
     :: is_full && index >= top + MOST_SHARED
     :: else -> atomic { empty(stores) -> share(own_bottom) }
     fi;
     owner_is_in_leaf = true
  :: atomic { depth > 0 -> owner_is_in_leaf = false; index = own_bottom - 1; depth--; newest = mine[depth]; mine[depth] = 0 }
     store_bottom(index);
     if
     :: is_full && index >= top + MOST_SHARED -> take(newest)
     :: else ->
        atomic {
          empty(stores) ->
          assert(index + 1 >= top);
          if :: index + 1 != top -> take(newest) :: else -> assert(is_taken[newest]) fi;
#ifndef WITHOUT_MOVING_THE_TOP
          if :: index == top -> top++ :: else fi;
#endif
          share(index);
          seen_top = top
        }
        if :: index < seen_top -> store_bottom(index + 1) :: else fi
     fi;
     atomic { owner_is_in_leaf = true; seen_top = 0; newest = 0 }
  od
}

active [2] proctype thief() {
  byte seen_top, seen_shared, read;
  bool seen_hide, seen_claimed;
end:
  do
  :: atomic { shared != 0 -> load_ends() }
     read = slot[seen_top];
     atomic {
       if :: is_as_seen -> top++; shared--; take(read) :: else fi;
       forget(); read = 0
     }
  :: atomic { shared == 0 && may_hide && !is_claimed -> is_claimed = true; load_ends() }
#ifndef WITHOUT_THE_FENCE
     empty(stores);
#endif
     read = bottom;
     atomic {
       if :: is_as_seen -> share(read) :: else fi;
       forget(); read = 0
     }
  od
}

/* Whenever a sleeper would see nothing while the owner is in a leaf, every spark has been taken. */
active proctype sleeper() {
  byte each;
end:
  atomic {
    owner_is_in_leaf && shared == 0 && !may_hide ->
    for (each : 1 .. PUSHES) { assert(is_taken[each] || each > owner:pushes) }
  }
}
