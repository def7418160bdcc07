"""How numbers are put into words."""


def number(value: float, decimals: int, *, signed: bool = False) -> str:
    """With a true minus sign, and no sign on zero."""
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z.{decimals}f}".replace("-", "\N{MINUS SIGN}")
