"""The kernels in plain Python: what runs uncompiled, and the specification of `textsim._core`."""

from textsim._fallback import column as column
from textsim._fallback import completion as completion
from textsim._fallback import copies as copies
from textsim._fallback import find as find
from textsim._fallback import linkage as linkage
from textsim._fallback import near_duplicates as near_duplicates
from textsim._fallback import normalize as normalize
from textsim._fallback import pairwise as pairwise
from textsim._fallback import phrase as phrase
from textsim._fallback import ranking as ranking
from textsim._fallback import sparse as sparse
from textsim._fallback import string_index as string_index
from textsim._fallback import table_cells as table_cells
from textsim._fallback import tokenizer as tokenizer
from textsim._fallback import vocabulary as vocabulary
from textsim._fallback.dispatch import similarity as similarity
from textsim._fallback.dispatch import use_metric_table as use_metric_table
from textsim._fallback.distance import damerau as damerau
from textsim._fallback.distance import distance_similarity as distance_similarity
from textsim._fallback.distance import edit_steps as edit_steps
from textsim._fallback.distance import hamming as hamming
from textsim._fallback.distance import indel as indel
from textsim._fallback.distance import jaro as jaro
from textsim._fallback.distance import jaro_winkler as jaro_winkler
from textsim._fallback.distance import levenshtein as levenshtein
from textsim._fallback.distance import osa as osa

BACKEND = "python"
SIMD = "none"
