"""`python -m textcat_core` is the `textcat` command."""

from textcat_core.cli.main import main

if __name__ == "__main__":
    main()
