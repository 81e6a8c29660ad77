"""How long a new visitor waits for a first answer: python -m benchmarks.playground"""

from statistics import median
from time import perf_counter

from editors.playground.tests.serving import served
from tests.browser import LAPTOP, chromium

_VISITS = 5


def main():
    print("| First answer | Seconds, the median of", _VISITS, "visits with an empty cache |\n|---|---|")
    with served() as address, chromium() as browser:
        for example, command in (("wallet.cyc", "check"), ("division.cyc", "prove")):
            seconds = median(_visit(browser, address, example, command) for _ in range(_VISITS))
            print(f"| {command} {example} | {seconds:.1f} |")


def _visit(browser, address, example, command):
    page = browser.new_page(viewport=LAPTOP)
    began = perf_counter()
    page.goto(address)
    page.select_option("#specs", label=example)
    page.click(f"#{command}")
    page.wait_for_selector("#outcome", timeout=0)
    seconds = perf_counter() - began
    page.close()
    return seconds


if __name__ == "__main__":
    main()
