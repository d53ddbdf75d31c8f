"""What a PDF keeps, and what it loses, when pages are deleted."""

import ctypes

import pikepdf
import pypdfium2
import pytest
from pdf_samples import (
    add_fields,
    add_page,
    annotation,
    everything_in,
    first_words,
    font,
    form,
    line,
    link,
    pictures,
    prose,
    save,
    write_texts,
)
from pikepdf import Array, Dictionary, Name

from textsim.errors import InputError
from textsim.pdf import delete_pages, find_duplicates
from textsim.pdf.edit import delete
from textsim.pdf.edit.write import write_without
from textsim.pdf.files import open_files


def text(word):
    return f"{word} {prose(word, 30)}"


def book(*words):
    pdf = pikepdf.new()
    return pdf, [add_page(pdf, text(word)) for word in words]


@pytest.fixture
def without(tmp_path):
    """without(pdf, pages) is the result, opened."""

    def delete(pdf, pages, password=None, **options):
        delete_pages(save(pdf, tmp_path / "in.pdf", **options), tmp_path / "out.pdf", pages, password)
        result = pikepdf.open(tmp_path / "out.pdf", password="owner" if password else "")
        assert result.check_pdf_syntax() == []
        assert sum(
            isinstance(each, Dictionary) and each.get("/Type") == Name.Page for each in result.objects
        ) == len(result.pages)
        return result

    return delete


def number_of(pdf, destination):
    return [page.objgen for page in pdf.pages].index(destination[0].objgen) + 1


def test_whatever_pointed_at_a_copy_points_at_its_twin(without):
    pdf, pages = book("a", "b", "c", "a", "d")

    def place():
        return Array([pages[3], Name.XYZ, 10, 20, None])

    with pdf.open_outline() as outline:
        outline.root += [pikepdf.OutlineItem("copy", place()), pikepdf.OutlineItem("last", 4)]
    go_to = Dictionary(S=Name.GoTo, D=pdf.make_indirect(place()))
    elsewhere = Dictionary(S=Name.GoToR, F="other.pdf", D=pdf.make_indirect(Array([3, Name.Fit])))
    links = [link(place()), link([3, Name.Fit]), *(annotation("/Link", A=a) for a in (go_to, elsewhere))]
    pages[1].Annots = Array(map(pdf.make_indirect, links))
    pdf.Root.OpenAction = place()
    pdf.Root.Dests = Dictionary(old=place())
    pdf.Root.Names = Dictionary(Dests=Dictionary(Names=["new", Dictionary(D=place())]))

    result = without(pdf, [4])
    root, links = result.Root, result.pages[1].Annots
    places = [root.Outlines.First.Dest, links[0].Dest, links[1].Dest, links[2].A.D, root.OpenAction]
    places += [root.Dests.old, root.Names.Dests.Names[1].D]
    assert [number_of(result, each) for each in places] == [1] * 7
    assert list(root.OpenAction)[1:4] == [Name.XYZ, 10, 20]
    assert number_of(result, root.Outlines.Last.Dest) == 4
    assert links[3].A.D[0] == 3


@pytest.mark.parametrize(
    ("deleted", "expected"), [([2, 3], [1, 1, 2, 2]), ([1, 4], [1, 1, 2, 2]), ([2], [1, 2, 2, 3])]
)
def test_links_to_a_page_without_a_twin_go_to_the_nearest(deleted, expected, without):
    pdf, pages = book(*"abcd")
    pdf.Root.Dests = Dictionary({f"/{at}": [page, Name.Fit] for at, page in enumerate(pages)})
    result = without(pdf, deleted)
    assert [number_of(result, result.Root.Dests[f"/{at}"]) for at in range(4)] == expected


@pytest.mark.parametrize("deleted", [[2], [1], [3, 5], [4], [1, 2, 3, 4, 5], [6]])
def test_pages_keep_their_labels(deleted, without):
    pdf, _ = book(*"abcdef")
    ranges = [0, Dictionary(S=Name.r), 2, Dictionary(S=Name.D), 4, Dictionary(S=Name.D, P="A-", St=7)]
    pdf.Root.PageLabels = Dictionary(Nums=ranges)
    labels = [label for at, label in enumerate(["i", "ii", "1", "2", "A-7", "A-8"], 1) if at not in deleted]
    result = without(pdf, deleted)
    assert [page.label for page in result.pages] == labels


