"""The steps of a run, as plain functions. Only this package combines the other parts."""
