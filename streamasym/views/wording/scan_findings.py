"""What was found in a scan, or between two, in plain sentences for a terminal or a report."""

from streamasym.documents.scans import PEAK_NOISE_MM, Greatest

NOISE = (
    "The noise level is the most that symmetric, unchanged heads showed when scanned with 0.2 mm of noise. "
    "It was not measured on your scanner."
)


def asymmetry_finding(greatest: Greatest | None, approximate: bool) -> str:
    if greatest is None:
        return "No region of the face could be measured."
    size, noise = _size(greatest, approximate), f"the noise level of {PEAK_NOISE_MM} mm"
    if not greatest.is_beyond_noise:
        return f"The two sides differ by at most {size}, which is within {noise}."
    return (
        f"The subject's {greatest.side} side stands out by up to {size} more than the other, in the "
        f"{greatest.region} region. That is beyond {noise}."
    )


def change_finding(greatest: Greatest | None, approximate: bool) -> str:
    if greatest is None:
        return "No region of the face is in both scans."
    size, noise = _size(greatest, approximate), f"the noise level of {PEAK_NOISE_MM} mm"
    if not greatest.is_beyond_noise:
        return f"The surface changed by at most {size}, which is within {noise}."
    where = f"on the subject's {greatest.side}" if greatest.side else "in the middle or on both sides alike"
    way = "outward" if greatest.size_mm > 0 else "inward"
    return f"The {greatest.region} region moved {way} by up to {size}, {where}. That is beyond {noise}."


def _size(greatest: Greatest, approximate: bool) -> str:
    return f"{'about ' * approximate}{abs(greatest.size_mm):.1f} mm"
