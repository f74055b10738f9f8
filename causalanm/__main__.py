"""`python -m causalanm`."""

from causalanm.cli.commands import main

if __name__ == "__main__":
    main(prog_name="causalanm")
