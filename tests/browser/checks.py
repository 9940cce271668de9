"""checks.py CHECK,... FORM,...: drives the page of the file "log", as a "report" or a "view"."""
import contextlib
import json
import os
import random
import re
import subprocess
import sys

from page import browser
from selenium.webdriver import ActionChains, Keys
from server import served

MS = 1_000_000
HOSTILE = "</script><img src=x><!--\ufffd"


def shell(command):
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


def same(seen, wanted):
    assert seen == wanted, f"{seen!r} is not {wanted!r}"


@contextlib.contextmanager
def opened(page, log="log", options=()):
    if FORM == "report":
        status = subprocess.run(["ts-report", *options, "-o", "page.html", "--", log]).returncode
        assert status in (0, 3)
        page.open("file://" + os.path.abspath("page.html"))
        yield
        same(page.run("return performance.getEntriesByType('resource').length"), 0)
    else:
        with served(log, options=options) as (address, server):
            page.open(address)
            yield
            page.driver.get("about:blank")
    same(page.complaints(), [])


def check_selection(page):
    """The page's command cuts a valid log, and its budget is ts-stat's for the same window."""
    chosen = page.state("state.selection")
    page.await_text("#cut-command", "--to " + str(int(page.state("state.facts.origin_ns")) + chosen["to"]))
    cut, viewer = page.text("#cut-command").split(" && ")
    shell(f"{cut} && ts-check {viewer.split()[1]}")
    window, log = re.match(r"ts-cut (.*) --start-at-zero -o \S+ (.*)", cut).groups()
    budget = json.loads(shell(f"ts-stat --json {window} {log}"))["budget"]
    seen = dict(re.match(r"(.*) <?([\d.]+)%", each).groups() for each in page.texts("#budget li"))
    for name, key in ("working", "working_ns"), ("GC", "gc_ns"), ("looking for work", "searching_ns"):
        wanted = 100 * budget[key] / sum(budget.values())
        assert abs(float(seen.get(name, 0)) - wanted) <= 0.1, (name, seen, wanted)


def mouse(page):
    with opened(page):
        same(page.text("#view"), "0 ms to 100 ms (100 ms)")
        page.await_text("#resolution", "drawn from every event")
        page.point(page.place_of(20 * MS, 0))
        page.await_text("#tip", "Working", "<img src=x> on engine 0", "40 ms")
        page.point(page.place_of(20 * MS, 0, 1))
        page.await_text("#tip", "Scope " + HOSTILE)
        # The pointer rests, and the zoom brings 40.5 ms under it.
        page.point(page.place_of(31 * MS, 0, 1))
        page.press("+")
        page.await_text("#tip", "Scope short")
        page.wheel(page.place_of(40.5 * MS, 0, 1), -400)
        page.until(lambda: page.state("state.view.to - state.view.from") < 25 * MS)

        page.find("#zoom-all").click()
        page.click(70 * MS, 1)
        page.await_text("#details", "Working", "two.c:5", "Lasts 50 ms", "Created by <img src=x> on engine 0")
        page.find("#jump").click()
        page.await_text("#details", "Who <img src=x> on engine 0")

        page.point(page.place_of(30 * MS, 0), page.place_of(50 * MS, 0), page.place_of(60 * MS, 0), presses=True)
        check_selection(page)
        page.await_text("#table-scopes h2", "Scopes in the " + {"view": "selection", "report": "whole run"}[FORM])
        assert re.search(r"short\W* 1 1 ms", page.text("#table-scopes")), page.text("#table-scopes")
        page.driver.execute_cdp_cmd("Browser.grantPermissions", {"permissions": ["clipboardReadWrite",
                                                                                 "clipboardSanitizedWrite"]})
        page.find("#copy").click()
        page.await_text("#copy", "Copied")
        same(page.driver.execute_async_script("navigator.clipboard.readText().then(arguments[0])"),
             page.text("#cut-command"))

        page.press(Keys.ESCAPE, Keys.ESCAPE)
        same(page.text("#table-scopes h2"), "Scopes")
        for first in HOSTILE, "short":
            page.find("#table-scopes th button").click()
            assert first in page.texts("#table-scopes td")[0]
        page.find("#findings button").click()
        page.await_text("#lead", "Finding 1", "40.0 ms to 100.0 ms (60 ms)")
        same(page.run("return document.images.length"), 0)
        same(page.texts("#panel-gc, #flame, #table-locks"), [])
        same(len(page.texts("#panels svg")), 2)


