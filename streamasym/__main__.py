"""`python -m streamasym`."""

from streamasym.cli.main import main

if __name__ == "__main__":
    main()
