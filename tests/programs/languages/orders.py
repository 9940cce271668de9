"""orders.py COUNT [lock]: two threads parse orders, and price them for four times as long."""
import sys
import threading
import time

ledger = threading.Lock()


def parse_order(number):
    for _ in range(2000):
        number = (number * 31 + 7) % 1000003
    return number


def price_order(number):
    for _ in range(8000):
        number = (number * 31 + 7) % 1000003  # the hot line
    return number


def book_später():
    with ledger:  # the lock
        time.sleep(0.002)


def serve(orders):
    for number in range(orders):
        price_order(parse_order(number))
        if len(sys.argv) > 2:
            book_später()


threads = [threading.Thread(target=serve, args=(int(sys.argv[1]),)) for _ in range(2)]
for each in threads:
    each.start()
for each in threads:
    each.join()
