"""Fetch molecule files into the work directory. The same as `molecules extract`."""

from molecules.cli.main import main

if __name__ == "__main__":
    main("extract")
