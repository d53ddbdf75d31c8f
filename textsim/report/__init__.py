"""Self-contained HTML pages made from results."""


def format_score(score: float) -> str:
    """Four decimals, of which only a true 1 shows as 1."""
    return f"{score if score >= 1 else min(score, 0.9999):.4f}"
