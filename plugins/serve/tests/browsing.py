"""Headless Chromium, and a person at the page."""

import contextlib
import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
expect = playwright.expect

PATIENCE_MS = 30_000
MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
LOOPBACK_ONLY = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# The page tells a key pressed twice by Date.now(). Here it moves only when a test says so.
STOPPED_CLOCK = "window.now = Date.now(); Date.now = () => window.now"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=[LOOPBACK_ONLY])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Open a server's page in a browser of its own. No visit may throw, or run a user's text."""
    people, faults = [], []

    def open_page(server, name=None, locale="en-GB", link=None):
        context = stack.enter_context(browser.new_context(locale=locale))
        context.add_init_script(STOPPED_CLOCK)
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        people.append(person := Person(page))
        page.goto(link or server.link)
        if name:
            person.answer(name)
        return person

    with contextlib.ExitStack() as stack:
        yield open_page
        assert not any(person.page.evaluate("window.ran") for person in people)
    assert not faults


class Person:
    def __init__(self, page):
        self.page, self.requested = page, []
        page.on("request", lambda request: self.requested.append(request.url))

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def wait(self):
        """Until the page is ready for a key."""
        self["main[aria-busy=false], dialog[open]"].first.wait_for(state="attached")

    def pause(self, seconds=2):
        self.wait()
        self.page.evaluate("ms => window.now += ms", 1000 * seconds)

    def press(self, *keys):
        """Each key after a look at the screen."""
        for key in keys:
            self.pause()
            self.rush(key)

    def rush(self, *keys):
        """With no time between them, though the server is never too slow for them."""
        for key in keys:
            self.wait()
            self.page.keyboard.press(key)
        self.wait()

    def type(self, text):
        self.pause()
        self.page.keyboard.type(text)

    def click(self, selector):
        self.pause()
        self[selector].click()
        self.wait()

    def answer(self, text):
        self["dialog input"].fill(text)
        self.page.keyboard.press("Enter")

    def paste(self, text):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.wait()
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.press("ControlOrMeta+v")

    def go(self, screen):
        """Its link may be under More, and moves there when a job's badge appears."""
        self.pause()
        self[f"nav a[href='#{screen}']"].dispatch_event("click")
        expect(self["nav [aria-current]"]).to_have_attribute("href", f"#{screen}")
        self.wait()

    def choose(self, selector, value):
        self.wait()
        self[selector].select_option(value)
        self.wait()

    def send(self, kind, path):
        with self.page.expect_file_chooser() as chooser:
            self.click(f"#add-{kind}")
        chooser.value.set_files(path)
        self.sees("#upload-heading", path.name)
        self.wait()

    def download(self, selector, folder):
        with self.page.expect_download() as download:
            self.click(selector)
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def text(self):
        self.wait()
        return self["#text"].text_content()

    def sees(self, selector, words):
        expect(self[selector]).to_contain_text(words)

    def has_ticked(self, *labels):
        expect(self["#ticked .chip"]).to_have_text(list(labels))
        assert {*self["#choices [aria-selected=true] .code"].all_text_contents()} == {*labels}
