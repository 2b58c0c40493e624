"""Runs axe-core on the page that is open, in the light and in the dark theme."""

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import Page, expect

from tests.browser.driving import settled

STREAMLITS_OWN = {
    "color-contrast": "[data-testid=stJson] *",  # The JSON viewer's colours ignore the theme.
    "presentation-role-conflict": "[data-testid=stFileUploaderDropzone]",
}
"""By axe's rule, the elements that break it in markup which only Streamlit can change."""

# A colour that is still changing, or is faded while a live part is redrawn, is not the real one.
_STEADY = "* { transition: none !important; } [data-stale=true] { opacity: 1 !important; }"
_RUN = """async ([options, excused]) => {
  const always = { resultTypes: ["violations"], elementRef: true, preload: false };
  const { violations } = await axe.run({ ...always, ...options });
  return violations.flatMap(({ id, nodes }) => nodes
    .filter(({ element }) => !(id in excused && element.matches(excused[id])))
    .map(({ html, failureSummary }) => `${id}: ${html}\\n${failureSummary}`));
}"""
# Both themes have the same markup, so one of them needs only the rules about colour.
_OPTIONS = {"dark": {"runOnly": ["color-contrast", "link-in-text-block"]}, "light": {}}


def violations(page: Page) -> list[str]:
    settled(page)
    expect(page.get_by_test_id("stException")).to_have_count(0)
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
        page.add_style_tag(content=_STEADY)
    found = []
    for theme, options in _OPTIONS.items():
        page.emulate_media(color_scheme=theme)
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", theme)
        said = page.evaluate(_RUN, [options, STREAMLITS_OWN])
        found += [f"{page.title()}, {theme}, {each}" for each in said]
    return found
