"""How numbers and clauses are written."""


def number(value: float, decimals: int, *, signed: bool = False) -> str:
    """With a true minus sign, and no sign on zero."""
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def as_sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."
