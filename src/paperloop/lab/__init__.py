"""Sandboxes, the trial runner, benches and statistics.

Running a trial needs only the standard library, so that it works on a bare GPU worker.
"""