def test_fields_go_with_their_last_widget(without, tmp_path):
    pdf = pikepdf.new()
    shared, lost = (
        pdf.make_indirect(Dictionary(FT=Name.Tx, T=name, V=name.upper())) for name in ("both", "secret")
    )
    first = add_page(pdf, text("a"), annotations=[annotation("/Widget", Parent=shared)])
    second = add_page(pdf, text("b"), annotations=[annotation("/Widget", Parent=p) for p in (shared, lost)])
    shared.Kids, lost.Kids = [first.Annots[0], second.Annots[0]], [second.Annots[1]]
    add_fields(pdf, shared, lost)
    pdf.Root.AcroForm.CO = [lost, shared]

    result = without(pdf, [2])
    (field,) = result.Root.AcroForm.Fields
    assert (field.V, len(result.Root.AcroForm.CO)) == ("BOTH", 1)
    assert [kid.objgen for kid in field.Kids] == [result.pages[0].Annots[0].objgen]
    assert b"SECRET" not in everything_in(tmp_path / "out.pdf")


def test_a_field_with_a_null_kid_outlasts_a_direct_annotation(without):
    pdf, pages = book("a", "b")
    pages[1].Annots = [annotation("/Text", Contents="a note")]
    add_fields(pdf, pdf.make_indirect(Dictionary(FT=Name.Tx, T="name", V="Ann", Kids=[None])))
    result = without(pdf, [2])
    assert [field.V for field in result.Root.AcroForm.Fields] == ["Ann"]


@pytest.mark.filterwarnings("ignore:This document has")
def test_a_form_survives_when_the_kept_twin_was_merged_without_it(without):
    pdf = pikepdf.new()
    for _ in range(2):
        page = add_page(pdf, annotations=[annotation("/Widget", FT=Name.Tx, T="name", V="Ann")])
    add_fields(pdf, page.Annots[0])
    result = without(pdf, [2])
    assert [field.objgen for field in result.Root.AcroForm.Fields] == [result.pages[0].Annots[0].objgen]


def test_tags_of_a_deleted_page_go_and_the_others_stay(without, tmp_path):
    pdf, pages = book("a", "b")
    pages[1].Annots = [pdf.make_indirect(annotation("/Text", Contents="SECRET note", StructParent=2))]

    def element(**entries):
        return pdf.make_indirect(Dictionary(Type=Name.StructElem, S=Name.P, **entries))

    kept, lost = element(Pg=pages[0], K=0, Alt="kept"), element(Pg=pages[1], K=0, Alt="SECRET", ID="x")
    across = element(Pg=pages[1], K=[Dictionary(Type=Name.MCR, Pg=pages[0], MCID=1), 1])
    note = element(K=Dictionary(Type=Name.OBJR, Obj=pages[1].Annots[0]), Alt="SECRET")
    pages[0].StructParents, pages[1].StructParents = 0, 1
    pdf.Root.StructTreeRoot = Dictionary(
        K=element(K=[kept, across, element(K=[lost, note], T="SECRET section")]),
        ParentTree=Dictionary(Nums=[0, [kept, across], 1, [lost, across], 2, note]),
        IDTree=Dictionary(Names=["x", lost]),
    )
    result = without(pdf, [2])
    tags = result.Root.StructTreeRoot
    assert [tags.K.K[0].Alt, len(tags.K.K), len(tags.K.K[1].K)] == ["kept", 2, 1]
    assert (len(tags.ParentTree.Nums), len(tags.IDTree.Names)) == (2, 0)
    assert b"SECRET" not in everything_in(tmp_path / "out.pdf")


