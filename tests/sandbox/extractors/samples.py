"""Writes the sample documents into the present directory, each made from its format's standard."""

import bz2
import gzip
import hashlib
import io
import lzma
import pathlib
import struct
import tarfile
import zipfile
import zlib

PASSWORD_PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = f'xmlns:w="urn:w" xmlns:a="urn:a" xmlns:p="urn:p" xmlns:mc="urn:mc" xmlns:r="{OFFICE}"'


def rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    out, i, j = bytearray(), 0, 0
    for byte in data:
        i = (i + 1) % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        out.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(out)


def pdf(pages, password=None, encode=zlib.compress, annotations=b""):
    """Each page is a content stream. It has Helvetica as /F, and a form /X that says `stamp`."""
    trailer, key = b"", None
    if password is not None:
        owner = bytes(32)
        key = hashlib.md5(
            (password + PASSWORD_PADDING)[:32] + owner + struct.pack("<i", -4) + b"id"
        ).digest()[:5]
        entries = (owner.hex().encode(), rc4(key, PASSWORD_PADDING).hex().encode())
        trailer = (
            b"/ID [(id) (id)] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >>" % entries
        )

    def stream(number, data, entries=b""):
        if key:
            data = rc4(hashlib.md5(key + struct.pack("<I", number)[:3] + bytes(2)).digest()[:10], data)
        return b"<< %s /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream" % (entries, len(data), data)

    kids = b" ".join(b"%d 0 R" % (5 + 2 * index) for index in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Count %d /Kids [%s] /MediaBox [0 0 600 800]" % (len(pages), kids)
        + b" /Resources << /Font << /F 3 0 R >> /XObject << /X 4 0 R >> >> >>",
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        stream(
            4,
            zlib.compress(b"BT /F 10 Tf 50 50 Td (stamp) Tj ET /X Do"),
            b"/Subtype /Form /BBox [0 0 600 800]",
        ),
    ]
    for content in pages:
        number = len(objects) + 2
        objects.append(
            b"<< /Type /Page /Parent 2 0 R /Contents %d 0 R /Annots [%s] >>" % (number, annotations)
        )
        objects.append(stream(number, encode(content)))
    out, table = b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(out)
        out += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    end = b"trailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n" % (size, trailer, len(out))
    return out + b"xref\n0 %d\n" % size + table + end


def page(operators):
    return b"BT /F 10 Tf 12 TL 50 700 Td " + operators + b" ET"


