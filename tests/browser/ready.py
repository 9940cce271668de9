"""ready.py PAGE: the milliseconds that Chromium takes to load and draw a page of ts-report."""
import pathlib
import sys

from page import browser

with browser() as page:
    page.open(pathlib.Path(sys.argv[1]).resolve().as_uri())
    print(page.run("return document.body.dataset.readyMs"))