@pytest.mark.parametrize("listed", ["in one list", "on each page", "on the tree"])
def test_nothing_that_only_a_deleted_page_used_stays(listed, without, tmp_path):
    pdf = pikepdf.new()

    def tile(content):
        steps = {"PatternType": 1, "PaintType": 1, "TilingType": 1, "XStep": 9, "YStep": 9}
        return pdf.make_stream(content, BBox=[0, 0, 9, 9], Resources=Dictionary(), **steps)

    forms = {
        "/Outer": form(pdf, b"/In#20ner Do"),
        "/In ner": form(pdf, b"/Pattern cs /P1 scn 9 9 99 99 re f"),
    }
    forms["/Lost"] = form(pdf, b"% SECRET form\n")
    mask = Dictionary(S=Name.Alpha, G=form(pdf, b"% SECRET mask\n"))
    resources = Dictionary(
        Font=Dictionary(F1=font(), F2=pdf.make_indirect(font("SECRET"))),
        XObject=Dictionary(forms),
        Pattern=Dictionary(P1=tile(b"0 0 4 4 re f"), P2=tile(b"% SECRET pattern\n")),
        ExtGState=Dictionary(G=Dictionary(SMask=mask)),
    )
    lost = b"% SECRET content\n/Lost Do /Outer Do /Pattern cs /P2 scn /G gs " + line("x", font="F2")
    pages = [add_page(pdf, text("a"), b"/Outer Do"), add_page(pdf, text("b"), lost)]
    pages[1].Thumb = pdf.make_stream(b"SECRET thumbnail")
    shared = pdf.make_indirect(resources.copy())
    for page in pages:
        page.Resources = shared if listed == "in one list" else resources.copy()
        if listed == "on the tree":
            del page.Resources
            pdf.Root.Pages.Resources = shared
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem("second", 1))

    without(pdf, [2], object_stream_mode=pikepdf.ObjectStreamMode.generate)
    assert b"SECRET" not in everything_in(tmp_path / "out.pdf")
    assert pictures(tmp_path / "out.pdf") == pictures(tmp_path / "in.pdf")[:1]


@pytest.mark.parametrize("revision", [3, 4, 6])
def test_metadata_attachments_and_encryption_survive(revision, without, tmp_path):
    pdf, _ = book(*"aba")
    with pdf.open_metadata() as metadata:
        metadata["dc:title"] = "Records"
    pdf.attachments["data.txt"] = b"attached"
    modern, allowed = revision > 3, pikepdf.Permissions(extract=False)
    lock = pikepdf.Encryption("owner", "üser", revision, allowed, aes=modern, metadata=modern)
    result = without(pdf, [3], "üser", encryption=lock)
    assert (result.encryption.R, result.allow.extract, result.docinfo.Title) == (revision, False, "Records")
    assert result.open_metadata()["dc:title"] == "Records"
    assert result.attachments["data.txt"].get_file().read_bytes() == b"attached"
    assert first_words(tmp_path / "out.pdf", "owner") == ["a", "b"]
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(tmp_path / "out.pdf")


def test_duplicates_are_deleted_only_if_identical_and_of_this_file(tmp_path):
    first = write_texts(tmp_path / "first.pdf", [text("a")])
    second = write_texts(tmp_path / "second.pdf", [text("b"), text("a"), text("b"), text("b") + " more"])
    target = tmp_path / "out.pdf"
    found = find_duplicates([first, second])
    with pytest.raises(ValueError, match="page 4 is not identical to page 1"):
        delete_pages(second, target, found)
    with pytest.raises(ValueError, match="is not a page of"):
        delete_pages(first, target, found[:1])
    assert not target.exists()
    delete_pages(second, target, [*found[:2], 4])
    assert first_words(target) == ["b"]


def test_a_duplicate_of_a_file_that_has_changed_is_refused(tmp_path):
    source = write_texts(tmp_path / "in.pdf", map(text, "aab"))
    found = find_duplicates(source)
    write_texts(source, map(text, "ab"))
    with pytest.raises(ValueError, match="has a file changed"):
        delete_pages(source, tmp_path / "out.pdf", found)


