"""The page, in a real browser."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

import runtimes
import xcheck
from reports.samples import RESULTS, all_different, diff, finding, page, small_fleet

# The least contrast between any text and what lies behind it, as WCAG defines it.
LEAST_CONTRAST = """() => {
  const light = (color) => color.match(/[\\d.]+/g).slice(0, 3).map((v) => v / 255)
    .map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, n) => sum + v * [0.2126, 0.7152, 0.0722][n], 0.05);
  const behind = (one) => {
    const color = getComputedStyle(one).backgroundColor;
    return color === "rgba(0, 0, 0, 0)" ? behind(one.parentElement) : color;
  };
  const written = [...document.querySelectorAll("body :not(script)")]
    .filter((one) => [...one.childNodes].some((child) => child.nodeType === Node.TEXT_NODE));
  const ratios = written.map((one) => light(getComputedStyle(one).color) / light(behind(one)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=runtimes.program("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a result's page. An error, a breach of the policy, a dialog or a request fails the test."""
    trouble, tabs = [], []

    def open_page(result, **options):
        path = Path("report.html").resolve()
        path.write_text(xcheck.render(result, "html"))
        tab = browser.new_page(**options)
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda what: trouble.append(what))
        tab.on("request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url))
        tab.goto(path.as_uri())
        tab.trouble = trouble
        tabs.append(tab)
        return tab

    yield open_page
    for tab in tabs:
        tab.close()
    assert not trouble


def visible(tab, selector):
    script = "all => all.filter((one) => one.checkVisibility()).map((one) => one.textContent)"
    return tab.eval_on_selector_all(selector, script)


def lit_nodes(tab):
    return tab.eval_on_selector_all(".map a:not(.faded)", "all => all.map((one) => one.title)")


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_is_valid_html_that_needs_no_script(visit, name):
    result = RESULTS[name]()
    page(xcheck.render(result, "html"))
    tab = visit(result, java_script_enabled=False, viewport={"width": 380, "height": 700})
    text = tab.inner_text("body")
    assert f"exit {result.exit_code}" in text
    assert all(gap in text for gap in result.gaps)
    assert all(one.rule in text for one in result.failures)
    assert not visible(tab, "#search")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_policy_stops_what_is_not_the_page_s_own(visit):
    tab = visit(diff("regressed"))
    tab.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert tab.evaluate("window.ran") is None
    assert "Content Security Policy" in tab.trouble.pop().text
    assert re.search("default-src 'none'", tab.get_attribute("meta[http-equiv]", "content"))


def test_search_and_filters(visit):
    tab = visit(diff("regressed"))
    at_first = visible(tab, ".finding")
    assert {text.split()[0] for text in at_first} >= {"error", "info"}
    assert not [text for text in at_first if text.startswith("known")]
    tab.fill("#search", "COMPUTE_units device 1")
    assert [text.split()[-1] for text in visible(tab, ".finding")] == ["baseline.shrunk", "cross.mismatch"]
    assert tab.inner_text("#shown") == "2 findings"
    tab.fill("#search", "enqueue")
    assert [text.split()[0] for text in visible(tab, ".finding")] == ["known"]
    tab.uncheck("input[value=known]")
    assert (visible(tab, ".place"), tab.inner_text("#shown")) == ([], "Nothing matches")
    tab.fill("#search", "")
    tab.uncheck("input[value=error]")
    assert visible(tab, ".finding") == [text for text in at_first if not text.startswith("error")]
    tab.check("input[value=error]")
    tab.check("input[value=known]")
    assert visible(tab, ".finding") == at_first


def test_differences_between_backends_are_marked_in_words(visit):
    tab = visit(diff("regressed"), java_script_enabled=False)
    assert visible(tab, "tr.conflict > *") == ["compute_units conflict", "132", "", "66 was 132"]
    assert "max_alloc_bytes by design" in visible(tab, "tr.design th")
    assert any("quarter" in reason for reason in visible(tab, "tr.reason"))
    assert "warp_size " in visible(tab, "tbody th")
    tab.check(".device[open] .only input")
    assert "warp_size " not in visible(tab, "tbody th")
    assert visible(tab, "tr.conflict")


def test_markup_in_a_name_is_shown_and_can_be_searched_for(visit):
    name = '<img src=x onerror=alert(1)></script>"'
    tab = visit(replace(diff("healthy"), findings=[finding(device=name), finding(device="other")]))
    tab.fill("#search", name)
    assert visible(tab, ".place h3") == [f"{name} (opencl)"]


@pytest.mark.parametrize("result", ["fail", "fleet"])
def test_light_and_dark_are_both_readable(visit, result):
    tabs = [visit(RESULTS[result](), color_scheme=scheme) for scheme in ("light", "dark")]
    assert len({tab.evaluate("getComputedStyle(document.body).backgroundColor") for tab in tabs}) == 2
    assert min(tab.evaluate(LEAST_CONTRAST) for tab in tabs) >= 4.5


def test_the_map_is_in_order_and_a_node_leads_to_its_group(visit):
    tab = visit(small_fleet(), java_script_enabled=False)
    assert lit_nodes(tab) == [f"gpu{n}" for n in range(1, 26)]
    colors = tab.eval_on_selector_all(".map a", "all => all.map((one) => getComputedStyle(one).backgroundColor)")
    assert len(set(colors)) == len(set(visible(tab, ".map a"))) == 5
    assert "Memory halved." in tab.inner_text("body")
    assert not visible(tab, ".finding")
    tab.click(".map a[title=gpu23]")
    assert visible(tab, ".finding .rule") == ["baseline.renamed"]


def test_a_search_finds_a_node_inside_a_range(visit):
    tab = visit(small_fleet())
    tab.fill("#search", "gpu17")
    assert (visible(tab, ".group strong"), lit_nodes(tab)) == (["gpu[1-20]"], ["gpu17"])
    tab.fill("#search", "halved")
    assert (visible(tab, ".group strong"), lit_nodes(tab)) == (["gpu[21-22]"], ["gpu21", "gpu22"])
    tab.fill("#search", "unreachable")
    assert lit_nodes(tab) == ["gpu25"]


def test_ten_thousand_nodes_that_all_differ(visit):
    tab = visit(all_different(10_000))
    assert len(lit_nodes(tab)) == 10_000
    assert tab.eval_on_selector(".map", "map => map.scrollHeight < 1000 && map.scrollWidth == map.clientWidth")
    assert visible(tab, "#common td") == ["10,000", "error", "baseline.shrunk", "opencl"]
    assert len(visible(tab, ".group")) == 50
    tab.click(".map a[title=gpu07777]")
    assert "to 7777 MiB" in tab.inner_text(":target")
    tab.fill("#search", "gpu09876")
    tab.wait_for_selector("#shown:not(:empty)")
    assert ["to 9876 MiB" in text for text in visible(tab, ".finding")] == [True]
