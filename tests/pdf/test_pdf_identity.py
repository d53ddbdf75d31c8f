"""Pages that differ survive --delete, and copies do not."""

from collections import Counter

import numpy as np
import pikepdf
import pytest
from pdf_samples import (
    BODY,
    add_fields,
    add_page,
    add_scan,
    annotation,
    font,
    form,
    image,
    line,
    link,
    noise,
    page_count,
    paragraphs,
    pictures,
    prose,
    save,
)
from pikepdf import Array, Dictionary, Name

from textsim import pdf as duplicate_pages
from textsim.cli import main

# Each adds one page to `pdf`: variant 0 or 1 of a pair that must both be kept.
DIFFERENCES = {}


def difference(add):
    DIFFERENCES[add.__name__] = add
    return add


def drawn(name, first, second):
    DIFFERENCES[name] = lambda pdf, variant: add_page(pdf, extra=(first, second)[variant])


drawn("invoice_number", line("Invoice 10041"), line("Invoice 10042"))
drawn("added_not", line("The claim is approved"), line("The claim is not approved"))
drawn("who_owes", line("Ann owes 500 Bob owes 20"), line("Ann owes 20 Bob owes 500"))
drawn("minus_sign", line("Balance 500"), line("Balance -500"))
drawn("decimal_mark", line("Total 1.250"), line("Total 1,250"))
drawn("currency", line("Total $500"), line("Total £500"))
drawn("signature", b"", b"80 90 m 100 130 120 50 160 100 c S")
drawn("colour", b"1 0 0 rg " + line("Status"), b"0 0.51 0 rg " + line("Status"))  # the same grey
drawn("invisible_text", line("approved", mode=3), line("rejected", mode=3))
drawn("invisible_order", line("Ann pays Bob", mode=3), line("Bob pays Ann", mode=3))
drawn("invisible_place", *(line("5", y=y, mode=3) + line("7", y=130 - y, mode=3) for y in (50, 80)))
drawn("text_of_no_size", *(b"BT /F1 0.0001 Tf 72 60 Td (%b) Tj ET" % word for word in (b"yes", b"no")))
drawn("text_of_no_width", *(b"BT /F1 9 Tf 0 Tz 72 60 Td (%b) Tj ET" % word for word in (b"yes", b"no")))
drawn("white_text", b"1 g " + line("approved"), b"1 g " + line("rejected"))
drawn("line_end_hyphen", *(line(word, mode=3) + line("sign", y=48, mode=3) for word in ("re-", "re")))
drawn("text_off_the_page", line("Ann pays Bob", x=700), line("Bob pays Ann", x=700))
drawn("covered_drawing", *(b"80 90 m %d 99 l S 1 g 70 80 200 40 re f" % end for end in (120, 160)))
for key in (b"Alt", b"ActualText", b"E"):
    for around, content in (("nothing", b""), ("a_drawing", b"80 90 9 9 re f"), ("text", line("sum"))):
        spans = (b"/Span <</%b (%b)>> BDC %b EMC" % (key, words, content) for words in (b"a", b"b"))
        drawn(f"{key.decode()}_around_{around}", *spans)


@difference
def alternate_text_among_the_resources(pdf, variant):
    named = Dictionary(P=Dictionary(Alt="ab"[variant]))
    add_page(pdf, extra=b"/Span /P BDC 80 90 9 9 re f EMC", Properties=named)


def add_tagged_page(pdf, figure, section=None, by_reference=False):
    """A page whose drawing is tagged with the entries `figure`, within a tag with those of `section`."""
    page = add_page(pdf, extra=b"/Figure <</MCID 0>> BDC 80 90 9 9 re f EMC")
    page.StructParents = len(pdf.pages)
    content = {"K": Dictionary(Type=Name.MCR, Pg=page, MCID=0)} if by_reference else {"K": 0, "Pg": page}
    tag = pdf.make_indirect(Dictionary(S=Name.Figure, **content, **figure))
    if "/StructTreeRoot" not in pdf.Root:
        pdf.Root.StructTreeRoot = pdf.make_indirect(Dictionary(Type=Name.StructTreeRoot, K=[]))
    pdf.Root.StructTreeRoot.K.append(pdf.make_indirect(Dictionary(S=Name.Sect, K=[tag], **section or {})))
    return page