@pytest.mark.parametrize(
    ("pages", "error", "message"),
    [
        ([0], ValueError, "at least 1"),
        ([3], ValueError, "has no page 3"),
        ([1, 2], ValueError, "every page"),
        (["1"], TypeError, "whole number"),
        ([True], TypeError, "whole number"),
    ],
)
def test_wrong_pages_are_refused(pages, error, message, tmp_path):
    source = write_texts(tmp_path / "in.pdf", "ab")
    with pytest.raises(error, match=message):
        delete_pages(source, tmp_path / "out.pdf", pages)
    assert list(tmp_path.iterdir()) == [source]


def test_the_input_is_never_the_output(tmp_path):
    source = write_texts(tmp_path / "in.pdf", "aa")
    (tmp_path / "alias.pdf").hardlink_to(source)
    with pytest.raises(ValueError, match="is an input"):
        delete_pages(source, tmp_path / "alias.pdf", [2])


def test_a_signed_file_is_searched_but_not_rewritten(tmp_path):
    pdf, _ = book(*"aa")
    signature = Dictionary(Type=Name.Sig, ByteRange=[0, 1, 2, 3], Contents=b"\0")
    add_fields(pdf, pdf.make_indirect(Dictionary(FT=Name.Sig, T="approval", V=signature)))
    source = save(pdf, tmp_path / "signed.pdf")
    with pytest.raises(InputError, match="digitally signed"):
        delete_pages(source, tmp_path / "out.pdf", find_duplicates(source))
    delete_pages(source, tmp_path / "out.pdf", [2], break_signatures=True)
    assert first_words(tmp_path / "out.pdf") == ["a"]
    del pdf.Root.AcroForm.Fields[0].V  # a place for a signature is no signature
    delete_pages(save(pdf, source), tmp_path / "out.pdf", [2])


def test_a_file_that_changes_during_the_run_is_refused(tmp_path, monkeypatch):
    source, search = write_texts(tmp_path / "in.pdf", "aa"), delete.search

    def search_then_replace(*arguments, **options):
        found = search(*arguments, **options)
        write_texts(source, ["a", "something new"])
        return found

    found = find_duplicates(source)
    monkeypatch.setattr(delete, "search", search_then_replace)
    with pytest.raises(InputError, match="was changed while"):
        delete_pages(source, tmp_path / "out.pdf", found)
    assert list(tmp_path.iterdir()) == [source]


def test_an_interrupted_run_leaves_the_old_output(tmp_path, monkeypatch):
    source, target = write_texts(tmp_path / "in.pdf", "aa"), tmp_path / "out.pdf"
    target.write_bytes(b"old")

    def interrupted(pdf, file, **options):
        file.write(b"%PDF-half")
        raise KeyboardInterrupt

    monkeypatch.setattr(pikepdf.Pdf, "save", interrupted)
    with pytest.raises(KeyboardInterrupt):
        delete_pages(source, target, [2])
    assert (sorted(tmp_path.iterdir()), target.read_bytes()) == ([source, target], b"old")


def test_one_page_needs_no_list(tmp_path):
    source = write_texts(tmp_path / "in.pdf", "aba")
    for page, kept in ((2, ["a", "a"]), (find_duplicates(source)[0], ["a", "b"])):
        delete_pages(source, tmp_path / "out.pdf", page)
        assert first_words(tmp_path / "out.pdf") == kept


@pytest.mark.parametrize(
    "kept",
    [b"/Logo Do", b"BT /F1 9 Tf (see /Im0) Tj ET", b"/Im0 gs", b"/Im0 BMC EMC", b"% /Im0 Do\n"],
    ids=["in a form with its own list", "in text", "of another kind", "as a tag", "in a comment"],
)
def test_a_resource_goes_though_a_kept_page_has_its_name(kept, without, tmp_path):
    pdf = pikepdf.new()
    logo = form(pdf, b"/Im0 Do", Resources=Dictionary(XObject=Dictionary(Im0=form(pdf, b"9 9 99 99 re f"))))
    shared = Dictionary(Font=Dictionary(F1=font()), ExtGState=Dictionary(Im0=Dictionary(LW=2)))
    shared.XObject = Dictionary(Im0=form(pdf, b"% SECRET\n"), Logo=logo)
    shared = pdf.make_indirect(shared)
    add_page(pdf, text("a"), kept).Resources = add_page(pdf, text("b"), b"/Im0 Do").Resources = shared
    without(pdf, [2])
    assert b"SECRET" not in everything_in(tmp_path / "out.pdf")
    assert pictures(tmp_path / "out.pdf") == pictures(tmp_path / "in.pdf")[:1]


