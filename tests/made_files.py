"""Small documents of each format, written byte by byte."""

import io
import random
import textwrap
import zipfile
import zlib
from email.message import EmailMessage
from xml.sax.saxutils import escape

import pikepdf

TITLE = "Repairing the harbour wall"
PARAGRAPHS = [
    "Winter storms opened a crack along the northern wall, and the well-known ferry office flooded twice. "
    "Divers found that the footing had shifted by 12 centimetres.",
    "Masons will replace the fallen granite in April, while fishing boats moor beside the old lifeboat "
    "station. The council expects a bill of 1,250 pounds for every metre.",
]
STORY = "\n\n".join([TITLE, *PARAGRAPHS])


def pdf_of(*pages, font="Courier"):
    """A PDF with the given content streams, in which /F is a standard font."""
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{4 + 2 * n} 0 R' for n in range(len(pages)))}]>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/{font}/Encoding/WinAnsiEncoding>>",
    ]
    for content in pages:
        objects.append(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
    file, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    file += f"xref\n0 {size}\n{table}trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF"
    return file.encode("cp1252")


def drawn(text, x, y, size=10):
    return f"BT /F {size} Tf {x:.3f} {y:.3f} Td ({text}) Tj ET"


def shuffled(pieces, seed=0):
    random.Random(seed).shuffle(pieces)
    return "\n".join(pieces)


def story_pdf():
    pieces, y = [drawn(TITLE, 50, 750, 18)], 720
    for paragraph in PARAGRAPHS:
        for line in textwrap.wrap(paragraph, 60, break_on_hyphens=False):
            pieces.append(drawn(line, 50, y))
            y -= 12
        y -= 10
    return pdf_of("\n".join(pieces))


def billion_letters():
    """A PDF of 3 kB, in which each form draws the next one ten times."""
    with pikepdf.open(io.BytesIO(story_pdf())) as pdf:
        page = pdf.pages[0]
        content, resources = b"BT /F 9 Tf (a) Tj ET", page.Resources
        for _ in range(9):
            form = pdf.make_stream(content, Subtype=pikepdf.Name.Form, BBox=[0, 0, 9, 9], Resources=resources)
            content, resources = b"/X Do " * 10, pikepdf.Dictionary(XObject=pikepdf.Dictionary(X=form))
        page.Contents, page.Resources = pdf.make_stream(content), resources
        pdf.save(file := io.BytesIO())
    return file.getvalue()


def half_a_gigabyte_of_spaces():
    """A PDF whose one page unpacks to that, which takes little time."""
    packer = zlib.compressobj()
    first, block = (packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    with pikepdf.open(io.BytesIO(story_pdf())) as pdf:
        pdf.pages[0].Contents = pdf.make_stream(first + block * 511, Filter=pikepdf.Name.FlateDecode)
        pdf.save(file := io.BytesIO())
    return file.getvalue()


def story_html():
    body = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
    return f"<!doctype html><script>var menu</script><h1>{TITLE}</h1>{body}".encode()


def story_mhtml():
    page = EmailMessage()
    page["From"] = "Saved by a browser <browser@example.org>"
    page.set_content(story_html().decode(), subtype="html", cte="quoted-printable")
    page.add_related(bytes(300), "image", "png")
    page.add_related("<p>an advert in a frame", subtype="html")
    page.set_boundary("boundary")
    return page.as_bytes()


def zip_of(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(
                name, content, zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            )
    return file.getvalue()


WORD_NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def word_paragraph(text, style=None):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{properties}<w:r><w:t>{escape(text)}</w:t></w:r></w:p>"


def docx_of(body, **parts):
    """A .docx with this body; `parts` are others, such as comments="<w:comment ...>"."""
    package = "http://schemas.openxmlformats.org/package/2006"
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    media = "application/vnd.openxmlformats-officedocument.wordprocessingml"

    def relations(targets):
        listed = "".join(
            f'<Relationship Id="{kind}" Type="{relation}/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        )
        return f'<Relationships xmlns="{package}/relationships">{listed}</Relationships>'

    return zip_of(
        {
            "[Content_Types].xml": f'<Types xmlns="{package}/content-types">'
            '<Default Extension="xml" ContentType="application/xml"/>'
            f'<Override PartName="/word/document.xml" ContentType="{media}.document.main+xml"/></Types>',
            "_rels/.rels": relations({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": relations({name: f"{name}.xml" for name in parts}),
            "word/document.xml": f"<w:document {WORD_NAMESPACE}><w:body>{body}</w:body></w:document>",
        }
        | {f"word/{name}.xml": f"<w:{name} {WORD_NAMESPACE}>{xml}</w:{name}>" for name, xml in parts.items()}
    )


def story_docx(style="heading 1"):
    styles = f'<w:style w:type="paragraph" w:styleId="Top"><w:name w:val="{style}"/></w:style>'
    return docx_of(word_paragraph(TITLE, "Top") + "".join(map(word_paragraph, PARAGRAPHS)), styles=styles)


def odt_of(body):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text")
    )
    content = f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>"
    return zip_of({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def story_odt():
    return odt_of(f"<text:h>{TITLE}</text:h>" + "".join(f"<text:p>{text}</text:p>" for text in PARAGRAPHS))


def story_rtf():
    return (r"{\rtf1\ansi " + r"\par ".join([TITLE, *PARAGRAPHS]) + "}").encode()


def headings_of(document):
    return [document.text[start:end] for start, end in document.headings]


def first_page_text(pdf):
    from textsim.readers.pdf import text_of
    from textsim.readers.pdf.pdfium import PDFIUM_LOCK
    from textsim.readers.pdf.text_page import text_page

    with PDFIUM_LOCK, text_page(pdf, 0, "PDF") as loaded:
        return text_of(pdf, loaded)
