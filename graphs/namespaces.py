"""An owner's name as a label in a namespace of the LangGraph store."""

from string import ascii_lowercase, digits

_KEPT = frozenset((ascii_lowercase + digits + "-").encode())


def escape(owner: str) -> str:
    """A namespace label of this owner's alone, which `urllib.parse.unquote` reverses.

    Capitals are escaped too, because SQL may compare labels without regard to case.
    """
    return "".join(chr(byte) if byte in _KEPT else f"%{byte:02X}" for byte in owner.encode())