def keys(page):
    with opened(page):
        page.press("+")
        same(page.text("#view"), "25.0 ms to 75.0 ms (50 ms)")
        page.press(Keys.RIGHT)
        same(page.text("#view"), "35.0 ms to 85.0 ms (50 ms)")
        page.press("s", Keys.ESCAPE)
        same(page.text("#view"), "0 ms to 100 ms (100 ms)")
        check_selection(page)
        page.press(Keys.ESCAPE)
        same(page.state("state.selection"), None)

        while page.run("return document.activeElement.id") != "timeline":
            page.press(Keys.TAB)
        page.await_text("#details", "Working", "Lasts at least 60 ms")
        page.press(",")
        page.await_text("#details", "40 ms")
        page.press(Keys.DOWN)
        page.await_text("#details", "Scope " + HOSTILE)
        page.press("f", "c")
        same(page.text("#view"), "0.0 ms to 60.0 ms (60 ms)")

        page.press("/", "SHORT", Keys.ENTER)
        page.await_text("#details", "Scope short", "Lasts 1 ms")
        page.press(Keys.ENTER)
        page.await_text("#search-result", "Round again, at 40.000 ms")
        page.until(lambda: page.state("state.focus.bar"))
        page.press("er", Keys.ENTER)
        page.await_text("#search-result", "No match")
        page.press(Keys.ESCAPE, "m")

        page.until(lambda: "select=40000000-41000000" in page.driver.current_url)
        page.open(page.driver.current_url)
        same(page.text("#view"), "0.0 ms to 60.0 ms (60 ms)")
        page.await_text("#details", "Scope short")
        page.await_text("#selection-title", "(1 ms)")
        assert page.find("#path").is_selected()
        page.open(page.driver.current_url.split("#")[0] + "#view=x-&select=9-1&focus=77_1_5&toggled=%00")
        same(page.text("#view"), "0 ms to 100 ms (100 ms)")


def pixels_of(page, colour):
    """How many of the timeline's have that colour of the style sheet."""
    return page.run("""
        const canvas = document.getElementById('timeline');
        const hex = getComputedStyle(canvas).getPropertyValue('--' + arguments[0]).trim();
        const channels = [1, 3, 5].map((at) => parseInt(hex.substr(at, 2), 16));
        const ink = new Uint32Array(Uint8Array.of(...channels, 255).buffer);
        // Chromium complains if one canvas is read often.
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
        copy.drawImage(canvas, 0, 0);
        const all = copy.getImageData(0, 0, canvas.width, canvas.height).data;
        return new Uint32Array(all.buffer).filter((each) => each === ink[0]).length""", colour)


def threads(page):
    """For 80 threads of made-up-log's, and its sleeper."""
    with opened(page):
        same(page.lane_names(), ["producer-* (40)", "consumer-* (40)", "sleeper"])
        page.await_text("#resolution", "summarised to")
        page.click(5 * MS, 80)
        page.await_text("#details", "Blocked: condition", "midway", "pairs.c:40", "Ended by")
        waker = re.search(r"Ended by (\S+),", page.text("#details"))[1]
        page.press("j")
        page.until(lambda: waker in page.lane_names())
        if FORM == "view":
            page.await_text("#details", "Working", "Who " + waker, "half is done")
            page.await_text("#resolution", "drawn from every event")
            for theme in "dark", "light":
                page.use_theme(theme)
                page.until(lambda: all(pixels_of(page, each) > 500 for each in ("working", "runnable", "others")))
        page.press(Keys.SPACE, "0")
        same(len(page.lane_names()), 3)
        same(pixels_of(page, "path"), 0)
        page.press("c")
        page.until(lambda: pixels_of(page, "path") > 500)

        page.press("/", "half is", Keys.ENTER)
        page.await_text("#details", "Message", "half is done")
        page.press(Keys.ESCAPE, "+", "+", "s")
        page.await_text("#table-threads", "Threads in the ", "producer-1 ")
        page.until(lambda: "--from" in page.text("#cut-command"))


