"""Example:
  textsim connector archive.textsim < requests.jsonl

Let a program in any language use a corpus. The connector reads one JSON-RPC 2.0
request a line from standard input, and writes one reply a line to standard
output. It exits when its input is closed. A request looks like this:

  {"jsonrpc": "2.0", "id": 1, "method": "search", "params": ["red kite"]}

The methods are add_content(id, content), add_file(id, path), add_url(id, url),
remove(id), ids(), similarity(id_a, id_b), explain(id_a, id_b),
pairs(threshold, k), groups(threshold) and
search(queries, k, threshold, format, rank, k1, b).
"""

import argparse
import os
from pathlib import Path

from textsim._util.files import STANDARD_OUTPUT, naming_errors
from textsim.cli import options
from textsim.cli.corpus_options import add_scoring_options, open_corpus
from textsim.connector import Connector


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "saved", nargs="?", metavar="SAVED", help="a saved corpus to start from; the file is never changed"
    )
    parser.add_argument(
        "--keep-text",
        action="store_true",
        help="keep the texts, so that explain and a BM25 search can quote passages",
    )
    options.add_workers_option(parser)
    add_scoring_options(parser)


def run(args: argparse.Namespace) -> int:
    corpus = open_corpus(args, args.saved)
    with (
        naming_errors(STANDARD_OUTPUT),
        os.fdopen(os.dup(0), "rb") as requests,
        os.fdopen(os.dup(1), "wb") as replies,
    ):
        # The messages use private copies of both streams, safe from a library's prints and from /dev/stdin.
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        Connector(corpus).serve(requests, replies)
    return 0
