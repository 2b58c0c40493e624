"""The text of a PDF, read by a process of its own that runs this file.

PDFium is not thread-safe, and nothing else can stop it in the middle of a page that unpacks to
gigabytes. Signoff is not imported here, so that the process starts quickly.
"""

import json
import re
import subprocess
import sys
from contextlib import suppress

MAX_PAGES = 200
MAX_PROCESSOR_SECONDS = 3
MAX_MEMORY_BYTES = 350_000_000
_MAX_WAIT_SECONDS = 60  # Windows has neither limit.
# PDFium puts \x02 in place of a hyphen that ends a line. Some fonts call every hyphen a soft one.
_AS_PRINTED = str.maketrans({"\r": "", "\x02": "-\n", "\xad": "-"})
# PDFium puts a space between letters that are set wide apart, which hides "J a n 2 0 1 7".
_SPACED_MONTH = re.compile(r"(?<!\S)((?:[^\W\d_] ){3,9})((?:1 9|2 0) \d \d)(?!\S)")


class Unreadable(Exception):
    """Says why, in words that follow the file's name."""


def read_pdf(content: bytes, enough: int) -> list[str]:
    """The text of each page. Stops once there are more than `enough` characters."""
    # Without -P, the modules beside this one would hide those of Python.
    command = [sys.executable, "-P", __file__, str(enough)]
    too_much = Unreadable("takes too much time or memory to read: paste its text instead")
    try:
        done = subprocess.run(
            command, input=content, capture_output=True, timeout=_MAX_WAIT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise too_much from None
    if done.returncode == 1 and b"MemoryError" not in done.stderr:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unreadable(f"could not be read, since the PDF reader failed ({cause})")
    if done.returncode:
        raise too_much
    answer = json.loads(done.stdout.splitlines()[-1])
    if "refused" in answer:
        raise Unreadable(answer["refused"])
    return list(answer["pages"])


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


def _closed_up(date: re.Match[str]) -> str:
    return " ".join(part.replace(" ", "") for part in date.groups())


def _extract(content: bytes, enough: int) -> dict[str, object]:
    import pypdfium2

    pages = []
    try:
        document = pypdfium2.PdfDocument(content)
        if len(document) > MAX_PAGES:
            return {"refused": f"has more than the limit of {MAX_PAGES} pages"}
        for page in document:
            text = page.get_textpage().get_text_bounded()
            page.close()
            pages.append(_SPACED_MONTH.sub(_closed_up, text.translate(_AS_PRINTED)))
            if (enough := enough - len(pages[-1])) < 0:
                break
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            return {"refused": "needs a password: save a copy without one"}
        return {"refused": "is damaged, or is not really a .pdf file"}
    return {"pages": pages}


if __name__ == "__main__":
    _limit_this_process()
    print(json.dumps(_extract(sys.stdin.buffer.read(), int(sys.argv[1]))))
