"""How soon each page of the dashboard shows its content, at a small site and at a large one.

python -m benchmarks.dashboard
"""

import statistics
import tempfile
from contextlib import closing

from playwright.sync_api import sync_playwright

from benchmarks.history import fill
from tests.fixtures.browser import launch
from tests.fixtures.gateway import RunningGateway

SITES = {"small": (1000, 100), "large": (200_000, 10_000)}  # passages and people
PAGES = {"live": ".feed a", "history": ".timeline a", "people": ".people a", "cameras": ".figure"}
REPEATS = 7

# From a change of address to the first frame that is drawn with the content in it.
TIME_VISIT = """async ([name, selector]) => {
    const start = performance.now();
    location.hash = `#/${name}`;
    do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
    return performance.now() - start;
}"""


def measure(browser, passages, people):
    with tempfile.TemporaryDirectory() as home, closing(RunningGateway(home=home)) as gateway:
        fill(gateway.store, passages, people)
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(gateway.link())
            page.wait_for_selector(PAGES["live"])
            rounds = [
                {name: page.evaluate(TIME_VISIT, [name, PAGES[name]]) for name in reversed(PAGES)}
                for _ in range(REPEATS)
            ]
    return {name: statistics.median(times[name] for times in rounds) for name in PAGES}


def main():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        small, large = (measure(browser, *size) for size in SITES.values())
    print(f"{'page':10}{'small, ms':>12}{'large, ms':>12}{'ratio':>8}")
    for name in PAGES:
        print(f"{name:10}{small[name]:12.0f}{large[name]:12.0f}{large[name] / small[name]:8.1f}")


if __name__ == "__main__":
    main()
