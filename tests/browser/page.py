"""The page in Debian's Chromium, with a real mouse and real keys."""
import contextlib
import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)
        self.until(lambda: self.run("return document.body.dataset.readyMs"), seconds=600)
        self.settle()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def until(self, condition, seconds=180):
        return WebDriverWait(self.driver, seconds, 0.02).until(lambda driver: condition())

    def settle(self):
        self.until(lambda: not self.run("return document.querySelector('[aria-busy=true]')"))

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of the elements that are shown, with single spaces."""
        return self.run("""
            return [...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())
                .map((each) => (each.innerText ?? each.textContent).replace(/\\s+/g, ' ').trim())""", selector)

    def text(self, selector):
        return " | ".join(self.texts(selector))

    def await_text(self, selector, *parts):
        try:
            self.until(lambda: all(part in self.text(selector) for part in parts))
        except Exception as error:
            raise AssertionError(f"{selector} has {self.text(selector)!r}, and not all of {parts}") from error

    def press(self, *keys):
        for key in keys:
            ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def place_of(self, time, row, depth=0):
        """Where on the screen the timeline has that time in the lane with that key."""
        return self.driver.execute_async_script("""
            const [time, row, depth, done] = arguments;
            const modules = ['state.js', 'lanes.js', 'painter.js'].map((name) => import(name));
            Promise.all(modules).then(([{state}, lanes, painter]) => {
              const canvas = document.getElementById('timeline');
              canvas.scrollIntoView({block: 'nearest'});
              const box = canvas.getBoundingClientRect();
              const [top, height] = lanes.lineOf(lanes.layOutLanes().find(({key}) => key === row), depth);
              const share = (time - state.view.from) / (state.view.to - state.view.from);
              done([box.left + painter.LABEL_WIDTH + share * (box.width - painter.LABEL_WIDTH),
                    box.top + painter.HEAD_HEIGHT + top + height / 2 - document.getElementById('scroller').scrollTop]);
            });""", time, str(row), depth)

    def point(self, *places, presses=False):
        """Moves through the places, with the button down from the first on if it `presses`."""
        actions = ActionBuilder(self.driver, duration=0)
        for index, (x, y) in enumerate(places):
            actions.pointer_action.move_to_location(round(x), round(y))
            if presses and index == 0:
                actions.pointer_action.pointer_down()
        if presses:
            actions.pointer_action.pointer_up()
        actions.perform()
        self.settle()

    def click(self, time, row, depth=0):
        self.point(self.place_of(time, row, depth), presses=True)

    def wheel(self, place, amount):
        origin = ScrollOrigin.from_viewport(round(place[0]), round(place[1]))
        before = self.text("#view")
        ActionChains(self.driver).scroll_from_origin(origin, 0, amount).perform()
        self.until(lambda: self.text("#view") != before)
        self.settle()

    def state(self, expression):
        return self.driver.execute_async_script(f"import('state.js').then(({{state}}) => arguments[0]({expression}))")

    def lane_names(self):
        return self.driver.execute_async_script(
            "import('lanes.js').then(({layOutLanes}) => arguments[0](layOutLanes().map(({name}) => name)))")

    def use_theme(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def complaints(self):
        """What has come on the console. The server gives up work that a later request replaces."""
        return [each["message"] for each in self.driver.get_log("browser") if "409 (Conflict)" not in each["message"]]


@contextlib.contextmanager
def browser(width=1500, height=1000):
    options = webdriver.ChromeOptions()
    for argument in ["headless", "disable-gpu", "disable-quic", "disable-background-networking",
                     "disable-component-update", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                     f"window-size={width},{height}"] + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument("--" + argument)
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    try:
        driver.set_script_timeout(180)
        yield Page(driver)
    finally:
        driver.quit()