@difference
def alternate_text_of_a_tag(pdf, variant):
    add_tagged_page(pdf, {"Alt": "ab"[variant]})


@difference
def alternate_text_of_only_one_tag(pdf, variant):
    add_tagged_page(pdf, {"Alt": "a"} if variant else {}, by_reference=True)


@difference
def actual_text_of_an_enclosing_tag(pdf, variant):
    add_tagged_page(pdf, {"Alt": "a"}, {"ActualText": "ab"[variant]})


def test_copies_with_the_same_tags_are_identical(tmp_path):
    pdf = pikepdf.new()
    add_tagged_page(pdf, {"Alt": "a square"})
    add_tagged_page(pdf, {"Alt": "a square"}, by_reference=True)
    pdf.pages.append(pdf.pages[0])  # which shares the first page's tags
    found = duplicate_pages.find_duplicates(save(pdf, tmp_path / "tagged.pdf"))
    assert [(row.page, row.identical) for row in found] == [(2, True), (3, True)]


def with_picture(pdf, pixels, text=BODY, cover=b""):
    draw = b"q 50 0 0 50 72 80 cm /Im0 Do Q " + cover
    return add_page(pdf, text, draw, XObject=Dictionary(Im0=image(pdf, pixels)))


@difference
def picture_with_caption(pdf, variant):
    with_picture(pdf, noise(variant))


@difference
def picture_alone(pdf, variant):
    add_scan(pdf, noise(variant), "jpeg")


@difference
def covered_picture(pdf, variant):
    with_picture(pdf, noise(variant), cover=b"60 60 99 99 re f")


@difference
def one_pixel_of_a_fine_picture(pdf, variant):
    pixels = noise(0, side=600)
    pixels[300, 300] ^= variant
    with_picture(pdf, pixels)


def with_field(pdf, **entries):
    page = add_page(pdf, annotations=[annotation("/Widget", T="answer", **entries)])
    add_fields(pdf, page.Annots[0])


@difference
def filled_field(pdf, variant):
    with_field(pdf, FT=Name.Tx, V=("Ann", "Bob")[variant])


@difference
def ticked_box(pdf, variant):
    state = (Name.Off, Name.Yes)[variant]
    with_field(pdf, FT=Name.Btn, V=state, AS=state)


@difference
def inherited_field_value(pdf, variant):
    field = pdf.make_indirect(Dictionary(FT=Name.Tx, T="answer", V=("Ann", "Bob")[variant]))
    field.Kids = Array(add_page(pdf, annotations=[annotation("/Widget", Parent=field)]).Annots)
    add_fields(pdf, field)


@difference
def sticky_note(pdf, variant):
    page = add_page(pdf, annotations=[annotation("/Text", Contents=("pay", "refuse")[variant])])
    page.Annots[0].Popup = pdf.make_indirect(annotation("/Popup", Parent=page.Annots[0]))


@difference
def attached_file(pdf, variant):
    attached = Dictionary(Type=Name.Filespec, F="a.txt", EF=Dictionary(F=pdf.make_stream(b"%d" % variant)))
    add_page(pdf, annotations=[annotation("/FileAttachment", FS=attached)])


@difference
def link_address(pdf, variant):
    action = Dictionary(S=Name.URI, URI=f"https://example.org/{variant}")
    add_page(pdf, annotations=[annotation("/Link", A=action)])


def with_layer(pdf, content, on):
    layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Notes"))
    if "/OCProperties" not in pdf.Root:
        pdf.Root.OCProperties = Dictionary(OCGs=[], D=Dictionary(OFF=[]))
    pdf.Root.OCProperties.OCGs.append(layer)
    if not on:
        pdf.Root.OCProperties.D.OFF.append(layer)
    add_page(pdf, extra=b"/OC /L BDC %b EMC" % content, Properties=Dictionary(L=layer))


@difference
def hidden_layer(pdf, variant):
    with_layer(pdf, b"%d 90 50 50 re f" % (80, 300)[variant], on=False)


