// Two workers parse orders, and book them under a lock in shared memory, which takes four times as
// long.
const { Worker, isMainThread, workerData } = require('worker_threads');

function parseOrder(x) {
  for (let i = 0; i < 100000; i++) x = Math.imul(x ^ (x >>> 7), 31);
  return x;
}

function priceOrder(x) {
  for (let i = 0; i < 400000; i++) x = Math.imul(x ^ (x >>> 7), 31);
  return x;
}

function book(shared, order) {
  while (Atomics.exchange(shared, 0, 1) !== 0) Atomics.wait(shared, 0, 1); // the lock
  shared[1] ^= priceOrder(order);
  Atomics.store(shared, 0, 0);
  Atomics.notify(shared, 0, 1);
}

if (isMainThread) {
  const job = { shared: new Int32Array(new SharedArrayBuffer(8)), count: Number(process.argv[2]) };
  for (let i = 0; i < 2; i++) new Worker(__filename, { workerData: job });
} else {
  for (let order = 0; order < workerData.count; order++) book(workerData.shared, parseOrder(order));
}
