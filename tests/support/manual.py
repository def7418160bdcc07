"""The manual's own text, for tests that do as it says."""

import re
import ssl
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def block(page, words):
    """The one code block that holds these words, with loopback in place of the example's address."""
    blocks = re.findall(r"^```\w+\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.S | re.M)
    (found,) = [text for text in blocks if words in text]
    return found.replace("192.168.1.20", "127.0.0.1")


def strict(context):
    """Verifies as Python does from 3.13."""
    context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