@difference
def layer_switched_off(pdf, variant):
    with_layer(pdf, b"80 90 50 50 re f", on=not variant)


@difference
def names_in_a_missing_font(pdf, variant):
    system = Dictionary(Registry="Adobe", Ordering="Japan1", Supplement=2)
    glyphs = font("Ryumin-Light", "/CIDFontType0", CIDSystemInfo=system)
    missing = font("Ryumin-Light", "/Type0", Encoding=Name("/Identity-H"), DescendantFonts=[glyphs])
    names = b"BT /F2 10 Tf 72 60 Td <%b> Tj ET" % (b"08c50be4", b"0c3e0ba4")[variant]
    add_page(pdf, extra=names, Font=Dictionary(F1=font(), F2=missing))


@difference
def text_in_a_font_of_empty_glyphs(pdf, variant):
    glyphs = {f"/{letter}": pdf.make_stream(b"600 0 0 0 0 0 d1") for letter in "abc"}
    encoding = Dictionary(Differences=[97, *map(Name, glyphs)])
    empty = font("Empty", "/Type3", CharProcs=glyphs, Encoding=encoding, FirstChar=97, Widths=[600] * 3)
    empty.FontBBox, empty.FontMatrix = [0, 0, 0, 0], [0.001, 0, 0, 0.001, 0, 0]
    add_page(pdf, extra=line("abc"[variant], font="F2"), Font=Dictionary(F1=font(), F2=empty))


@difference
def unreadable_content(pdf, variant):
    page = add_page(pdf)
    page.Contents = [page.Contents, pdf.make_stream(b"garbled %d" % variant, Filter=Name.FlateDecode)]


@difference
def rotation(pdf, variant):
    add_page(pdf).Rotate = 180 * variant


@difference
def crop(pdf, variant):
    add_page(pdf).CropBox = [0, 0, 612 - variant, 792]


@difference
def unknown_page_entry(pdf, variant):
    add_page(pdf).SomethingNew = variant


def found_in(*paths, **options):
    found = duplicate_pages.find_duplicates(paths, workers=1, **options)
    return [(row.page, row.original_page) for row in found if row.identical]


@pytest.mark.parametrize("add", DIFFERENCES.values(), ids=DIFFERENCES)
def test_pages_that_differ_survive_and_their_copies_go(add, tmp_path):
    pdf = pikepdf.new()
    for variant in (0, 1, 0, 1):
        add(pdf, variant)
    bundle, clean = save(pdf, tmp_path / "bundle.pdf"), tmp_path / "clean.pdf"
    assert main(["pages", str(bundle), "--delete", str(clean), "--threshold", "0", "--workers", "1"]) == 0
    assert pictures(clean) == pictures(bundle)[:2]


@pytest.mark.parametrize("add", DIFFERENCES.values(), ids=DIFFERENCES)
def test_pages_that_differ_are_told_apart_across_files(add, tmp_path):
    for variant in (0, 1):
        add(pdf := pikepdf.new(), variant)
        save(pdf, tmp_path / f"{variant}.pdf")
    assert found_in(tmp_path / "0.pdf", tmp_path / "1.pdf") == []


@pytest.mark.parametrize("kind", ["form", "portfolio"])
def test_a_placeholder_page_stands_for_what_is_behind_it(kind, tmp_path):
    for name, content in (("a", b"Ann"), ("b", b"Bob"), ("c", b"Ann")):
        add_page(pdf := pikepdf.new(), "Please open this file in another viewer")
        if kind == "form":
            pdf.Root.AcroForm = Dictionary(Fields=[], XFA=pdf.make_stream(content))
        else:
            pdf.Root.Collection, pdf.attachments["claim.txt"] = Dictionary(), content
        save(pdf, tmp_path / f"{name}.pdf")
    assert found_in(tmp_path / "a.pdf", tmp_path / "b.pdf") == []
    assert found_in(tmp_path / "a.pdf", tmp_path / "c.pdf") == [(1, 1)]


