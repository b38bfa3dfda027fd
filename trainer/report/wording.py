"""How figures and names are spelled for a reader."""

import math

MINUS = "\u2212"
NOTHING = "\u2013"
QUANTITIES = {
    "pm1": "PM1",
    "pm25": "PM2.5",
    "pm10": "PM10",
    "co": "CO",
    "co2": "CO₂",
    "no": "NO",
    "no2": "NO₂",
    "o3": "O₃",
    "so2": "SO₂",
}
PERIODS = {"readings": "Single readings", "1h": "1-hour means", "24h": "24-hour means"}

ROUNDING_NOISE = 1e-12


def figure(number: float | None) -> str:
    """Round to three significant digits."""
    if number is None or not math.isfinite(number):
        return NOTHING
    if abs(number) < ROUNDING_NOISE:
        return "0"
    decimals = max(2 - int(f"{number:.2e}".partition("e")[2]), 0)
    return (f"{number:,.{decimals}f}" if 1e-4 <= abs(number) < 1e9 else f"{number:.1e}").replace("-", MINUS)


def fixed(number: float | None, decimals: int = 3) -> str:
    """Spell a ratio such as R², whose size says nothing more once it is far below zero."""
    if number is None or not math.isfinite(number):
        return NOTHING
    return f"< {MINUS}10" if number < -10 else f"{number:z.{decimals}f}".replace("-", MINUS)


def percent(share: float) -> str:
    """Spell a share, and never round some to none or most to all."""
    if 0 < share < 0.005:
        return "< 1%"
    return "> 99%" if 0.995 <= share < 1 else f"{share:.0%}"
