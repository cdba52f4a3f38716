"""Lets `python -m aptui` stand for the `aptui` command."""

from aptui.cli.main import main

if __name__ == "__main__":
    main()