def test_what_a_wrong_index_hides_from_the_renderer_still_counts(tmp_path):
    pdf = pikepdf.new()
    for verdict in ("approved", "rejected"):
        page = add_page(pdf)
        page.Contents = [page.Contents, pdf.make_stream(line(verdict))]
    path = save(pdf, tmp_path / "a.pdf", compress_streams=False)
    data = path.read_bytes()
    with pikepdf.open(path) as saved:
        for page in saved.pages:
            offset = data.index(b"\n%d 0 obj" % page.Contents[1].objgen[0]) + 1
            data = data.replace(b"%010d" % offset, b"%010d" % (offset + 9))
    path.write_bytes(data)
    assert len({picture.tobytes() for picture in pictures(path)}) == 1
    assert found_in(path) == []


def specks():
    pixels = np.random.default_rng(0).integers(240, 256, (792, 612), np.uint8)
    pixels[100:700:150, 80] = 0
    pixels[:, :9] = 30  # the scanner's lid, beside the sheet
    return pixels


@pytest.mark.parametrize(
    "add",
    [
        lambda pdf: pdf.add_blank_page(),
        lambda pdf: add_page(pdf, "", line("   ")),
        lambda pdf: add_page(pdf, "", b"1 1 0 rg 0 0 612 792 re f"),
        lambda pdf: add_scan(pdf, specks()),
        lambda pdf: add_scan(pdf, specks(), text=". '"),
    ],
    ids=["empty", "spaces", "yellow", "scanned", "specks read as text"],
)
def test_blank_separators_survive(add, tmp_path):
    pdf = pikepdf.new()
    add(pdf), add(pdf)
    bundle = save(pdf, tmp_path / "bundle.pdf")
    assert main(["pages", str(bundle), "--delete", str(tmp_path / "clean.pdf"), "--also", "similar"]) == 0
    assert page_count(tmp_path / "clean.pdf") == 2


def test_a_copy_that_was_written_out_anew_is_identical(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf)
    wrapper = pdf.make_stream(
        paragraphs(BODY).replace(b"/F1", b"/T7"), Subtype=Name.Form, BBox=[0, 0, 612, 792]
    )
    wrapper.Resources = Dictionary(Font=Dictionary(T7=font()))
    add_page(pdf, "", b"q /X Do Q", XObject=Dictionary(X=wrapper)).CropBox = [0.0, 0.0, 612.0, 792.0]
    add_scan(pdf, noise(1), "flate")
    add_scan(pdf, noise(1), "raw", name="Other")
    add_scan(pdf, noise(2), "jpeg")
    add_scan(pdf, noise(2), "jpeg", name="Other")
    assert found_in(save(pdf, tmp_path / "a.pdf", compress_streams=False)) == [(2, 1), (4, 3), (6, 5)]


@pytest.mark.parametrize("broken", [False, True], ids=["not embedded", "embedded but broken"])
def test_equal_pixels_prove_nothing_without_the_font(broken, tmp_path):
    pdf = pikepdf.new()
    descriptor = Dictionary(Flags=32, **{"FontFile2": pdf.make_stream(b"no font")} if broken else {})
    for extra in (b"", b"q Q"):
        add_page(pdf, extra=extra, Font=Dictionary(F1=font("Rare", "/TrueType", FontDescriptor=descriptor)))
    (row,) = duplicate_pages.find_duplicates(save(pdf, tmp_path / "a.pdf"))
    assert (row.score, row.identical) == (1.0, False)


@pytest.mark.parametrize(
    ("targets", "expected"),
    [((prose(1), prose(2)), []), (("", ""), []), ((prose(1), prose(1)), [(2, 1), (4, 3)])],
    ids=["different", "blank", "copies"],
)
def test_links_must_lead_to_identical_pages(targets, expected, tmp_path):
    pdf = pikepdf.new()
    for page in [add_page(pdf, text) for text in targets]:
        add_page(pdf, annotations=[link([page, Name.Fit])])
    assert found_in(save(pdf, tmp_path / "a.pdf")) == expected


def test_a_difference_at_the_end_of_a_long_chain_of_links_counts(tmp_path):
    pdf = pikepdf.new()
    for ending in (1, 2):
        page = add_page(pdf, prose(ending, 5))
        for step in range(30):
            page = add_page(pdf, f"step {step}", annotations=[link([page, Name.Fit])])
    assert found_in(save(pdf, tmp_path / "a.pdf")) == []


