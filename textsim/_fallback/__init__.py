"""The kernels in plain Python: what runs uncompiled, and the specification of `textsim._core`."""

from textsim._fallback import cells as cells
from textsim._fallback import cleanup as cleanup
from textsim._fallback import column as column
from textsim._fallback import dots as dots
from textsim._fallback import lookup as lookup
from textsim._fallback import phrases as phrases
from textsim._fallback import rows as rows
from textsim._fallback import tokens as tokens
from textsim._fallback.alignment import edit_steps as edit_steps
from textsim._fallback.scorers import distance_similarity as distance_similarity
from textsim._fallback.scorers import indel as indel
from textsim._fallback.scorers import jaro_winkler as jaro_winkler
from textsim._fallback.scorers import levenshtein as levenshtein
from textsim._fallback.scorers import osa as osa

BACKEND = "python"
SIMD = "none"
