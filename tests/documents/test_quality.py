import runpy
from pathlib import Path

import pytest

from textsim import Tokenizer


@pytest.mark.compiled
def test_scores_agree_with_people(data_dir):
    script = runpy.run_path(Path(__file__).parents[2] / "bench" / "document_quality.py")
    assert script["lee_correlation"](data_dir) >= 0.55
    assert script["lee_correlation"](data_dir, background=True, tokenizer=Tokenizer(stem="english")) >= 0.60
    assert script["copying_auc"](data_dir, measure="phrase") >= 0.96
