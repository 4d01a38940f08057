"""Train a model on the preprocessed dataset. The same as `molecules train`."""

from molecules.cli.main import main

if __name__ == "__main__":
    main("train")
