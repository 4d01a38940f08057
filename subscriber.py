"""Print what arrives on a Pub/Sub topic. The same as `molecules subscribe`."""

from molecules.cli.main import main

if __name__ == "__main__":
    main("subscribe")
