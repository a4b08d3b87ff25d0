"""Keeps a process with many threads from holding on to memory that it has freed."""

import ctypes
import platform

_M_ARENA_MAX = -8  # From glibc's malloc.h.
_ARENAS = 2


def share_arenas() -> None:
    """Call before threads start.

    glibc spreads threads over eight arenas a core, and what one arena has free is of no use to the others. Under
    steady load, each grows to its own peak.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _ARENAS)
