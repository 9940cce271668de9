// Two goroutines parse orders, and book them under a mutex, which takes four times as long.
package main

import "sync"

var ledger sync.Mutex
var total uint64

//go:noinline
func parseOrder(x uint64) uint64 {
	for i := 0; i < 100000; i++ {
		x = (x ^ x>>7) * 31
	}
	return x
}

//go:noinline
func priceOrder(x uint64) uint64 {
	for i := 0; i < 400000; i++ {
		x = (x ^ x>>7) * 31
	}
	return x
}

//go:noinline
func book(order uint64) {
	ledger.Lock()
	total ^= priceOrder(order)
	ledger.Unlock()
}

func main() {
	var servers sync.WaitGroup
	for server := 0; server < 2; server++ {
		servers.Add(1)
		go func() {
			for order := uint64(0); order < 1000; order++ {
				book(parseOrder(order))
			}
			servers.Done()
		}()
	}
	servers.Wait()
}
