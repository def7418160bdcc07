"""All that timing decides in the live verifier."""

import msgspec


class VerifierStep(msgspec.Struct, frozen=True):
    """How one frame found the verifier. Another that follows these steps gives the same verdicts.

    `idle`: every earlier job had taken effect. `current`: the gallery on disk was the one loaded, at `revision`.
    """

    idle: bool
    current: bool
    revision: bytes
