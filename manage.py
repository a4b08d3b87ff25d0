#!/usr/bin/env python
"""The `memory-console` command, for use in a checkout."""

from console.cli import main

if __name__ == "__main__":
    main()