def zipped(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def relationships(*targets):
    """Each target is `KIND PART`, and its id is its position."""
    rows = (
        '<Relationship Id="r{}" Type="{}/{}" Target="{}"/>'.format(index, OFFICE, *target.split())
        for index, target in enumerate(targets)
    )
    return f"<Relationships>{''.join(rows)}</Relationships>"


def part(root, body):
    return f'<?xml version="1.0"?><{root} {NAMESPACES}>{body}</{root}>'


def paragraph(*runs, prefix="w"):
    return "<w:p>{}</w:p>".format("".join(f"<w:r><w:t>{run}</w:t></w:r>" for run in runs)).replace(
        "w:", f"{prefix}:"
    )


def docx(body, encoding="utf-8", **attached):
    parts = {f"word/{kind}.xml": part(f"w:{kind}", paragraph(text)) for kind, text in attached.items()}
    return zipped(
        {
            "_rels/.rels": relationships("officeDocument word/document.xml"),
            "word/document.xml": part("w:document", f"<w:body>{body}</w:body>").encode(encoding),
            "word/_rels/document.xml.rels": relationships(*(f"{kind} {kind}.xml" for kind in attached)),
            "word/media/image1.png": "",
            **parts,
        }
    )


def letter(encoding):
    box = f"<w:txbxContent>{paragraph('boxed')}</w:txbxContent>"
    box = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    box = f"<mc:AlternateContent>{box}</mc:AlternateContent>"
    cells = (paragraph("fruit") + paragraph("name"), "<w:p/>", paragraph("price"))
    body = [
        paragraph("ki", "wi &amp; caf&#233;"),
        '<w:p><w:pPr><w:tabs><w:tab w:pos="9"/></w:tabs></w:pPr>',
        "<w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/></w:r>",
        f"<w:del><w:r><w:delText>gone</w:delText></w:r></w:del><w:r><w:t>be</w:t>{box}<w:t>side</w:t></w:r></w:p>",
        "<w:tbl><w:tr>{}</w:tr></w:tbl>".format("".join(f"<w:tc>{cell}</w:tc>" for cell in cells)),
        paragraph("[page 9]"),
    ]
    return docx(
        "".join(body), encoding, comments="why?", footnotes="see", footer="foot", header="head", endnotes=""
    )


def xlsx():
    cells = [
        '<c r="A1" t="s"><v>0</v></c><c r="C1" t="inlineStr"><is><t>two\nlines\tand tab</t></is></c>',
        '<c r="A2" s="1"><v>45360</v></c><c r="B2" s="2"><v>45360.75</v></c><c r="C2" s="2"><v>0.5</v></c>',
        '<c r="B9"><v>0.30000000000000004</v></c><c r="C9" t="b"><v>1</v></c><c r="D9"><f>B9*2</f></c>',
    ]
    rows = "".join(f"<row>{row}</row>" for row in cells)
    sheets = '<sheet name="Stock" sheetId="1" r:id="r1"/><sheet name="Empty" sheetId="2" r:id="r0"/>'
    formats = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="22"/></cellXfs>'
    return zipped(
        {
            "_rels/.rels": relationships("officeDocument xl/workbook.xml"),
            "xl/workbook.xml": part("workbook", f"<sheets>{sheets}</sheets>"),
            "xl/_rels/workbook.xml.rels": relationships(
                "worksheet worksheets/a.xml", "worksheet worksheets/b.xml"
            ),
            "xl/sharedStrings.xml": part("sst", "<si><r><t>ki</t></r><r><t>wi</t></r></si>"),
            "xl/styles.xml": part("styleSheet", formats),
            "xl/worksheets/a.xml": part("worksheet", "<sheetData/>"),
            "xl/worksheets/b.xml": part("worksheet", f"<sheetData>{rows}</sheetData>"),
            "xl/worksheets/_rels/b.xml.rels": relationships("comments ../comments1.xml"),
            "xl/comments1.xml": part("comments", "<comment><text><r><t>ripe</t></r></text></comment>"),
        }
    )


def pptx():
    slides = '<p:sldIdLst><p:sldId id="256" r:id="r1"/><p:sldId id="257" r:id="r0"/></p:sldIdLst>'
    number = '<a:p><a:fld type="slidenum"><a:t>1</a:t></a:fld></a:p>'
    return zipped(
        {
            "_rels/.rels": relationships("officeDocument /ppt/presentation.xml"),
            "ppt/presentation.xml": part("p:presentation", slides),
            "ppt/_rels/presentation.xml.rels": relationships(
                "slide slides/slide1.xml", "slide slides/slide2.xml"
            ),
            "ppt/slides/slide1.xml": part("p:sld", paragraph("last", prefix="a")),
            "ppt/slides/slide2.xml": part("p:sld", paragraph("ki", "wi", prefix="a")),
            "ppt/slides/_rels/slide2.xml.rels": relationships("notesSlide ../notesSlides/notesSlide1.xml"),
            "ppt/notesSlides/notesSlide1.xml": part("p:notes", paragraph("smile", prefix="a") + number),
        }
    )


def compound_file(stream):
    """The container of an encrypted Office file, with one empty stream."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, child):
        name = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, free, free, child, end, 0)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + struct.pack("<5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10I", 0, 1, 1, 0, 4096, end, 0, end, 0, 0)
    table = struct.pack("<2I", 0xFFFFFFFD, end)
    unused = struct.pack("<68x3I48x", free, free, free)
    directory = entry("Root Entry", 5, 1) + entry(stream, 2, free) + unused * 2
    return header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory


def zstd(text):
    """A frame of one stored block, after one that is to be skipped."""
    skipped = struct.pack("<2I", 0x184D2A50, 3) + b"abc"
    return (
        skipped
        + struct.pack("<IBB", 0xFD2FB528, 0x20, len(text))
        + struct.pack("<I", len(text) << 3 | 1)[:3]
        + text
    )


def tar():
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        member = tarfile.TarInfo(".env")
        member.size = 5
        archive.addfile(member, io.BytesIO(b"kiwi\n"))
    return out.getvalue()


def inflating_to(mebibytes):
    """A zlib stream of spaces with no end, made without compressing them all."""
    packer = zlib.compressobj()
    first = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    return first + first[2:] * (mebibytes - 1)


report = [
    page(
        b"[(k) 20 (iwi) -300 (fruit)] TJ T* (\\256ne caf) Tj [(\\302) 440 (e)] TJ"
        b" ( ex-) Tj T* (traction here) Tj"
        b" T* 200 0 Td (right) Tj -200 0 Td (left) Tj T* (bold) Tj 0.3 0 Td (bold) Tj"
        b" T* /Span << /ActualText (meant) >> BDC (drawn) Tj EMC T* 3 Tr (unseen) Tj"
    ),
    b"",
    b"0 1 -1 0 900 0 cm " + page(b"(turned) Tj ( over) Tj") + b" /X Do",
]
kiwi = [page(b"(kiwi) Tj")]
notes = b"<< /Subtype /Widget /FT /Tx /V <feff005a006f00eb> >> << /Subtype /Text /Contents (check this) >>"
compressors = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}
files = {
    "good/report.pdf": pdf(report),
    "good/form.PDF": pdf(kiwi, annotations=notes),
    "good/open.pdf": pdf(kiwi, password=b""),
    "good/a.pdf.gz": gzip.compress(pdf(kiwi)),
    "good/letter.docx": letter("utf-8"),
    "good/wide.docx": letter("utf-16"),
    "good/stock.xlsx": xlsx(),
    "good/talk.pptx": pptx(),
    "bad/locked.pdf": pdf(kiwi, password=b"secret"),
    "bad/locked.docx": compound_file("EncryptedPackage"),
    "bad/scan.pdf": pdf([b"BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"]),
    "bad/scan.docx": docx("<w:p><w:r><w:drawing/></w:r></w:p>"),
    "bad/cut.pdf": pdf(kiwi)[:60],
    "bad/half.pdf": pdf(kiwi * 2).partition(b"7 0 obj")[0],
    "bad/garbled.pdf": pdf(kiwi, encode=lambda _: b"\xff" * 99),
    "bad/cut.xlsx": xlsx()[:500],
    "bad/cut.gz": gzip.compress(b"pear\n" * 1000)[:-9],
    "bad/checksum.gz": gzip.compress(b"pear\n")[:-8] + bytes(8),
    "bad/bomb.pdf": pdf([b""], encode=lambda _: inflating_to(400)),
    "bad/bomb.gz": gzip.compress(b"pear\n" * 2**20) * 100,
    "bad/files.tar.gz": tar(),
    "bad/files.docx": zipped({".env": "kiwi\n"}),
}
for suffix, compress in compressors.items():
    files[f"good/log.{suffix}"] = compress(b"a\nki") + compress(b"wi\n") + bytes(8)
for suffix in [*compressors, "pdf", "docx", "xlsx", "pptx"]:
    files[f"good/text.{suffix}"] = b"BZh9 kiwi %PDF-1.4\n"
for name, content in files.items():
    pathlib.Path(name).parent.mkdir(exist_ok=True)
    pathlib.Path(name).write_bytes(content)
