"""Learning the models that ship in the wheel. Only `portico train` runs this."""
