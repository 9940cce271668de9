"""measure.py LOG: what ts-view takes for a log of made-up-log's, as a line of numbers.

They are the seconds to the first picture without an index and with one, the 95th percentile and the
longest of the milliseconds for a zoom or pan, and the server's peak memory in MB.
"""
import random
import re
import sys
import time

from page import browser
from selenium.webdriver import Keys
from server import served


def peak_memory(server):
    with open(f"/proc/{server.pid}/status") as status:
        return int(re.search(r"VmHWM:\s+(\d+)", status.read())[1]) / 1024


def latencies(page):
    """Three times all the way in, at a place chosen at random, with a pan at each depth."""
    choose = random.Random(1)
    for _ in range(3):
        page.press("0")
        while page.state("state.view.to - state.view.from") > 2000:
            for key in "+", choose.choice([Keys.LEFT, Keys.RIGHT]):
                page.press(key)
                yield float(page.run("return document.getElementById('timeline').dataset.latencyMs"))


def jump_to_a_waker(page):
    """From the whole run to the end of the sleeper's one wait, and to the thread that ended that."""
    page.click(page.state("state.view.to") / 10, page.state("state.facts.rows.length") - 1)
    page.await_text("#details", "Blocked: condition", "midway", "Ended by")
    page.press("j")
    page.await_text("#details", "Working", "half is done")


def main(log):
    with browser(1500, 1200) as page:
        seconds = []
        memory = 0
        for has_index in False, True:
            began = time.monotonic()
            with served(log) as (address, server):
                page.open(address)
                seconds.append(time.monotonic() - began)
                if has_index:
                    jump_to_a_waker(page)
                    # With a group unfolded, if there are any, the screen is full of rows.
                    page.open(address + "#toggled=g0")
                    times = sorted(latencies(page))
                memory = max(peak_memory(server), memory)
                page.driver.get("about:blank")
        print(*seconds, times[len(times) * 95 // 100], times[-1], memory)


main(sys.argv[1])
