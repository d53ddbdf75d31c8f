"""``textsim match`` by the exact search for similar keys."""

import argparse
from collections.abc import Sequence

import numpy as np

from textsim._columns import Column
from textsim._table import Table
from textsim.cli.commands.match_tables import (
    group_summary,
    join_summary,
    result_names,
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
    keys = _keys(left, args.on), _keys(right, args.right_on or args.on)
    found = match_keys(*keys, rules, args.workers, show_progress())
    write_join(args, output, tables, join_rows(found.pairs, rules.how, len(left), len(right)), {})
    if ties := found.tie_note("top"):
        note(ties)
    matched = int(np.count_nonzero(np.bincount(found.pairs.left)))
    note(join_summary(matched, len(left), f"{rules.threshold:g}"))


def _group(args: argparse.Namespace, rules: JoinRules, table: Table, output: Output) -> None:
    output.expect(result_names(args, [table], ["group", "score"]))
    group, score = group_keys(_keys(table, args.on), rules, args.workers, show_progress())
    is_first = np.diff(np.maximum.accumulate(group), prepend=0) > 0
    write_groups(args, output, table, {"group": group, "score": score}, is_first)
    note(group_summary(args, group, f"{rules.threshold:g}"))


def _keys(table: Table, names: Sequence[str]) -> Column:
    return combine_keys([table.compared(table.position(name)) for name in names], names)
