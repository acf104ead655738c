"""Chromium, driven as a reader would use a page."""

import contextlib
import io
import time

import numpy as np
from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.by import By

FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--mute-audio",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    # Nothing but this machine can be reached.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver")) as driver:
        yield Page(driver)


def until(condition, seconds=30):
    """Gives the condition's first true value."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end
        time.sleep(0.05)
    return value


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, where, width=1200):
        self.driver.get("about:blank")
        self.driver.get_log("browser")
        metrics = {"width": width, "height": 1500, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.get(where if isinstance(where, str) else where.resolve().as_uri())
        return self

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector, index=0):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)[index]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def rows(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((row) =>"
        script += "[...row.cells].map((cell) => cell.textContent.replaceAll('\\u2212', '-')))"
        return self.run(script, selector)

    def slide(self, name, value, index=0):
        script = "arguments[0].value = arguments[1];"
        script += "arguments[0].dispatchEvent(new Event('input', {bubbles: true}))"
        self.run(script, self.find(f"[name={name}]", index), value)

    def tick(self, name):
        self.find(f"[name={name}]").click()

    def pixels(self, selector, index=0):
        """As (rows, columns, colours), in the page's own pixels."""
        png = self.find(selector, index).screenshot_as_png
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)

    def point_at(self, selector, x, y, click=False):
        element = self.find(selector)
        size, actions = element.size, webdriver.ActionChains(self.driver, duration=0)
        offset = round(x - size["width"] / 2), round(y - size["height"] / 2)
        actions.move_to_element_with_offset(element, *offset)
        (actions.click() if click else actions).perform()

    def errors(self):
        return [e["message"] for e in self.driver.get_log("browser") if e["level"] == "SEVERE"]

    def overflows(self):
        return self.run("return document.documentElement.scrollWidth > window.innerWidth")


COLOURS = {1: (0, 114, 178), 2: (213, 94, 0), 3: (0, 158, 115)}


def centre_of(pixels, colour):
    """Of the pixels that have it, as x and y."""
    rows, columns = np.nonzero(abs(pixels - colour).max(2) < 6)
    assert len(rows) > 20
    return np.array([np.median(columns), np.median(rows)])
