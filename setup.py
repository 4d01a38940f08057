"""For Beam's `--setup_file ./setup.py`. The package is described in pyproject.toml."""

from setuptools import setup

setup()
