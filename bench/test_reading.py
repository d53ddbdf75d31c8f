"""What the caps on parsers cost a program that reads many small files."""

from input_files import write_folder
from whole_commands import python

READ = """
import pathlib, sys, textsim
files = sorted(pathlib.Path(sys.argv[1]).iterdir())
print(sum(len(textsim.read_text(file, isolate=sys.argv[2] == "capped")) for file in files))
"""


def test_small_files_under_the_caps(race, tmp_path):
    folder = write_folder(tmp_path, "pdf", 1000, 3)
    race(
        "A script that reads 1,000 one-page PDFs under the caps",
        lambda: python("-c", READ, folder, "capped"),
        {"`isolate=False`": lambda: python("-c", READ, folder, "uncapped")},
        target=0.77,  # at most 1.3 times as long
        agree=str.__eq__,
    )
