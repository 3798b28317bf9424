"""Numbers, names and lists as they stand in sentences, and lists as people type them."""

import math
import re
from collections.abc import Iterable, Sequence


def percent(share: float, digits: int | None = None) -> str:
    """Write whole percents, with a decimal near either end. It never rounds to all or nothing what is neither."""
    if math.isnan(share):
        return "unknown"
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    if digits is not None:
        return f"{share:.{digits}%}"
    return f"{share:.1%}".replace(".0%", "%") if 0 < share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def comma_list(given: str | Iterable[str]) -> list[str]:
    """Return the distinct words of ``"a, b"`` or ``["a", "b,c"]``, in order."""
    words = (
        word.strip() for part in ([given] if isinstance(given, str) else given) for word in part.split(",")
    )
    return list(dict.fromkeys(filter(None, words)))


def quoted(name: str) -> str:
    return f"“{name}”"


def listed(names: Sequence[str], most: int = 4) -> str:
    """Write names as ``“a”, “b” and “c”``. A long list ends in a count."""
    shown = [quoted(name) for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} others"]
    return joined(shown)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return re.sub("(?<![aeiou])y$", "ie", noun) + "s"


def duration(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} h"
    if seconds >= 90:
        return f"{seconds / 60:.1f} min"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def first_sentence(text: str) -> str:
    """Return the first sentence. A full stop inside a quoted name ends no sentence."""
    return str(re.findall(r"(?:“[^”]*”|[^“])*?\.(?= )|.*", text, re.DOTALL)[0])


def escape_controls(text: str) -> str:
    """Spell out the control characters that a terminal would obey. Tabs and line ends stay."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: f"\\x{ord(match[0]):02x}", text)


def without_flags(sentence: str) -> str:
    """Drop the flags and commands that a sentence names in brackets or after "with", for a reader of a page."""
    return re.sub(r" \((?:(?:\w+ )?--|evalcore )[^()]*\)| with --[a-z-]+(?: [A-Z=]+\b)?", "", sentence)
