def words(result):
    """A report on one line, so that a phrase is found wherever it was wrapped."""
    return " ".join(str(result).split())
