"""The similarity of two strings under any measure."""

from textsim._backend import kernels
from textsim._columns import as_column
from textsim.strings.metrics import find_metric
from textsim.text.normalize import Ignore, apply_ignore


def _normalize_pair(a: str, b: str, ignore: Ignore) -> list[str | None]:
    return apply_ignore(as_column((a, b)), ignore).to_list()


# The back end's own function is the public one, since a Python wrapper would double a short call's time.
kernels.use_metric_table(find_metric, _normalize_pair)
similarity = kernels.similarity
