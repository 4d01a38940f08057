"""Turn the extracted molecules into datasets. The same as `molecules preprocess`."""

from molecules.cli.main import main

if __name__ == "__main__":
    main("preprocess")
