"""The command line of a script that has several parts."""

import argparse
import sys
from collections.abc import Callable


def run_parts(*parts: Callable[[], object]) -> None:
    """Run the parts that the command line names, or else all."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("part", nargs="*", help=", ".join(named))
    wanted = parser.parse_args().part
    if unknown := set(wanted) - named.keys():
        parser.error(f"no part is called {min(unknown)}; choose from {', '.join(named)}")
    for name in wanted or named:
        named[name]()