def slices(page):
    with opened(page):
        page.press("+", "+", Keys.LEFT, "s")
        check_selection(page)
        if FORM == "report":
            page.await_text("#resolution", "summarised to 5 µs", "ts-view")
            assert os.path.getsize("page.html") < 2_000_000


def flame(page):
    with opened(page):
        size = page.text("#flame-size")
        assert "profiled::phases" in page.texts("#frames div")
        assert "<contended line>" not in page.texts("#frames div")
        page.find("#split").click()
        assert page.texts("#frames div")[1].startswith("engine")
        page.press(Keys.TAB)
        same(page.run("return document.activeElement.id"), "frames")
        page.press(*[Keys.DOWN] * 3)
        page.await_text("#frame-details", "profiled::phases")
        count = len(page.texts("#frames div"))
        page.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
        assert len(page.texts("#frames div")) < count
        page.press(Keys.ESCAPE)
        same(len(page.texts("#frames div")), count)
        page.press(Keys.TAB, "0")
        assert not page.run("return document.getElementById('frames').contains(document.activeElement)")

        page.press("+", "+", "s")
        page.await_text("#flame-title", "of the selection")
        part, whole = (int(text.split()[0]) for text in (page.text("#flame-size"), size))
        assert 0 < part < whole / 2, (part, whole)
        page.press("/", "phases", Keys.ENTER)
        page.await_text("#details", "Sample", "profiled::phases")


def collections(page):
    """For a log with pauses of 2 and 5 ms, whose heap is first read at 10 ms."""
    with opened(page):
        page.await_text("#panel-gc", "Pauses 2, for 7 ms", "Longest 5 ms")
        page.await_text("#panel-sparks", "Created 125", "Converted 3", "Fizzled 2", "Overflowed 100", "Dud 20")
        page.point(page.place_of(5 * MS, "c1.0"))
        page.await_text("#tip", "no reading yet")
        page.point(page.place_of(15 * MS, "c1.0"))
        page.await_text("#tip", "3 MiB")
        page.find("#panel-gc .lead").click()
        page.find("#lead-select").click()
        page.await_text("#selection-title", "22.00 ms to 27.00 ms")
        same(page.texts("#budget li"), ["GC 100.0% 5 ms"])


def parts(page):
    """Logs that are not the whole run, and files with awkward names."""
    shell("cp log part.eventlog")  # The command for another log writes this file.
    for log, notice in (("part.eventlog", None), ("cut", "Not the whole run: the log is cut"),
                        ("-a.eventlog", "cut from another"), ("ring", "flight recorder"), ("folded", "is folded"),
                        ("no engine", None)):
        with opened(page, log):
            assert notice in page.text("#notices") if notice else page.text("#notices") == "", log
            if log.endswith(".eventlog"):
                page.press("+", "s")
                check_selection(page)
    if FORM == "report":
        with opened(page, "log", ["--from", "10ms"]):
            page.await_text("#notices", "only 10 ms to 100 ms of a log that ends at 100 ms")


def live(page):
    with subprocess.Popen("ts-record -o growing sh -c 'read a; process-tree spin 50 --later; read b'",
                          shell=True, stdin=subprocess.PIPE, text=True, bufsize=1) as program:
        page.until(lambda: subprocess.run("ts-dump growing | grep -q context_run", shell=True).returncode == 0)
        with opened(page, "growing"):
            page.await_text("#notices", "This log is live")
            assert "Not the whole" not in page.text("#notices")
            program.stdin.write("\n")
            page.await_text("#table-threads", "process-tree spin 50 --later")
            same(*page.state("[state.view.to, state.facts.summary.elapsed_ns]"))
            program.stdin.write("\n")
            page.until(lambda: page.text("#notices") == "")


def sweep(page):
    """The curve, and the way from one of its points to that run."""
    with contextlib.ExitStack() as stack:
        if FORM == "report":
            shell("ts-report -o sweep.html sweep")
            page.driver.get("file://" + os.path.abspath("sweep.html"))
        else:
            page.driver.get(stack.enter_context(served("sweep"))[0])
        same(page.texts("#kinds li"), ["speedup", "serial code"])
        same(page.texts("#curve circle.forecast"), ["3.00 x on 4, forecast", "6.00 x on 16, forecast"])
        page.await_text("#causes", "serial code: load")
        ActionChains(page.driver).click(page.find("#curve a:last-of-type circle")).perform()
        page.until(lambda: FORM == "view" or len(page.driver.window_handles) == 2)
        page.driver.switch_to.window(page.driver.window_handles[-1])
        page.await_text("#title", "cores-16.run-1.eventlog")
        page.press("+")
        assert page.state("state.view.to - state.view.from < state.facts.summary.elapsed_ns")
        page.driver.get("about:blank")
    same(page.complaints(), [])


