"""Small real PDFs."""

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def _dictionary(**entries):
    return DictionaryObject(
        {NameObject(f"/{k}"): NameObject(f"/{v}") if isinstance(v, str) else v for k, v in entries.items()}
    )


def _drawn(text):
    """A line that begins with "# " is in large type, and tabs make columns."""
    for row, line in enumerate(text.splitlines()):
        size = 16 if line.startswith("# ") else 10
        for column, cell in enumerate(line.removeprefix("# ").split("\t")):
            yield f"BT /F1 {size} Tf {50 + 100 * column} {750 - 12 * row} Td ({cell}) Tj ET"


def write_pdf(path, pages, password=None):
    writer = PdfWriter()
    font = _dictionary(Type="Font", Subtype="Type1", BaseFont="Helvetica")
    for text in pages:
        page = writer.add_blank_page(612, 792)
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F1=font))
        stream = DecodedStreamObject()
        stream.set_data("\n".join(_drawn(text)).encode())
        page.replace_contents(stream)
    if password:
        writer.encrypt(password, algorithm="RC4-128")
    writer.write(path)
    return path