def field_values(path):
    """What pdfium takes each widget's value and export value to be."""
    raw, units = pypdfium2.raw, (ctypes.c_ushort * 50)()

    def read(function, *arguments):
        size = function(*arguments, units, 100)
        return bytes(units)[: max(size - 2, 0)].decode("utf-16-le")

    with pypdfium2.PdfDocument(path) as document:
        document.init_forms()
        functions = raw.FPDFAnnot_GetFormFieldValue, raw.FPDFAnnot_GetFormFieldExportValue
        return [
            [read(each, document.formenv, raw.FPDFPage_GetAnnot(page, 0)) for each in functions]
            for page in document
        ]


@pytest.mark.parametrize("deleted", [[1], [2], [3], [1, 2], [1, 3], [4]])
@pytest.mark.parametrize("states", ["0123", "abcd"])
def test_radio_buttons_keep_their_values(states, deleted, without, tmp_path):
    pdf, plans = pikepdf.new(), ["Bronze", "Silver", "Gold", "Iron"]
    chosen = Name(f"/{states[2]}")
    field = pdf.make_indirect(Dictionary(FT=Name.Btn, Ff=1 << 15, T="plan", V=chosen, Opt=plans, Kids=[]))
    for plan, state in zip(plans, states, strict=True):
        looks = Dictionary(N={f"/{state}": form(pdf, b"0 0 99 99 re f"), "/Off": form(pdf, b"")})
        button = annotation("/Widget", Parent=field, AP=looks, AS=chosen if plan == "Gold" else Name.Off)
        field.Kids.append(add_page(pdf, text(plan.lower()), annotations=[button]).Annots[0])
    add_fields(pdf, field)
    result = without(pdf, deleted)
    kept = [at for at in range(4) if at + 1 not in deleted]
    assert field_values(tmp_path / "out.pdf") == [["Gold", plans[at]] for at in kept]
    assert pictures(tmp_path / "out.pdf") == [pictures(tmp_path / "in.pdf")[at] for at in kept]
    (field,) = result.Root.AcroForm.Fields
    assert list(field.Opt) == [plan for at, plan in enumerate(plans) if at in kept or plan == "Gold"]
    assert states == "abcd" or field.Opt[int(str(field.V)[1:])] == "Gold"


@pytest.mark.filterwarnings("ignore:This document has")
def test_values_go_or_stay_with_the_fields_name(tmp_path):
    pdf = pikepdf.new()

    def widget(name, **entries):
        return annotation("/Widget", FT=Name.Tx, T=name, **entries)

    parent = pdf.make_indirect(Dictionary(T="outside"))  # of the form
    lost = pdf.make_indirect(Dictionary(T="b", V="SECRET", Parent=parent))
    first = add_page(pdf, text("a"), annotations=[widget("payee"), widget("a", Parent=parent)])
    lost_widgets = [widget("payee", V="Ann"), widget("pin"), annotation("/Widget", Parent=lost)]
    second = add_page(pdf, text("b"), annotations=lost_widgets)
    parent.Kids, lost.Kids = [first.Annots[1], lost], [second.Annots[2]]
    on_no_page = widget("pin", V="SECRET"), widget("other", V="SECRET", P=second), widget("hidden", V="stays")
    add_fields(pdf, second.Annots[0], *map(pdf.make_indirect, on_no_page))
    delete_pages(save(pdf, tmp_path / "in.pdf"), tmp_path / "out.pdf", [2])
    result = pikepdf.open(tmp_path / "out.pdf")
    assert {str(field.T): field.V for field in result.Root.AcroForm.Fields} == {
        "payee": "Ann",
        "hidden": "stays",
    }
    assert b"SECRET" not in everything_in(tmp_path / "out.pdf")