def reopen(page):
    """As someone would who is sent the address."""
    page.driver.execute_async_script("setTimeout(arguments[0], 300)")
    page.open(page.driver.current_url)


def to_the_source(page):
    """For the convoy, whose source is in the folder "tree"."""
    hold = "convoy.cpp:" + shell("grep -n '// the hold' tree/convoy.cpp").split(":")[0]
    with opened(page, options=["--source", "tree"]):
        whole = page.text("#view")
        # The machine's other programs are no part of the test.
        first = 2 if "Other programs take" in page.text("#findings li:first-child") else 1
        page.find(f"#findings li:nth-child({first}) .lead").click()
        page.await_text("#details", "Blocked: lock", "Held by")
        page.find("#jump").click()
        page.await_text("#details", "Holds the lock", hold)
        page.find("#details .to-source").click()
        page.await_text("#wanted-line", "// the hold")
        assert "convoy" in page.text("#table-holds"), "the holders stay in the tables"
        same(page.text("#source-notice"), "")
        for figure in "#table-waits td:nth-child(4)", "#table-holds td:nth-child(4)":
            assert page.texts(figure)[0] in page.text("#wanted-line")

        shown = [page.text(each) for each in ("#details h3", "#lead", "#wanted-line", "#view")]
        reopen(page)
        page.until(lambda: shown == [page.text(each) for each in ("#details h3", "#lead", "#wanted-line", "#view")])

        page.open(page.driver.current_url.split("#")[0])
        page.find("#table-waits td:nth-child(3)").click()
        page.await_text("#lead", "1 of the 8 longest")
        first = page.text("#view")
        page.press("]")
        page.await_text("#lead", "2 of the 8 longest")
        assert page.text("#view") not in (first, whole)
        page.driver.back()
        page.until(lambda: (page.text("#view"), page.text("#lead"), page.text("#back")) == (whole, "", ""))

        for selector, title in (("#panel-repairs .lead", "the "), ("#table-holds .lead", hold),
                                ("#table-threads .lead", "convoy"), ("#panel-critical .lead", "convoy"),
                                ("#frames [aria-label$=price]", "price")):
            page.find(selector).click()
            page.await_text("#lead", title, "longest")
            page.find("#back").click()
            page.until(lambda: page.text("#lead") == "")
        lanes = set()
        for row in range(len(page.texts("#table-threads .lead"))):
            page.find(f"#table-threads tbody tr:nth-child({row + 1}) .lead").click()
            lanes.add(page.until(lambda: page.state("state.focus?.lane")))
        same(len(lanes), 5)
        page.find("#lead-close").click()
        ActionChains(page.driver).click(page.find("#panel-speedup circle:nth-of-type(4)")).perform()
        page.await_text("#chosen-point", "On 16 cores")
        page.find("#table-waits th:nth-child(1) button").click()
        page.until(lambda: "order=" in page.driver.current_url)
        reopen(page)
        page.await_text("#chosen-point", "On 16 cores")
        same(page.find("#table-waits th:nth-child(1)").get_attribute("aria-sort"), "ascending")
        page.find("#chosen-point .lead").click()
        page.await_text("#lead", "the lock held at", "longest")

        page.find("#lead-close").click()
        count = len(page.texts("#frames div"))
        page.find("#libraries").click()
        assert len(page.texts("#frames div")) > count
        page.find("#table-threads th:nth-child(3) button").click()
        page.press("0", "+", "s")
        same(page.find("#table-threads th:nth-child(3)").get_attribute("aria-sort"), "descending")
        page.find("#clear").click()
        same(page.state("state.selection"), None)

    with opened(page):
        page.find("#findings .to-source").click()
        page.await_text("#source-notice", "--source")
        assert "// the hold" not in page.driver.page_source
    shell("cp -a tree edited; touch edited/*")
    with opened(page, options=["--source", "edited"]):
        page.find("#findings .to-source").click()
        page.await_text("#source-notice", "has changed since the run")


