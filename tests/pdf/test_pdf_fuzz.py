"""Whatever is wrong with a file's objects or bytes, it is refused in one line or loses only copies."""

import io

import pikepdf
import pypdfium2
import pytest
from pdf_samples import add_fields, add_page, annotation, image, link, noise
from pikepdf import Array, Dictionary, Name

from textsim.cli import main


def rich_file():
    """Pages a, b, a, b with a little of everything that rewriting has to mend."""
    pdf = pikepdf.new()
    layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Notes"))
    field = pdf.make_indirect(Dictionary(FT=Name.Tx, T="name", V="Ann", Kids=[]))
    pages = []
    for word in "abab":
        form = pdf.make_stream(b"20 0 0 20 9 9 cm /I Do", Subtype=Name.Form, BBox=[0, 0, 99, 99])
        form.Resources = Dictionary(XObject=Dictionary(I=image(pdf, noise(0, 4))))
        layers = {"Properties": Dictionary(L=layer)} if word == "b" else {}
        notes = [annotation("/Widget", Parent=field, StructParent=9), link("start")]
        pages.append(page := add_page(pdf, word, b"/X Do", notes, XObject=Dictionary(X=form), **layers))
        page.StructParents, page.MediaBox = len(pages), [0, 0, 99, 792]
        field.Kids.append(page.Annots[0])
    add_fields(pdf, field)
    tags = [pdf.make_indirect(Dictionary(Type=Name.StructElem, S=Name.P, Pg=page, K=0)) for page in pages]
    parents = Dictionary(Nums=[each for key, tag in enumerate(tags, 1) for each in (key, [tag])])
    pdf.Root.StructTreeRoot = pdf.make_indirect(Dictionary(K=tags, ParentTree=parents))
    pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
    pdf.Root.PageLabels = Dictionary(Nums=[0, Dictionary(S=Name.r), 2, Dictionary(S=Name.D, St=5)])
    pdf.Root.Names = Dictionary(Dests=Dictionary(Names=["start", [pages[0], Name.Fit]]))
    with pdf.open_outline() as outline:
        outline.root += [pikepdf.OutlineItem(f"Page {at}", at) for at in range(4)]
        outline.root[0].children.append(pikepdf.OutlineItem("Inner", 2))
    return pdf


def slots(node):
    """Each place that holds a value in `node`, or in what is nested directly in it."""
    keys = range(len(node)) if isinstance(node, Array) else sorted(node.keys() - {"/Length"})
    for key in keys:
        yield node, key
        if isinstance(value := node[key], Array | Dictionary) and not value.is_indirect:
            yield from slots(value)


def spoilt(rng):
    pdf = rich_file()
    pdf.save(whole := io.BytesIO(), compress_streams=False)
    if rng.random() < 0.2:
        data = bytearray(whole.getvalue())
        for at in rng.sample(range(len(data)), 2):
            data[at] = rng.choice(b"0 9/[]<>(R")
        return bytes(data)
    objects = [each for each in pdf.objects if isinstance(each, Dictionary | pikepdf.Stream)]
    places = [slot for each in objects for slot in slots(each)]
    for holder, key in rng.sample(places, 3):
        wrong = [0, -1, 2**40, 1.5, True, "text", Name.Odd, [], [[]], [7], Dictionary(), rng.choice(objects)]
        holder[key] = rng.choice(wrong)
    try:
        pdf.save(file := io.BytesIO())
    except Exception:  # too broken to write
        return spoilt(rng)
    return file.getvalue()


def looks(path):
    with pikepdf.open(path) as pdf:
        pdf.save(reindexed := io.BytesIO())  # pdfium skips an object that a wrong index misses
    with pypdfium2.PdfDocument(reindexed) as document:
        drawn = (page.render(scale=400 / max(page.get_size())) for page in document)
        return {hash(bytes(picture.buffer)) for picture in drawn}


@pytest.mark.filterwarnings("ignore")
def test_a_spoilt_file_is_refused_or_loses_only_copies(fuzz_rounds, tmp_path, capsys):
    source, clean = tmp_path / "in.pdf", tmp_path / "clean.pdf"
    outputs = {"--delete": clean, "--extract": tmp_path / "e.pdf", "--bookmark": tmp_path / "b.pdf"}
    statuses = set()
    for rng in fuzz_rounds(25):
        source.write_bytes(spoilt(rng))
        for path in outputs.values():
            path.unlink(missing_ok=True)
        status = main(["pages", str(source), *(f"{option}={path}" for option, path in outputs.items())])
        notes = capsys.readouterr().err
        statuses.add(status)
        if status:
            assert (status, notes.count("\n"), clean.exists()) == (1, 1, False), notes
            assert notes.startswith(f"textsim: {source}: ")
        else:
            assert looks(clean) == looks(source)
    assert 0 in statuses
