"""The HTML report, in headless Chromium."""

import shutil
import subprocess
from pathlib import Path

import bankshot
import pytest
from bankshot._run import PROGRAM as BANKSHOT
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
PROGRAM = f"""
template <typename T> struct b {{}};
template <typename T> __global__ void column(int* out) {{
  __shared__ int tile[32][32];
  for (int y = 0; y < 32; ++y) tile[y][threadIdx.x] = y;
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x][0];  // {HOSTILE}
}}
__global__ void strided(float* data, int turns) {{
  for (int turn = 0; turn < turns; ++turn) {{  // the main loop
    if (turn % 7 == 6) {{
      continue;
    }}
    data[(blockIdx.x * 32 + threadIdx.x) * 32 + turn] += 1;  // {"a long line " * 30}
  }}
}}
__global__ void fill(int* out) {{ out[blockIdx.x * 32 + threadIdx.x] = 1; }}
int main() {{
  int* out;
  cudaMalloc(&out, 1 << 20);
  column<b<int>><<<1, 32>>>(out);
  for (int i = 0; i < 3000; ++i) fill<<<1 + i % 40, 32>>>(out);
  cudaMemset(out, 0, 1 << 20);
  strided<<<256, 32>>>(reinterpret_cast<float*>(out), 4);
  return cudaDeviceSynchronize();
}}
"""


@pytest.fixture(scope="module")
def browser_and_report(tmp_path_factory):
    folder: Path = tmp_path_factory.mktemp("page")
    (folder / "a<b>.cu").write_text(PROGRAM)
    (folder / "report.html").write_text(bankshot.run(folder / "a<b>.cu").html, "utf-8")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM), (folder / "report.html").as_uri()


@pytest.fixture
def page(browser_and_report):
    browser, report = browser_and_report
    page, errors, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report)
    yield page
    page.close()
    assert (errors, requests) == ([], [report])


def test_the_users_text_stays_text(page):
    expect(page.locator("#findings")).to_contain_text(HOSTILE)
    expect(page.locator("#launches")).to_contain_text("column<b<int>")
    expect(page.locator("h1")).to_contain_text("a<b>.cu")
    expect(page.locator("img, b")).to_have_count(0)


def test_only_annotated_device_code_is_shown(page):
    page.locator("#launches tbody button").first.click()
    expect(page.locator("#details .source")).to_contain_text("__shared__ int tile[32][32];")
    assert "cudaDeviceSynchronize" not in page.content()


def test_the_keyboard_walks_the_lanes(page):
    page.get_by_label("Lane", exact=True).first.press("End")
    expect(page.locator(".banks").first).to_contain_text("Lane 31 touches")
    expect(page.locator(".banks").first).to_contain_text("in bank 0, with 31 other words")


def test_a_tile_is_drawn_before_and_after_the_patch(page):
    before, after = (page.locator(".tile").nth(index).locator(".lane rect") for index in range(2))
    colours = "squares => new Set(squares.map(square => square.getAttribute('fill'))).size"
    assert (before.count(), before.evaluate_all(colours), after.evaluate_all(colours)) == (32, 1, 32)


def test_a_global_access_is_drawn_against_its_sectors(page):
    for card in page.locator("#findings details").all():
        card.evaluate("card => card.open = true")
    expect(page.locator(".sectors").first).to_contain_text("32 sectors moved, 4 needed")
    expect(page.locator(".sectors").first.locator(".wasted")).to_have_count(32)


def test_the_source_keeps_its_loop_and_its_long_lines_and_shows_time(page):
    page.get_by_label("Filter by kernel").fill("strided")
    page.locator("#launches tbody button").first.click()
    expect(page.locator("#details .source")).to_contain_text("// the main loop")
    expect(page.locator("#details .source .time").first).to_contain_text("%")
    expect(page.locator("#details .units meter").first).to_be_visible()
    assert page.locator("#details .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def open_page(browser_and_report, name, *words):
    browser, report = browser_and_report
    folder = Path(report.removeprefix("file://")).parent
    subprocess.run([BANKSHOT, *words, "--html", name, "a<b>.cu"], cwd=folder, capture_output=True, check=False)
    page = browser.new_page(offline=True)
    page.goto((folder / name).as_uri())
    return page


def test_it_says_why_a_count_is_an_estimate(browser_and_report):
    page = open_page(browser_and_report, "sampled.html", "run", "--kernel", "strided", "--sample", "2")
    expect(page.locator(".estimates")).to_contain_text("only some of the blocks ran")


def test_the_rows_of_a_staged_tile_have_their_stage(browser_and_report, tmp_path):
    (tmp_path / "stages.cu").write_text("""
        __global__ void column() {
          __shared__ volatile int tile[2][32][32];
          tile[1][threadIdx.x][0] = 1;
        }
        int main() { column<<<1, 32>>>(); }""")
    subprocess.run([BANKSHOT, "run", "--html", "page.html", "stages.cu"], cwd=tmp_path, check=False)
    page = browser_and_report[0].new_page(offline=True)
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator(".tile").first).to_contain_text("[1][31]")


def test_a_trace_is_drawn(browser_and_report):
    page = open_page(browser_and_report, "trace.html", "trace", "out[3]", "--launch", "0")
    expect(page.locator("h1")).to_contain_text("out[3] = 3")
    expect(page.locator(".step")).to_have_count(3)
    expect(page.locator("#trace")).to_contain_text(HOSTILE)
    expect(page.locator(".map .output")).to_have_count(1)
    expect(page.locator("img, b")).to_have_count(0)


def test_thousands_of_launches_come_a_page_at_a_time(page):
    expect(page.locator("#launches tbody tr")).to_have_count(15)
    page.get_by_label("Filter by kernel").fill("fill")
    page.get_by_role("button", name="sectors").press("Enter")
    page.locator("#launches tbody button").first.press("Enter")
    expect(page.locator("#details")).to_contain_text("Launch 40: fill")
    expect(page.locator("#details")).to_contain_text("40 of 132 busy")


def test_it_follows_light_and_dark(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("button", name="Light / dark").press("Space")
    assert background() == light
