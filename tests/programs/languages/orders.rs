// Two threads parse orders, and book them under a mutex, which takes four times as long.
use std::sync::Mutex;

static LEDGER: Mutex<u64> = Mutex::new(0);

#[inline(never)]
fn parse_order(order: u64) -> u64 {
    (0..100_000).fold(order, |x, _| (x ^ x >> 7).wrapping_mul(31))
}

#[inline(never)]
fn price_order(order: u64) -> u64 {
    (0..400_000).fold(order, |x, _| (x ^ x >> 7).wrapping_mul(33))
}

fn book(order: u64) {
    let mut total = LEDGER.lock().unwrap(); // the lock
    *total ^= price_order(order);
}

fn main() {
    let serve = || (0..600).for_each(|order| book(parse_order(order)));
    for server in [std::thread::spawn(serve), std::thread::spawn(serve)] {
        server.join().unwrap();
    }
}
