"""A small fictional data set, which `serve --demo` loads."""

from console.demo.loading import load

__all__ = ["load"]
