"""The one exception that commands show as a message and not as a traceback."""


class MoleculesError(Exception):
    """Something that the user can put right. The text says what, and how."""
