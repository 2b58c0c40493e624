"""Text that would become an image, a link or bold if a page read it as Markdown or HTML."""

from playwright.sync_api import Page, expect


class Bait:
    def __init__(self, page: Page, url: str) -> None:
        self._page, self._url, self._requests = page, url, []
        page.on("request", lambda request: self._requests.append(request.url))

    def __call__(self, place: str) -> str:
        return f"{place} `![a](/leak/a)` ![b](/leak/b) <img src=/leak/c> **d** {self._url}/leak"

    def check(self, *places: str) -> None:
        for place in places:
            expect(self._page.get_by_text(self(place)).first).to_be_visible()
        expect(self._page.locator("img[src*=leak], a[href*='/leak'], image")).to_have_count(0)

    def fetched(self) -> list[str]:
        """The requests that took the bait, or went to another host."""
        own = (self._url, "data:", "blob:")
        return [url for url in self._requests if "leak" in url or not url.startswith(own)]
