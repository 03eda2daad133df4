"""One whole job in a stock Firefox, through Mozilla's own driver: Playwright fits only some versions."""

import pytest
from libraries import records_in
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from scenecaps.example import EXAMPLE

# The driver turns off updates, telemetry and the like. With no names and no proxy, nothing else gets out.
OFFLINE = {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0}
# Nothing that the page does not need is started.
LEAN = {"dom.ipc.processPrelaunch.enabled": False, "browser.newtab.preload": False}


class Firefox:
    def __init__(self, driver, patience):
        self.driver = driver
        redrawn = (NoSuchElementException, StaleElementException)
        self._wait = Wait(driver, patience, ignored_exceptions=redrawn)

    def shown(self, selector, text="", then=lambda element: element.text):
        """Waits for a visible element with that text, and gives what `then` makes of it."""

        def attempt(driver):
            elements = driver.find_elements(By.CSS_SELECTOR, selector)
            return next(([then(one)] for one in elements if one.is_displayed() and text in one.text), None)

        return self._wait.until(attempt, message=f"no {selector} with {text!r}")[0]

    def click(self, selector, text=""):
        self.shown(selector, text, lambda element: element.click())


@pytest.fixture
def firefox(program, patience, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")  # or a release ignores the driver's dummy server
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        app="fxdesktop",
        bin=program("firefox"),
        port=0,
        headless=True,
        prefs=OFFLINE | LEAN,
        workspace=str(folder),
        gecko_log=str(folder),
    )
    try:
        driver.start_session({"strictFileInteractability": False})  # the file field is hidden
        yield Firefox(driver, patience)
    finally:
        driver.cleanup()


def test_a_photo_is_added_corrected_captioned_anew_and_kept(firefox, serve, fixed_graph, library):
    firefox.driver.navigate(serve(library=library).entry)
    firefox.shown("#grid button", "horse")
    firefox.driver.find_element(By.ID, "files").send_keys(str(EXAMPLE))
    assert "teapot" not in firefox.shown("#caption", "cup")
    firefox.shown(".box", "cup")

    firefox.click(".node", "cup")
    label = firefox.shown("#inspector input.label", then=lambda element: element)
    label.send_keys(Keys.END, Keys.BACK_SPACE * len("cup"), "teapot", Keys.ENTER)
    caption = firefox.shown("#caption", "teapot")
    assert "cup" not in caption
    firefox.click("#save")
    firefox.shown("#state", "Saved")

    kept = records_in(library.path)[-1]
    assert (kept["objects"][0]["label"], kept["caption"]["text"]) == ("teapot", caption)
    assert (library.path.parent / kept["image"]["path"]).read_bytes() == EXAMPLE.read_bytes()

    # Another server has another origin, so the browser's own storage cannot supply the edit.
    firefox.driver.navigate(serve(library=library).entry)
    firefox.shown("#grid button", "horse")
    firefox.shown("#query", then=lambda field: field.send_keys("teapot", Keys.ENTER))
    firefox.shown("#found", "1 for")
    firefox.click("#grid button", "teapot")
    assert firefox.shown("#caption", "teapot") == caption
    firefox.shown("#photo img")
    assert not firefox.driver.find_elements(By.CSS_SELECTOR, "#problems *")