def test_one_name_may_lead_to_different_pages_in_two_files(tmp_path):
    for name, ending in (("a", 1), ("b", 2), ("c", 1)):
        pdf = pikepdf.new()
        add_page(pdf, annotations=[link("end")])
        places = Dictionary(Names=["end", [add_page(pdf, prose(ending)), Name.Fit]])
        pdf.Root.Names = Dictionary(Dests=places)
        save(pdf, tmp_path / f"{name}.pdf")
    assert found_in(tmp_path / "a.pdf", tmp_path / "b.pdf") == []
    assert found_in(tmp_path / "a.pdf", tmp_path / "c.pdf") == [(1, 1), (2, 2)]


def test_forms_that_pages_share_are_not_unpacked_for_each_page(tmp_path, monkeypatch):
    """That would take time in proportion to pages times forms."""
    pdf = pikepdf.new()
    listing = pdf.make_indirect(Dictionary())
    for number in range(20):
        entries = {"Subtype": Name.Form, "BBox": [0, 0, 99, 99], "Resources": Dictionary(XObject=listing)}
        listing[f"/X{number}"] = pdf.make_stream(b"9 9 50 50 re f", **entries)
        add_page(pdf, "a", b"/X0 Do", XObject=listing)
    unpacked, read_bytes = Counter(), pikepdf.Object.read_bytes

    def counting(stream, *arguments, **options):
        unpacked[stream.objgen] += 1
        return read_bytes(stream, *arguments, **options)

    path = save(pdf, tmp_path / "a.pdf")
    monkeypatch.setattr(pikepdf.Object, "read_bytes", counting)
    assert found_in(path) == [(number, 1) for number in range(2, 21)]
    assert max(unpacked.values()) <= 2


def test_forms_that_all_list_each_other_are_compared_quickly(tmp_path):
    pdf = pikepdf.new()
    for shade in (0, 1, 0):
        forms = [
            pdf.make_stream(b"%d g 9 9 %d 9 re f" % (shade, at), Subtype=Name.Form, BBox=[0, 0, 99, 99])
            for at in range(25)
        ]
        listing = {f"/X{at}": each for at, each in enumerate(forms)}
        for each in forms:
            each.Resources = Dictionary(XObject=Dictionary(listing))
        add_page(pdf, extra=b"/X9 Do", XObject=Dictionary(listing))
    assert found_in(save(pdf, tmp_path / "a.pdf")) == [(3, 1)]


def two_files(tmp_path, add):
    """Whether variants 0 and 1 are identical, and whether two files of variant 1 are."""
    paths = []
    for variant in (0, 1, 1):
        add(pdf := pikepdf.new(), variant)
        paths.append(save(pdf, tmp_path / f"{len(paths)}.pdf"))
    return found_in(*paths[:2]) != [], found_in(*paths[1:]) != []


def value_by_name(pdf, variant):
    add_page(pdf, annotations=[annotation("/Widget", FT=Name.Tx, T="payee")])
    add_fields(pdf, pdf.make_indirect(Dictionary(FT=Name.Tx, T="payee", V=("Ann", "Bob")[variant])))


def export_value(pdf, variant):
    field = pdf.make_indirect(Dictionary(FT=Name.Btn, T="plan", Opt=["Bronze", "Gold"]))
    field.Kids = [pdf.make_indirect(annotation("/Widget", Parent=field))]
    field.Kids.insert(variant, add_page(pdf, annotations=[annotation("/Widget", Parent=field)]).Annots[0])
    add_fields(pdf, field)


def font_of_the_form(pdf, variant):
    with_field(pdf, FT=Name.Tx, V="4")
    pdf.Root.AcroForm.DR.Font.F1 = font(("Helvetica", "ZapfDingbats")[variant])


def name_that_only_looks_renamed(pdf, variant):
    add_fields(pdf, *add_page(pdf, annotations=[annotation("/Widget", T=f"row+{variant}")]).Annots)


def base_of_an_address(pdf, variant):
    add_page(pdf, annotations=[annotation("/Link", A=Dictionary(S=Name.URI, URI="pay"))])
    pdf.Root.URI = Dictionary(Base=f"https://example.org/{variant}/")


