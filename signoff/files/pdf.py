"""The pages of a PDF, or an image as one page, read and drawn by a process that runs this file.

PDFium is not thread-safe, and nothing else can stop it, or an image's decoder, in the middle of a
page that unpacks to gigabytes. Signoff is not imported here, so that the process starts quickly.
"""

import io
import json
import re
import subprocess
import sys
import threading
from base64 import b64encode
from contextlib import suppress
from typing import Any

MAX_PAGES = 200
MAX_PIXELS = 50_000_000
MAX_PROCESSOR_SECONDS = 3
MAX_MEMORY_BYTES = 350_000_000
MAX_WIDTH, MAX_HEIGHT = 1400, 4000
"""Of a page's picture, in pixels."""
_MAX_WAIT_SECONDS = 60  # Windows has neither limit.
_PROCESSES = threading.BoundedSemaphore(3)
# PDFium puts \x02 in place of a hyphen that ends a line. Some fonts call every hyphen a soft one.
_AS_PRINTED = str.maketrans({"\r": "", "\x02": "-\n", "\xad": "-"})
# PDFium puts a space between letters that are set wide apart, which hides "J a n 2 0 1 7".
_SPACED_MONTH = re.compile(r"(?<!\S)((?:[^\W\d_] ){3,9})((?:1 9|2 0) \d \d)(?!\S)")

Answer = dict[str, Any]


class Unreadable(Exception):
    """Says why, in words that follow the file's name."""


def read(content: bytes, *, is_pdf: bool, enough: int) -> Answer:
    """Its `media_type`, and as `pages` the text, width and height of each.

    Stops once there are more than `enough` characters.
    """
    return _ask(content, {"is_pdf": is_pdf, "enough": enough})


def draw(content: bytes, *, is_pdf: bool, index: int = 0, text: str = "") -> Answer:
    """A page's `jpeg` in base64, its `size`, and `boxes`.

    Those are four numbers for each character of `text`, the page's own: its left, top, right and
    bottom in pixels. They are all 0 for a space, and for one that cannot be found.
    """
    return _ask(content, {"is_pdf": is_pdf, "index": index, "text": text})


def _ask(content: bytes, request: dict[str, Any]) -> Answer:
    # Without -P, the modules beside this one would hide those of Python.
    command = [sys.executable, "-P", __file__]
    given = json.dumps(request).encode() + b"\n" + content
    too_much = Unreadable("takes too much time or memory to read")
    try:
        with _PROCESSES:
            done = subprocess.run(
                command, input=given, capture_output=True, timeout=_MAX_WAIT_SECONDS
            )
    except subprocess.TimeoutExpired:
        raise too_much from None
    if done.returncode == 1 and b"MemoryError" not in done.stderr:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unreadable(f"could not be read, since its reader failed ({cause})")
    if done.returncode:
        raise too_much
    answer: Answer = json.loads(done.stdout.splitlines()[-1])
    if "refused" in answer:
        raise Unreadable(answer["refused"])
    return answer


# All below runs in the other process.


def _limit_this_process() -> None:
    if sys.platform != "win32":
        import resource

        for kind, limit in [
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_CPU, MAX_PROCESSOR_SECONDS),
            (resource.RLIMIT_DATA, MAX_MEMORY_BYTES),
        ]:
            with suppress(ValueError):  # A lower limit holds already.
                resource.setrlimit(kind, (limit, limit))


def _of_pdf(content: bytes, request: dict[str, Any]) -> Answer:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(content)
        if len(document) > MAX_PAGES:
            return {"refused": f"has more than the limit of {MAX_PAGES} pages"}
        if "index" not in request:
            return _read_pages(document, request["enough"])
        document.init_forms()  # Or what was typed into its fields would not be drawn.
        return _draw_page(document[request["index"]], request["text"])
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            return {"refused": "needs a password: save a copy without one"}
        return {"refused": "is damaged, or is not really a .pdf file"}


def _read_pages(document: Any, enough: int) -> Answer:
    pages = []
    for page in document:
        text = page.get_textpage().get_text_bounded().translate(_AS_PRINTED)
        text = _SPACED_MONTH.sub(_closed_up, text)
        pages.append((text, *(max(1, round(side, 1)) for side in page.get_size())))
        page.close()
        if (enough := enough - len(text)) < 0:
            break
    return {"media_type": "application/pdf", "pages": pages}


