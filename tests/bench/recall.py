"""How much of what other tools find in a directory of documents is in our text of them.

    python3 tests/bench/recall.py TRANSOM DIR [-v]

It needs pdftotext, and the packages openpyxl, python-docx and python-pptx. With -v it lists each miss.
"""

import collections
import datetime
import json
import pathlib
import re
import subprocess
import sys
import unicodedata
import warnings

import docx
import openpyxl
import pptx
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


def words(text):
    return collections.Counter(WORD.findall(unicodedata.normalize("NFKC", text)))


def squeezed(text):
    return " ".join(text.split())


def check_pdf(path):
    """Each check gives how many things the peer finds, and a function that lists those that a text lacks."""
    theirs = words(
        subprocess.run(["pdftotext", "-q", path, "-"], capture_output=True, check=True).stdout.decode()
    )
    return theirs.total(), lambda ours: list((theirs - words(ours)).elements())


def check_paragraphs(paragraphs):
    theirs = [squeezed(text) for text in paragraphs if text.strip()]

    def missing(ours):
        ours = squeezed(ours)
        return [text for text in theirs if text not in ours]

    return len(theirs), missing


def docx_paragraphs(container):
    yield from (paragraph.text for paragraph in container.paragraphs)
    for table in container.tables:
        for cell in (cell for row in table.rows for cell in row.cells):
            yield from docx_paragraphs(cell)


def check_docx(path):
    document = docx.Document(path)
    margins = [part for section in document.sections for part in (section.header, section.footer)]
    containers = [document, *(part for part in margins if not part.is_linked_to_previous), *document.comments]
    return check_paragraphs(text for container in containers for text in docx_paragraphs(container))


def pptx_paragraphs(shapes):
    for shape in shapes:
        yield from pptx_paragraphs(getattr(shape, "shapes", []))
        frames = [shape.text_frame] if shape.has_text_frame else []
        if getattr(shape, "has_table", False):
            frames += [cell.text_frame for cell in shape.table.iter_cells()]
        yield from (paragraph.text for frame in frames for paragraph in frame.paragraphs)


def check_pptx(path):
    slides = list(pptx.Presentation(path).slides)
    notes = [slide.notes_slide for slide in slides if slide.has_notes_slide]
    return check_paragraphs(text for slide in slides + notes for text in pptx_paragraphs(slide.shapes))


def is_same_cell(value, ours):
    try:
        match value:
            case bool():
                return ours == str(value).upper()
            case int() if (
                ours[4:5] == "-"
            ):  # openpyxl finds the styles that mark dates only under their usual name.
                return datetime.datetime.fromisoformat(ours) == from_excel(value)
            case int() | float():
                return abs(float(ours) - value) <= abs(value) * 1e-14
            case datetime.timedelta():
                hours, minutes, seconds = map(float, ours.lstrip("-").split(":"))
                return abs(hours * 3600 + minutes * 60 + seconds - abs(value.total_seconds())) < 0.002
            case datetime.date() | datetime.time():
                return type(value).fromisoformat(ours) == value
    except ValueError:
        return False
    return squeezed(ours) == squeezed(unescape(value))


def check_xlsx(path):
    """A cell must be in its own sheet and its own column."""
    theirs = collections.defaultdict(list)
    for sheet in openpyxl.load_workbook(path, data_only=True, read_only=True).worksheets:
        sheet.reset_dimensions()
        for row in sheet.iter_rows(values_only=True):
            for column, value in enumerate(row):
                if value is not None and str(value).strip():
                    theirs[sheet.title, column].append(value)

    def missing(ours):
        columns, sheet, lost = collections.defaultdict(list), None, []
        for line in ours.split("\n"):
            sheet = line[7:-1] if line.startswith("[sheet ") else sheet
            for column, cell in enumerate(line.split("\t")):
                columns[sheet, column].append(cell)
        for place, values in theirs.items():
            cells, start = columns[place], 0
            for value in values:
                found = next((at for at in range(start, len(cells)) if is_same_cell(value, cells[at])), None)
                lost += [value] if found is None else []
                start = start if found is None else found + 1
        return lost

    return sum(map(len, theirs.values())), missing


CHECKS = {
    ".pdf": ("Words of pdftotext", check_pdf),
    ".docx": ("Paragraphs of python-docx", check_docx),
    ".xlsx": ("Cells of openpyxl", check_xlsx),
    ".pptx": ("Paragraphs of python-pptx", check_pptx),
}


def main(transom, root, verbose=None):
    warnings.simplefilter("ignore")
    command = [transom, "call", "--no-index", "--root", root, "--allow", "*"]
    host = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def read(path):
        text, line = "", 1
        while line:
            request = {
                "op": "read",
                "path": str(path.relative_to(root)),
                "line": line,
                "limit": 0,
                "max_columns": 0,
            }
            print(json.dumps(request), file=host.stdin, flush=True)
            is_ok, page, _ = json.loads(host.stdout.readline())
            if not is_ok:
                print(page, file=sys.stderr)
                break
            text, line = text + page["text"], page.get("next_line")
        return text

    print("| | files | they find | we find too | % |\n|---|---|---|---|---|")
    for suffix, (label, check) in CHECKS.items():
        files = total = lost = 0
        for path in sorted(pathlib.Path(root).rglob(f"*{suffix}")):
            try:
                count, missing = check(str(path))
            except Exception:  # The peer cannot read this file, so there is nothing to compare.
                continue
            missed = missing(read(path))
            files, total, lost = files + 1, total + count, lost + len(missed)
            if missed and verbose:
                print(f"{path.name}: {len(missed)} of {count}: {missed[:12]!s:.300}")
        print(f"| {label} | {files} | {total} | {total - lost} | {100 - 100 * lost / max(total, 1):.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
