"""A scripted judge, for whom one fire cannot begin in two places."""

from tests.scripted import Scripted

FIRE = ["The fire began in the bay.", "The fire began upstairs.", "Nobody was hurt."]
REPORT = "Inspectors traced the fire to the bay."


def reading(system, question):
    if REPORT in question and "Neither" in system:
        return {"For" if FIRE[0] in question else "Against" if FIRE[1] in question else "Neither": 1.0}
    return None


def judge(**fields):
    return Scripted(override=reading, **fields)
