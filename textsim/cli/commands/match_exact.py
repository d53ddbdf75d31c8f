"""``textsim match`` by the exact search for similar keys."""

import argparse
from collections.abc import Sequence
from itertools import product

import numpy as np

from textsim._columns import Column
from textsim._table import Table
from textsim.cli.commands.match_tables import (
    group_summary,
    join_summary,
    result_names,
    unformatted,
    write_groups,
    write_join,
)
from textsim.cli.output import Output, note, show_progress
from textsim.linkage.keys import (
    DEFAULT_IGNORE,
    DEFAULT_MEASURE,
    DEFAULT_THRESHOLD,
    JoinRules,
    combine_keys,
    group_keys,
    match_keys,
)
from textsim.linkage.rows import join_rows


def run(args: argparse.Namespace, tables: Sequence[Table], output: Output) -> None:
    rules = JoinRules.checked(
        DEFAULT_THRESHOLD if args.threshold is None else args.threshold,
        args.top,
        args.how,
        args.measure or DEFAULT_MEASURE,
        DEFAULT_IGNORE if args.ignore is None else args.ignore,
    )
    if len(tables) == 1:
        _group(args, rules, tables[0], output)
    else:
        _join(args, rules, tables, output)


def _join(args: argparse.Namespace, rules: JoinRules, tables: Sequence[Table], output: Output) -> None:
    left, right = tables
    output.expect(result_names(args, tables, []))
    lefts, rights = _spellings(left, args.on), _spellings(right, args.right_on or args.on)
    choices = list(product(lefts, rights))
    keys = max(choices, key=_shared_keys) if len(choices) > 1 else choices[0]
    found = match_keys(*keys, rules, args.workers, show_progress())
    write_join(args, output, tables, join_rows(found.pairs, rules.how, len(left), len(right)), {})
    if ties := found.tie_note("top"):
        note(ties)
    matched = int(np.count_nonzero(np.bincount(found.pairs.left)))
    note(join_summary(matched, len(left), f"{rules.threshold:g}"))


def _group(args: argparse.Namespace, rules: JoinRules, table: Table, output: Output) -> None:
    output.expect(result_names(args, [table], ["group", "score"]))
    keys = combine_keys([unformatted(table, table.position(name)) for name in args.on], args.on)
    group, score = group_keys(keys, rules, args.workers, show_progress())
    is_first = np.diff(np.maximum.accumulate(group), prepend=0) > 0
    write_groups(args, output, table, {"group": group, "score": score}, is_first)
    note(group_summary(args, group, f"{rules.threshold:g}"))


def _spellings(table: Table, names: Sequence[str]) -> list[Column]:
    """The keys as they are shown, and for a workbook's numbers and dates also without their formats."""
    positions = list(map(table.position, names))
    spellings = [list(map(table.compared, positions))]
    if any((stored := table.columns[at].stored) and isinstance(stored.values, list) for at in positions):
        spellings += [[unformatted(table, at, codes_too) for at in positions] for codes_too in (False, True)]
    return [combine_keys(columns, names) for columns in spellings]


def _shared_keys(keys: tuple[Column, Column]) -> int:
    return len(set(keys[0].to_list()).intersection(keys[1].to_list()))
