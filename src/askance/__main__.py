from askance.cli import program

program()
