import io
import struct
import zlib
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from PIL import Image

from signoff import InvalidInput
from signoff.domain.documents import NO_TEXT
from signoff.files import documents
from signoff.files.pictures import Pictures
from tests.support.raw_files import image, pdf

WORDS = "BT /F 12 Tf 60 700 Td (Total) Tj 0 -100 Td (front-) Tj 0 -14 Td (end) Tj ET "
OUTSIDE = "BT /F 12 Tf 60 40 Td (Total) Tj ET "


def drawn(name, content):
    text = documents.read(name, content).attachment.pages[0].text
    is_pdf = name.endswith("pdf")
    picture = Pictures().get("", lambda: content, is_pdf=is_pdf, index=0, text=text)
    return text, picture, Image.open(io.BytesIO(b64decode(picture.url.partition(",")[2])))


def claiming(width, height):
    """A small PNG whose header gives this size."""
    header = b"IHDR" + struct.pack(">II", width, height) + image()[24:29]
    return image()[:12] + header + struct.pack(">I", zlib.crc32(header)) + image()[33:]


@pytest.mark.parametrize("rotated", [0, 90, 180, 270])
def test_boxes_cover_all_the_ink_of_a_turned_and_cropped_page(rotated):
    content = pdf(OUTSIDE + WORDS, rotated=rotated, cropped=(40, 500, 260, 760))
    text, picture, page = drawn("a.pdf", content)
    ink = page.convert("L").point(lambda grey: 255 * (grey < 128))
    for word in ("Total", "front-", "end"):
        [box] = picture.boxes(text.index(word), text.index(word) + len(word))
        pixels = [round(part * side) for part, side in zip(box, page.size * 2, strict=True)]
        assert ink.crop(pixels).getbbox()
        assert (box[2] - box[0]) * (box[3] - box[1]) < 0.02
        ink.paste(0, pixels)
    assert ink.getbbox() is None


@pytest.mark.parametrize(
    ("name", "content", "saved_as"),
    [
        ("scan.PDF", pdf(""), "scan.pdf"),
        ("../up\\a<b>\u202e\n.jpg", image("JPEG"), "a_b___.jpg"),
        ("nul.jpg", image("WEBP"), "_nul.webp"),
    ],
    ids=["pdf", "jpeg", "webp"],
)
def test_a_scan_is_taken_under_a_safe_name_that_says_what_it_is(name, content, saved_as):
    text, attachment = documents.read(name, content)
    assert (text, attachment.document.name) == (NO_TEXT, saved_as)


def test_a_photo_stands_as_its_camera_was_held():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert drawn("a.jpg", image("JPEG", (60, 40), exif=exif))[2].size == (40, 60)


@pytest.mark.parametrize(
    ("mode", "colour", "grey"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 128 * 256, 128)]
)
def test_transparent_and_deep_images_stay_readable(mode, colour, grey):
    page = drawn("a.png", image(mode=mode, colour=colour))[2]
    assert page.convert("L").getpixel((5, 5)) == pytest.approx(grey, abs=2)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (claiming(60_000, 60_000), "more than the limit of 50 million pixels"),
        (image("JPEG", (600, 400))[:900], "damaged"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not really a PNG, JPEG or WebP"),
    ],
    ids=["bomb", "cut", "svg"],
)
def test_an_image_that_cannot_be_shown_gets_one_sentence(content, said):
    with pytest.raises(InvalidInput, match=rf"^a\.png [^.]*{said}[^.]*\.$"):
        documents.read("a.png", content)


def test_a_page_is_drawn_once_until_others_have_taken_its_room():
    pictures, loaded, together = Pictures(max_bytes=25_000), [], Barrier(2)

    def get(name, ready=lambda: None):
        ready()
        return pictures.get(
            name, lambda: loaded.append(name) or image(), is_pdf=False, index=0, text=""
        )

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: get("a", together.wait), range(2))
    assert first is second
    for name in "bacab":
        get(name)
    assert loaded == ["a", "b", "c", "b"]
