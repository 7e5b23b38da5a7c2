"""The one exception that means "the user can mend this"."""


class MotorpoolError(Exception):
    """An expected failure. Its message says what, where and what next, and needs no traceback."""
