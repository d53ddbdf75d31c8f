"""Takes the widgets of deleted pages out of the form, so that each field that stays keeps its value."""

from typing import Any

from textsim.pdf.fields import (
    VALUE_KEYS,
    export_values,
    form_fields,
    full_name,
    inherited,
    is_widget,
    lineage,
)
from textsim.pdf.objects import (
    DIRECT,
    Reference,
    annotations_on,
    dictionary_of,
    entry,
    items,
    name_of,
    pikepdf,
    reference_of,
    values,
)

_HIDDEN = 2  # a flag of annotations


def remove_fields(
    pdf: pikepdf.Pdf, kept: list[Any], deleted: list[Any], twin_pairs: list[tuple[Any, Any]]
) -> set[Reference]:
    """Return the widgets and fields that only `deleted` pages had, which the caller unlinks."""
    staying = list(filter(is_widget, annotations_on(kept)))
    needed = {field.objgen for widget in staying for field in lineage(widget)}
    lost = _lost_widgets(pdf, staying, deleted, needed)
    if not lost:
        return set()
    _hand_over(pdf, lost, staying, annotations_on(twin for _, twin in twin_pairs))
    gone = {widget.objgen for widget in lost}
    parents = {field.objgen: field for widget in lost for field in lineage(widget)[1:]}
    for field in sorted(parents.values(), key=lambda field: -len(lineage(field))):
        kids = items(field.get("/Kids"))
        if field.objgen not in needed and all(reference_of(kid) in gone for kid in kids):
            gone.add(field.objgen)
        elif inherited(field, "/FT") == pikepdf.Name.Btn:
            _remove_buttons(pdf, field, gone)
    return gone - {DIRECT}


def _lost_widgets(
    pdf: pikepdf.Pdf, staying: list[Any], deleted: list[Any], needed: set[Reference]
) -> list[Any]:
    """Those on deleted pages, and those on no page that name such a page or hold such a widget's value."""
    lost = list(filter(is_widget, annotations_on(deleted)))
    pages, names = {page.objgen for page in deleted}, set(map(full_name, lost))
    names -= {"", *map(full_name, staying)}
    for field in form_fields(pdf):
        if "/Kids" not in field and (reference_of(field.get("/P")) in pages or full_name(field) in names):
            lost.append(field)
    return [widget for widget in lost if widget.objgen == DIRECT or widget.objgen not in needed]


def _hand_over(pdf: pikepdf.Pdf, lost: list[Any], staying: list[Any], on_twins: list[Any]) -> None:
    """Merging often leaves one copy's widgets outside the form, tied to it by name. They take over."""
    in_form = {field.objgen for field in form_fields(pdf)}
    leaving = {full_name(widget): widget for widget in reversed(lost) if widget.objgen in in_form}
    twins = {annotation.objgen for annotation in on_twins}
    for widget in staying if leaving else ():
        name, fields = full_name(widget), lineage(widget)
        if name and name in leaving and inherited(widget, "/V") is None:
            named = next(field for field in fields if "/T" in field)
            for key in VALUE_KEYS:
                if inherited(widget, key) is None and (value := inherited(leaving[name], key)) is not None:
                    named[key] = value
        if (name in leaving or widget.objgen in twins) and fields[-1].objgen not in in_form:
            in_form.add(fields[-1].objgen)
            pdf.Root.AcroForm.Fields = [*items(pdf.Root.AcroForm.Fields), fields[-1]]


def _remove_buttons(pdf: pikepdf.Pdf, field: Any, gone: set[Reference]) -> None:
    """/Opt runs parallel to /Kids, and a state's name may be a position in both (ISO 32000-1, 12.7.4.2)."""
    kids, exported = items(field.get("/Kids")), export_values(field)
    if any(entry(kid, "/T") is not None for kid in kids):  # they are fields, not buttons
        return
    left = {at: kid for at, kid in enumerate(kids) if reference_of(kid) not in gone}
    for key in ("/V", "/DV"):
        state = inherited(field, key)
        chosen = [at for at, kid in enumerate(kids) if _has_state(kid, state)]
        if chosen and left.keys().isdisjoint(chosen):  # viewers read the value off the chosen button
            left[chosen[0]] = _hidden_button(pdf, field, state, kids[chosen[0]].get("/AS", pikepdf.Name.Off))
    positions = sorted(left)
    field.Kids = [left[at] for at in positions]
    if exported:
        field.Opt = [exported[at] for at in positions if at < len(exported)]
        _renumber_states(field, positions)


def _has_state(button: Any, state: Any) -> bool:
    looks = entry(button, "/AP", "/N")
    is_on = isinstance(state, pikepdf.Name) and state != pikepdf.Name.Off
    return is_on and isinstance(looks, pikepdf.Dictionary) and state in looks


def _hidden_button(pdf: pikepdf.Pdf, field: Any, state: Any, shown: Any) -> Any:
    looks = pikepdf.Dictionary()
    looks[state] = pdf.make_stream(b"", Subtype=pikepdf.Name.Form, BBox=[0, 0, 0, 0])
    button = pikepdf.Dictionary(Type=pikepdf.Name.Annot, Subtype=pikepdf.Name.Widget, Rect=[0, 0, 0, 0])
    button.F, button.Parent, button.AS, button.AP = _HIDDEN, field, shown, pikepdf.Dictionary(N=looks)
    return pdf.make_indirect(button)


def _renumber_states(field: Any, positions: list[int]) -> None:
    """`positions` has the old place of each kid. Buttons that share a state still share one."""
    buttons = [kid for kid in field.Kids if isinstance(kid, pikepdf.Dictionary)]
    renamed: dict[str, str] = {}
    for new, button in enumerate(field.Kids):
        looks = entry(button, "/AP", "/N")
        for state in looks.keys() - {"/Off"} if isinstance(looks, pikepdf.Dictionary) else ():
            if not state[1:].isdecimal() or int(state[1:]) > positions[new]:
                return  # the names are no positions
            renamed.setdefault(state, f"/{new}")
    for holder in (field, *buttons):
        for key in ("/V", "/DV", "/AS"):
            if (state := name_of(holder.get(key))) in renamed:
                holder[key] = pikepdf.Name(renamed[state])
    for button in (button for button in buttons if values(button.get("/AP"))):
        button.AP = appearance = button.AP.copy()  # which other buttons may share
        for key, looks in list(appearance.items()):
            if isinstance(looks, pikepdf.Dictionary):
                appearance[key] = dictionary_of({renamed.get(old, old): look for old, look in looks.items()})