def test_actions_on_a_deleted_field_act_on_its_twin(without):
    pdf = pikepdf.new()
    widgets = [
        add_page(pdf, annotations=[annotation("/Widget", FT=Name.Tx, T="sum")]).Annots[0] for _ in "ab"
    ]
    add_fields(pdf, *widgets)
    pdf.Root.AcroForm.CO = [widgets[1]]
    actions = Dictionary(S=Name.ResetForm, Fields=[widgets[1]]), Dictionary(S=Name.Hide, T=widgets[1])
    add_page(pdf, text("b"), annotations=[annotation("/Link", A=action) for action in actions])
    result = without(pdf, [2])
    (reset, hide), fields = (each.A for each in result.pages[1].Annots), result.Root.AcroForm
    found = [*reset.Fields, hide.T, *fields.CO, *fields.Fields]
    assert [each.objgen for each in found] == [result.pages[0].Annots[0].objgen] * 4


@pytest.mark.parametrize("words", ["aac", "abc"])
def test_a_link_to_a_deleted_tag_leads_to_its_twin_or_to_a_page(words, without):
    pdf, pages = book(*words)
    tags = [pdf.make_indirect(Dictionary(S=Name.P, Pg=page, K=0)) for page in pages[:2]]
    pdf.Root.StructTreeRoot = pdf.make_indirect(Dictionary(K=tags))
    action = Dictionary(S=Name.GoTo, D=[pages[1], Name.Fit], SD=[tags[1], Name.Fit])
    pages[2].Annots = [annotation("/Link", A=action), link([tags[1], Name.Fit])]
    result = without(pdf, [2])
    (tag,), (first, second) = result.Root.StructTreeRoot.K, result.pages[1].Annots
    if words == "aac":
        assert (number_of(result, first.A.D), first.A.SD[0].objgen, second.Dest[0].objgen) == (
            1,
            *[tag.objgen] * 2,
        )
    else:
        assert (number_of(result, first.A.D), "/SD" in first.A, number_of(result, second.Dest)) == (
            2,
            False,
            2,
        )


def test_a_similar_page_does_not_inherit_tags_by_a_chance_key(tmp_path):
    pdf = pikepdf.new()
    pages = [add_page(pdf, extra=line(ending)) for ending in ("one", "two")]
    pages[0].StructParents = pages[1].StructParents = 0
    pdf.Root.StructTreeRoot = Dictionary(
        K=[pdf.make_indirect(Dictionary(S=Name.P, Pg=pages[1], K=0, Alt="SECRET"))]
    )
    (opened,) = open_files(save(pdf, tmp_path / "in.pdf"), None)
    write_without(opened, tmp_path / "out.pdf", {2}, {2: 1}, False)
    assert b"SECRET" not in everything_in(tmp_path / "out.pdf")


