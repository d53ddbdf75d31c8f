"""``textsim match`` by the model of `link` and `dedupe`."""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._table import Table, distinct_names
from textsim.cli.commands.match_synonyms import read_synonyms
from textsim.cli.commands.match_tables import (
    group_summary,
    join_summary,
    result_names,
    unformatted,
    write_groups,
    write_join,
)
from textsim.cli.output import Output, counted, note, show_progress
from textsim.errors import Note, Remedy
from textsim.linkage.fields.choice import choose_fields
from textsim.linkage.fields.source import Names, Source
from textsim.linkage.groups import group_rows
from textsim.linkage.links import link_rows
from textsim.linkage.scoring import RELATIONSHIPS, ModelOptions, Scored, evidence_names, score_pairs

_FIELDS_LISTED = 20


class _Outcome(NamedTuple):
    summary: str
    is_match: NDArray[np.bool_]  # by scored pair: whether the result has it


def run(args: argparse.Namespace, tables: Sequence[Table], output: Output) -> None:
    given = {name: getattr(args, name) for name in ("relationship", "min_probability", "decisions")}
    options = ModelOptions.checked(
        **{name: value for name, value in given.items() if value is not None},
        synonyms=None if args.synonyms is None else read_synonyms(args.synonyms),
        workers=args.workers,
        progress=show_progress(),
    )
    sources = list(map(_source, tables))
    on, exact = _named(tables, args.on, args.right_on), _named(tables, args.exact)
    if output.needs_check():
        added = ["runner_up"] if len(tables) == 2 else ["group", "score", "keep"]
        if args.explain:
            added += evidence_names(choose_fields(sources, on, exact, options.clean).fields)
        output.expect(result_names(args, tables, added))

    notes: list[Note] = []
    scored = score_pairs(sources, on, exact, options, notes)
    if len(tables) == 1:
        outcome = _group(args, tables[0], sources[0], scored, options, output, notes)
    else:
        outcome = _link(args, tables, scored, options, output, notes)
    for each in notes:
        note(each)
    note(outcome.summary + _compared(scored, exact))
    if args.report is not None:
        from textsim.report.match import write_match_report

        write_match_report(args.report, tables, exact, scored, options, outcome.is_match, outcome.summary)
        note(f"Wrote the report to {args.report}.")


def _source(table: Table) -> Source:
    names = distinct_names(table.names)
    return Source(names, lambda name: unformatted(table, names.index(name)), len(table))


def _named(tables: Sequence[Table], left: list[str] | None, right: list[str] | None = None) -> Names | None:
    """The columns that were typed, as each table spells them."""
    if not left:
        return None
    return [
        [table.names[table.position(name)] for name in typed]
        for table, typed in zip(tables, (left, right or left), strict=False)
    ]


def _link(
    args: argparse.Namespace,
    tables: Sequence[Table],
    scored: Scored | None,
    options: ModelOptions,
    output: Output,
    notes: list[Note],
) -> _Outcome:
    counts = len(tables[0]), len(tables[1])
    links = link_rows(scored, counts, options, args.how, args.top, bool(args.explain))
    write_join(args, output, tables, links.rows, links.extra)
    is_match = np.zeros(len(scored.left) if scored else 0, bool)
    is_match[links.pairs] = True
    notes += links.notes
    if scored and args.top and args.how != "anti" and all(RELATIONSHIPS[options.relationship]):
        notes += _cut_by_top(scored, options.min_probability, args.top)
    return _Outcome(join_summary(links.matched, counts[0], _least(options)), is_match)


def _cut_by_top(scored: Scored, min_probability: float, top: int) -> list[Note]:
    copies, is_likely = (
        scored.records.copies,
        (scored.probability >= min_probability) & (scored.probability > 0),
    )
    matches = np.bincount(scored.left[is_likely], copies[scored.right[is_likely]], len(copies))
    if not (cut := int(copies[matches > top].sum())):
        return []
    problem = f"{counted(cut, 'left row')} had more matches than were kept"
    return [Note(problem, Remedy("raise {} to see the others", "top"))]


def _group(
    args: argparse.Namespace,
    table: Table,
    source: Source,
    scored: Scored | None,
    options: ModelOptions,
    output: Output,
    notes: list[Note],
) -> _Outcome:
    added = group_rows(scored, source, options.min_probability, bool(args.explain), notes)
    write_groups(args, output, table, added, added["keep"])
    is_match = np.zeros(0, bool)
    if scored:
        group = np.zeros(scored.records.count, np.int64)
        group[scored.records.of_row] = added["group"]
        is_match = group[scored.left] == group[scored.right]
    return _Outcome(group_summary(args, added["group"], _least(options)), is_match)


def _least(options: ModelOptions) -> str:
    return f"a probability of {options.min_probability:g}"


def _compared(scored: Scored | None, exact: Names | None) -> str:
    """Which columns faced which, as a sentence."""
    if scored is None:
        return ""
    facing = [
        " with ".join(" + ".join(map(repr, own)) for own in field.names) for field in scored.records.fields
    ]
    if (more := len(facing) - _FIELDS_LISTED) > 0:
        facing[_FIELDS_LISTED:] = [f"and {more:,} more"]
    equal = f", among rows with equal {' and '.join(map(repr, exact[0]))}" if exact else ""
    return f" Compared {', '.join(facing)}{equal}."
