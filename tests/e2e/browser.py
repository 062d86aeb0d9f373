"""Headless Chromium that can resolve no name, and that keeps a log of errors and requests."""

import json
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = (
    "--headless=new",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,900",
)


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)
        self.reset()

    def reset(self):
        """Leaves the page, and forgets what it did."""
        self.get("about:blank")
        self.emulate(1280, "light")
        self.errors()
        self.requests()

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.until(lambda: self.all(selector))[0]

    def text(self, selector="body"):
        """Read in one step, since a live page can replace an element between two."""
        return self.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def until(self, condition, seconds=120):
        return WebDriverWait(self, seconds, poll_frequency=0.1).until(lambda _: condition())

    def follow(self, selector):
        """Clicks a link to another view, and waits for that view."""
        title = self.title
        self.one(selector).click()
        self.until(lambda: self.title != title)

    def tab(self, name):
        self.follow(f'nav a[href="#/{name}"]')

    def go(self, view):
        title = self.title
        self.execute_script("location.hash = arguments[0]", f"#/{view}")
        self.until(lambda: self.title != title)

    def emulate(self, width, scheme):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def errors(self):
        return [
            entry["message"] for entry in self.get_log("browser") if entry["level"] in ("WARNING", "SEVERE")
        ]

    def requests(self):
        """The addresses that pages asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.get_log("performance")]
        sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
        addresses = {one["request"]["url"] for one in sent if not one["documentURL"].startswith("chrome")}
        return {address for address in addresses if not address.startswith("data:")}