def test_layers_threads_and_summaries_lose_what_only_deleted_pages_had(without, tmp_path):
    pdf = pikepdf.new()
    kept, lost, spare = (
        pdf.make_indirect(Dictionary(Type=Name.OCG, Name=name)) for name in ("a", "SECRET", "b")
    )
    setting = Dictionary(OFF=[lost, kept], Order=[kept, ["SECRET heading", lost], spare])
    pdf.Root.OCProperties = Dictionary(OCGs=[kept, lost, spare], D=setting)
    pages = [
        add_page(pdf, text(word), b"/OC /L BDC 9 9 99 99 re f EMC", Properties=Dictionary(L=layer))
        for word, layer in zip("abc", (kept, lost, kept), strict=True)
    ]

    def thread(title, on):
        beads = [pdf.make_indirect(Dictionary(P=page, R=[0, 0, 9, 9])) for page in on]
        for bead, following in zip(beads, beads[1:] + beads[:1], strict=True):
            bead.N, following.V = following, bead
        beads[0].T = pdf.make_indirect(Dictionary(F=beads[0], I=Dictionary(Title=title)))
        return beads[0].T

    pdf.Root.Threads = [thread("story", [pages[1], pages[2], pages[0]]), thread("SECRET", pages[1:2])]
    pdf.Root.PieceInfo = Dictionary(SearchIndex=Dictionary(PDXFile=pdf.make_stream(b"SECRET")))
    pdf.Root.ViewerPreferences = Dictionary(PrintPageRange=[2, 2, 2, 3])
    pdf.Root.Metadata = pdf.make_stream(
        b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <r:Description r:about="" xmlns:m="http://ns.adobe.com/xap/1.0/"><m:Label>stays</m:Label>
        <m:Thumbnails><r:Alt><r:li r:parseType="Resource" xmlns:g="http://ns.adobe.com/xap/1.0/g/img/">
        <g:image>SECRET</g:image></r:li></r:Alt></m:Thumbnails></r:Description></r:RDF></x:xmpmeta>"""
    )
    result = without(pdf, [2], fix_metadata_version=False)
    assert b"SECRET" not in everything_in(tmp_path / "out.pdf")
    assert pictures(tmp_path / "out.pdf") == pictures(tmp_path / "in.pdf")[::2]
    assert [layer.Name for layer in result.Root.OCProperties.D.Order] == ["a", "b"]
    (story,) = result.Root.Threads
    assert [number_of(result, [bead.P]) for bead in (story.F, story.F.N, story.F.N.N, story.F.V)] == [
        2,
        1,
        2,
        1,
    ]
    assert list(result.Root.ViewerPreferences.PrintPageRange) == [2, 2]
    assert result.open_metadata()["xmp:Label"] == "stays"


def test_an_xfa_form_is_searched_but_loses_no_page(tmp_path):
    pdf, _ = book(*"aa")
    pdf.Root.AcroForm = Dictionary(Fields=[], XFA=["datasets", pdf.make_stream(b"<b>SECRET</b>")])
    source = save(pdf, tmp_path / "in.pdf")
    with pytest.raises(InputError, match="is an XFA form"):
        delete_pages(source, tmp_path / "out.pdf", find_duplicates(source))
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("revision", "stored", "typed"),
    [(3, "Šárka€", "Šárka€"), (4, "Šárka€", "S\u030ca\u0301rka€"), (6, "é", "e\u0301")],
)
def test_passwords_in_any_spelling(revision, stored, typed, without):
    lock = pikepdf.Encryption("owner", stored, revision, aes=revision > 3, metadata=revision > 3)
    assert len(without(book(*"aa")[0], [2], typed, encryption=lock).pages) == 1


def test_names_that_are_not_utf8(without, tmp_path):
    pdf = pikepdf.new()
    for content in (b"", b"q Q"):
        widget = annotation("/Widget", FT=Name.Tx, T=b"\xef\xbb\xbf\xe4", DA=b"/F\xe4 9 Tf")
        page = add_page(pdf, extra=content + b" /G#e4 gs", annotations=[widget])
        page.Resources["/ExtGState"] = pikepdf.Object.parse(b"<< /G#e4 << /LW 2 >> >>")
        page.Resources["/\udce4"] = 1
        add_fields(pdf, page.Annots[0])
    copies = [row for row in find_duplicates(save(pdf, tmp_path / "in.pdf")) if row.identical]
    assert len(without(pdf, copies).pages) == 1


def test_copies_of_pages_that_differ_only_in_metadata_are_proven_again(tmp_path):
    for name, notes in (("a", ["a"]), ("b", ["b"]), ("c", ["", "b", "c"])):
        pdf, pages = book(*"a" * len(notes))
        for page, note in zip(pages, notes, strict=True):
            if note:
                page.Metadata = pdf.make_stream(note.encode())
        save(pdf, tmp_path / f"{name}.pdf")
    copies = [row for row in find_duplicates(sorted(tmp_path.iterdir())) if row.identical]
    delete_pages(tmp_path / "c.pdf", tmp_path / "out.pdf", copies)
    with pikepdf.open(tmp_path / "out.pdf") as result:
        assert [page.Metadata.read_bytes() for page in result.pages] == [b"c"]


def test_two_pages_are_not_each_deleted_as_the_copy_of_the_other(tmp_path):
    source = write_texts(tmp_path / "in.pdf", map(text, "aab"))
    (row,) = find_duplicates(source)
    with pytest.raises(ValueError, match="is not a copy"):
        delete_pages(source, tmp_path / "out.pdf", [row, row._replace(page=1, original_page=2)])