def link_by_page_index(pdf, variant):
    add_page(pdf, annotations=[link([1, Name.Fit])])
    add_page(pdf, prose(variant, 5))


def locked_layer(pdf, variant):
    with_layer(pdf, b"80 90 50 50 re f", on=True)
    pdf.Root.OCProperties.D.Locked = list(pdf.Root.OCProperties.OCGs)[:variant]


def profile_for_print(pdf, variant):
    add_page(pdf)
    pdf.Root.OutputIntents = [Dictionary(DestOutputProfile=pdf.make_stream(b"%d" % variant))]


def role_of_a_tag(pdf, variant):
    add_tagged_page(pdf, {})
    pdf.Root.StructTreeRoot.K[0].K[0].S = (Name.Figure, Name.Formula)[variant]


def content_that_a_tag_points_at(pdf, variant):
    page, squares = add_tagged_page(pdf, {"Alt": "a"}), [b"80 90 9 9 re f ", b"180 90 9 9 re f "]
    squares[variant] = b"/Figure <</MCID 0>> BDC %b EMC " % squares[variant]
    page.Contents = pdf.make_stream(b"".join(squares))


def inherited_resources(pdf, variant):
    del add_page(pdf).Resources
    pdf.Root.Pages.Resources = Dictionary(Font=Dictionary(F1=font(("Courier", "Courier-Bold")[variant])))


def parent_outside_the_tree(pdf, variant):
    add_page(pdf).Parent = pdf.make_indirect(Dictionary(Type=Name.Pages, Rotate=180 * variant))


def resources_named_like_other_keys(pdf, variant):
    names = ["Rect", "P", "T", "Kids", "Dest"]
    forms = {name: form(pdf, b"9 9 9 %d re f" % (9 + variant * (name in "P Kids Dest"))) for name in names}
    add_page(pdf, extra=b"/P Do /Kids Do /Dest Do", XObject=Dictionary(**forms))


def resource_that_an_annotation_borrows(pdf, variant):
    stamp = annotation("/Stamp", AP=Dictionary(R=form(pdf, b"/X Do")))  # shown under the pointer
    add_page(pdf, annotations=[stamp], XObject=Dictionary(X=form(pdf, b"9 9 9 %d re f" % (9 + variant))))


@pytest.mark.filterwarnings("ignore:This document has")
@pytest.mark.parametrize(
    "add",
    [
        *(value_by_name, export_value, font_of_the_form, name_that_only_looks_renamed, base_of_an_address),
        *(link_by_page_index, locked_layer, profile_for_print, role_of_a_tag, content_that_a_tag_points_at),
        *(inherited_resources, parent_outside_the_tree),
        *(resources_named_like_other_keys, resource_that_an_annotation_borrows),
    ],
)
def test_what_a_page_takes_from_its_file_counts(add, tmp_path):
    assert two_files(tmp_path, add) == (False, True)


@pytest.mark.parametrize(("notes", "expected"), [("a-ab", [(2, 1), (3, 1)]), ("-a-a", [(3, 1), (4, 2)])])
def test_a_copy_may_lack_metadata_but_not_have_other(notes, expected, tmp_path):
    pdf = pikepdf.new()
    for note in notes:
        page = add_page(pdf)
        if note != "-":
            page.Metadata = pdf.make_stream(note.encode())
    assert found_in(save(pdf, tmp_path / "a.pdf")) == expected


@pytest.mark.parametrize(("value", "expected"), [("Ann", [(2, 1)]), ("Bob", [])])
def test_fields_that_merging_renamed_are_the_same(value, expected, tmp_path):
    files = pikepdf.new(), pikepdf.new()
    for pdf, filled in zip(files, ("Ann", value), strict=True):
        look = form(pdf, line("Ann"), Resources=Dictionary(Font=Dictionary(F1=font())))
        with_field(pdf, FT=Name.Tx, V=filled, DA="/F1 9 Tf", AP=Dictionary(N=look))
    files[0].add_pages_from(files[1])
    assert files[0].pages[1].Annots[0].T == "answer+1"
    assert found_in(save(files[0], tmp_path / "a.pdf")) == expected
