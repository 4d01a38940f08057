"""Send molecules to a Pub/Sub topic. The same as `molecules publish`."""

from molecules.cli.main import main

if __name__ == "__main__":
    main("publish")
