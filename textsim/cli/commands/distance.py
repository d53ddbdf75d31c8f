"""Examples:
  textsim distance kitten sitting
  textsim distance "Søren Muñoz" "soren munoz" --ignore case,accents
  textsim distance kitten sitting --weights 1,1,2
  textsim distance -- -v --verbose

Show the edit distance between two strings, their similarity as a percentage,
and the edits that turn A into B. Put -- before a string with a leading dash.

The edits are shown only for levenshtein without weights. Their positions count
the characters of A from 0, after any --ignore rules. In JSON, each edit is an
object with kind, source and target, as textsim.edits gives them.

The strings are compared exactly as typed. Unlike "textsim score", this command
does not trim them or put them in Unicode's NFC form.
"""

import argparse

from textsim._columns import as_column
from textsim.cli import options
from textsim.cli.commands.score import add_weights_option, score_columns
from textsim.cli.output import Output
from textsim.strings.alignment import Edit, edits
from textsim.strings.metrics import METRICS, find_metric
from textsim.text.normalize import apply_ignore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="the first string")
    parser.add_argument("b", metavar="B", help="the second string")
    options.add_string_options(parser, METRICS, ignore=())
    add_weights_option(parser)
    options.add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    metric = find_metric(args.measure, weights=args.weights)
    output = Output(args)
    left, right = (apply_ignore(as_column([text]), args.ignore) for text in (args.a, args.b))
    scores = score_columns(left, right, metric, workers=1)
    columns = {name: values.tolist() for name, values in scores.items()}
    if metric == METRICS["levenshtein"]:
        a, b = left[0] or "", right[0] or ""
        steps = edits(a, b)
        sentences = [_describe(step, a, b) for step in steps]
        if output.format.startswith("json"):
            columns["edits"] = [[step._asdict() for step in steps]]
        elif output.format == "table" and steps:
            columns = {name: values + [None] * (len(steps) - 1) for name, values in columns.items()}
            columns["edits"] = sentences
        else:
            columns["edits"] = ["; ".join(sentences)]
    output.write(list(columns), list(columns.values()))
    return 0


def _describe(step: Edit, a: str, b: str) -> str:
    if step.kind == "insert":
        return f"insert {b[step.target]!r} at {step.source}"
    if step.kind == "delete":
        return f"delete {a[step.source]!r} at {step.source}"
    return f"replace {a[step.source]!r} with {b[step.target]!r} at {step.source}"
