"""report.html, opened from disk in a browser, for made-up reports."""

import pytest
import reports
from driver import write_files
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

TABS = ("findings", "coverage", "calls", "api", "campaign", "")


def write_page(folder, record, sources):
    reports.render(record, write_files(folder / "source", sources), folder / "my out")
    return (folder / "my out" / "report.html").as_uri()


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    findings = [
        reports.finding("aaaa01"),
        reports.finding("aaaa02", "load", "src/load.c", "memory-leak", severity="low", status="known"),
        reports.finding(
            "aaaa03", "save", "src/load.c", "null-dereference", severity="critical", status="fixed"
        ),
    ]
    return write_page(tmp_path_factory.mktemp("sample"), reports.report(findings), reports.SOURCES)


def listed(browser):
    return [link.get_attribute("href")[-6:] for link in browser.all("#findings tbody a")]


def test_findings_are_filtered_sorted_and_opened(browser, sample):
    browser.get(sample)
    assert browser.text("h1") == "Failed"
    assert [browser.text(f"#{tile}") for tile in ("open-findings", "lines")] == ["2", "75.0%"]
    browser.tab("findings")
    assert listed(browser) == ["aaaa01", "aaaa02", "aaaa03"]
    browser.one('button[data-title="Severity"]').click()
    assert listed(browser) == ["aaaa03", "aaaa01", "aaaa02"]
    browser.one("#finding-search").send_keys("LOAD.c")
    assert listed(browser) == ["aaaa03", "aaaa02"]
    Select(browser.one("#status")).select_by_value("new")
    assert "Nothing matches" in browser.text("main")
    browser.one('[data-action="clear"]').click()
    assert len(listed(browser)) == 3

    browser.follow('a[href="#/finding/aaaa01"]')
    assert browser.text("h1") == "heap-buffer-overflow (write of 9 bytes) in copy_field"
    text = browser.text("main")
    for part in ("fuzzmend reproduce aaaa01", "review required", "copy_n(to, from, 8);", "refuzz went well"):
        assert part in text
    browser.follow(".subtitle a")
    assert "copy(to, from);" in browser.text("#target")
    assert "Blocking guard: 1 line behind size > 8" in browser.text("main")
    assert browser.errors() == []
    assert {address.partition("#")[0] for address in browser.requests()} == {sample}


def test_each_view_shows_its_data(browser, sample):
    browser.get(sample)
    expected = {
        "coverage": "size > 8",
        "calls": "Fuzzing reached 2 of 3 functions",
        "api": "It takes no bytes.",
        "campaign": "Crashing inputs in each harness's latest rounds",
    }
    for tab, text in expected.items():
        browser.tab(tab)
        assert text in browser.text("main")
    assert [cell.text for cell in browser.all(".heatmap tbody td")] == ["11", "22"]
    assert browser.errors() == []


def test_the_keyboard_reaches_a_finding(browser, sample):
    browser.get(sample)
    for _ in range(30):
        browser.switch_to.active_element.send_keys(Keys.TAB)
        if (browser.switch_to.active_element.get_attribute("href") or "").endswith("/finding/aaaa01"):
            break
    browser.switch_to.active_element.send_keys(Keys.ENTER)
    browser.until(lambda: "Root cause" in browser.text("main"))


def test_a_narrow_dark_screen_needs_no_sideways_scrolling(browser, sample):
    browser.get(sample)
    background = "return getComputedStyle(document.body).backgroundColor"
    light = browser.execute_script(background)
    browser.emulate(360, "dark")
    assert browser.execute_script(background) != light
    for view in ("finding/aaaa01", "source/src%2Ffield.c", *TABS):
        browser.go(view)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360, view


def test_an_empty_report_says_what_to_do(browser, tmp_path):
    browser.get(write_page(tmp_path, {}, {"a.c": ""}))
    for tab in TABS:
        browser.tab(tab)
        assert browser.text(".empty p"), tab
        assert not [word for word in ("undefined", "NaN", "null") if word in browser.text()], tab
    assert browser.errors() == []


def test_hostile_text_stays_text(browser, tmp_path):
    page = write_page(tmp_path, reports.hostile_report(), reports.HOSTILE_SOURCES)
    browser.get(page)

    def check():
        assert "<img src=x onerror=alert(1)> </script>" in browser.text("main")
        assert "\u202e" not in browser.text()
        assert not browser.all("img, main script, a:not([href^='#/'], [href^='./'])")

    for view in (*TABS, "finding/cccc01"):
        browser.go(view)
        check()
    browser.follow(".subtitle a")
    check()
    assert browser.errors() == []
    assert {address.partition("#")[0] for address in browser.requests()} == {page}


def test_what_is_left_out_for_size_is_said(browser, tmp_path):
    sources = {f"src/part_{number}.c": ("x" * 999 + "\n") * 3000 for number in range(8)}
    coverage = {
        "totals": reports.totals(24, 32),
        "files": [reports.file_coverage(path, 4) for path in sources],
    }
    finding = reports.finding("aaaa01", path="src/part_7.c")
    browser.get(write_page(tmp_path, reports.report([finding], coverage=coverage), sources))
    assert (tmp_path / "my out" / "report.html").stat().st_size < 20e6
    assert "the annotated source of 3 files" in browser.text("#omitted")
    browser.tab("coverage")
    assert "src/part_7.c" in [link.text for link in browser.all("#files a")]