def _closed_up(date: re.Match[str]) -> str:
    return " ".join(part.replace(" ", "") for part in date.groups())


def _draw_page(page: Any, text: str) -> Answer:
    width, height = (max(1, side) for side in page.get_size())
    bitmap = page.render(scale=min(MAX_WIDTH / width, MAX_HEIGHT / height))
    to_pixels = bitmap.get_posconv(page).to_bitmap  # It knows of turning and cropping.
    letters, corners = _letters(page)
    wanted = [at for at, letter in enumerate(text) if not letter.isspace()]
    boxes = [0] * (4 * len(text))
    for ours, theirs in _matched("".join(text[at] for at in wanted), letters):
        left, bottom, right, top = corners[theirs]
        xs, ys = zip(to_pixels(left, bottom), to_pixels(right, top), strict=True)
        x0, x1 = (min(max(x, 0), bitmap.width) for x in sorted(xs))
        y0, y1 = (min(max(y, 0), bitmap.height) for y in sorted(ys))
        boxes[4 * wanted[ours] : 4 * wanted[ours] + 4] = x0, y0, x1, y1
    return _as_jpeg(bitmap.to_pil()) | {"boxes": boxes}


def _letters(page: Any) -> tuple[str, list[tuple[float, float, float, float]]]:
    """The characters that are on the visible page, less the spaces, and the box of each."""
    from pypdfium2.raw import FPDFText_GetUnicode

    found, letters, corners = page.get_textpage(), [], []
    left, bottom, right, top = page.get_bbox()
    for at in range(found.count_chars()):
        letter = chr(min(FPDFText_GetUnicode(found, at), sys.maxunicode))
        if letter.isspace():
            continue
        x0, y0, x1, y1 = found.get_charbox(at)
        if x1 > left and x0 < right and y1 > bottom and y0 < top:
            letters.append(letter.translate(_AS_PRINTED)[0])
            corners.append(found.get_charbox(at, loose=True))  # As high as its line.
    return "".join(letters), corners


def _matched(ours: str, theirs: str) -> list[tuple[int, int]]:
    """The positions of the same character in each. PDFium's two lists can differ a little."""
    if ours == theirs:
        return [(at, at) for at in range(len(ours))]
    from rapidfuzz.distance import Levenshtein

    same = Levenshtein.opcodes(ours, theirs).as_matching_blocks()
    return [(block.a + n, block.b + n) for block in same for n in range(block.size)]


def _of_image(content: bytes, request: dict[str, Any]) -> Answer:
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None  # Ours is lower, and is checked before anything is unpacked.
    try:
        opened = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "WEBP"])
        if opened.width * opened.height > MAX_PIXELS:
            return {"refused": f"has more than the limit of {MAX_PIXELS // 10**6} million pixels"}
        media_type = "image/" + str(opened.format).lower().replace("mpo", "jpeg")
        opened.draft("RGB", (MAX_WIDTH, MAX_WIDTH))
        image: Image.Image = opened
        if image.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip to white.
            image = image.convert("I").point(lambda value: value * (1 / 256)).convert("L")
        elif image.mode in ("1", "P"):  # These would shrink without smoothing.
            image = image.convert("RGBA" if "transparency" in image.info else "RGB")
        image.thumbnail((MAX_HEIGHT, MAX_HEIGHT), Image.Resampling.BOX)
        image = ImageOps.exif_transpose(image) or image
        image.thumbnail((MAX_WIDTH, MAX_HEIGHT))
        paper = Image.new("RGBA", image.size, "white")
        paper.alpha_composite(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError):  # Pillow raises the last for a broken PNG.
        return {"refused": "is damaged, or is not really a PNG, JPEG or WebP image"}
    if "index" in request:
        return _as_jpeg(paper) | {"boxes": []}
    return {"media_type": media_type, "pages": [("", *paper.size)]}


def _as_jpeg(image: Any) -> Answer:
    image.convert("RGB").save(saved := io.BytesIO(), "JPEG", quality=80, subsampling=0)
    return {"jpeg": b64encode(saved.getvalue()).decode(), "size": image.size}


if __name__ == "__main__":
    _limit_this_process()
    asked = json.loads(sys.stdin.buffer.readline())
    print(json.dumps((_of_pdf if asked["is_pdf"] else _of_image)(sys.stdin.buffer.read(), asked)))