def two_runs(page):
    with opened(page, "fixed", ["log"]):
        same(page.text("#title"), "fixed")
        assert re.match(r"\S*price .* -\d", page.texts("#table-changed-functions tbody tr")[0])
        assert re.match(r"lock in \S*book .* -\d", page.texts("#table-changed-waits tbody tr")[0])
        page.await_text("#table-changed-totals", "Elapsed")
        assert "--faster" in page.find("#frames [aria-label$=price]").get_attribute("style")


def selections(page):
    """ts-view has ts-stat's table for any selection. A report has the same budget, and the command."""
    choose = random.Random(3)
    with opened(page):
        address, end = page.driver.current_url.split("#")[0], page.state("state.view.to")
        for _ in range(4):
            page.open(f"{address}#select=%d-%d" % tuple(sorted(choose.sample(range(end), 2))))
            window = re.search(r"--from \S+ --to \S+", page.text("#cut-command"))[0]
            query = "select 100 * total(duration_ns) filter (where state = 'lock') / total(duration_ns) from slices"
            share = float(shell(f'ts-sql {window} log "{query}"').split()[-1])
            assert abs(float(re.search(r"for a lock ([\d.]+)%", page.text("#budget"))[1]) - share) < 0.06
            if FORM == "report":
                same(page.text("#measuring code"), f"ts-stat --details {window} log")
                window = ""
            wanted = " ".join(shell(f"ts-stat --waits {window} log").split())
            rows = page.texts("#table-waits tbody tr")
            assert rows and all(row.removesuffix(" source") in wanted for row in rows), (rows, wanted)


def finding_the_way(page):
    """For the log with hostile texts, which ends with a marker."""
    with opened(page):
        x, y = page.place_of(40.5 * MS, 0, 1)
        page.point((x, y))
        ActionChains(page.driver).double_click().perform()
        page.until(lambda: page.state("state.view.to - state.view.from") < 2 * MS)

        page.press("0", "t", Keys.UP, Keys.UP)
        page.await_text("#details", "Marker", "log ends: SIGABRT")
        page.press(",")
        page.await_text("#details", "Marker", "<img src=x>")
        reopen(page)
        page.await_text("#details", "Marker", "<img src=x>")
        page.press("t", Keys.DOWN, Keys.DOWN, ".")
        page.await_text("#details", "Scope short")

        page.driver.set_window_size(1024, 1000)
        page.press("/", "join", Keys.ENTER)
        page.until(lambda: page.text("#search-result") not in ("", "Searching…"))
        assert page.find("#timeline-section .bar").size["height"] < 60
        page.driver.set_window_size(1500, 1000)


def searches(page):
    """For the pipeline."""
    with opened(page):
        scope = page.texts("#table-scopes .lead")[0]
        thread = page.state("state.facts.rows[1].threads[0]")
        assert thread["name"] in page.lane_names()[1]
        wanted = [(scope, "Scope"), (str(thread["id"]), thread["name"]), ("future", "Reason")]
        for text, details in wanted + [("long starters", "long starters")] * (FORM == "view"):
            page.find("#search").clear()
            page.find("#search").send_keys(text, Keys.ENTER)
            page.await_text("#details", details)


def recovery(page):
    with opened(page):
        page.driver.execute_cdp_cmd("Network.enable", {})
        page.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*measures*"]})
        ActionChains(page.driver).send_keys("+s").perform()
        page.await_text("#trouble", "does not answer")
        page.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})
        page.await_text("#table-scopes h2", "in the selection")
        same(page.text("#trouble") + page.text("#measuring"), "")
        page.complaints()


def other_runtimes(page):
    for log in "ghc", "mercury":
        with opened(page, log):
            middle = page.state("state.view.to") / 2
            page.click(middle, 0)
            page.await_text("#details", "engine 0", "Lasts")
            ActionChains(page.driver).send_keys("++s").perform()
            check_selection(page)
            page.await_text("#panel-sparks", "Sparks")


with browser() as chromium:
    for FORM in sys.argv[2].split(","):
        for check in sys.argv[1].split(","):
            print(check, "as a", FORM, flush=True)
            globals()[check](chromium)
