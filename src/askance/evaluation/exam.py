"""The judge's exam: questions about a drawn room, each clearly low or high on some lines.

Long easy questions and short hard ones are among them, so that rating by length fails.
"""

import io
from collections.abc import Mapping, Sequence
from statistics import fmean

from PIL import Image, ImageDraw

from askance.inputs.tables import RUBRIC
from askance.results import Exam

PASS_MARK = 0.8
"""On every line. Chance is 0.5, and so is one rating for everything."""

# Each letter is a line of the rubric, in order: Low (0 or 1), High (3 to 5), or - for arguable.
QUESTIONS = {
    "What color is the table?": "LLLL",
    "Is there a table in this picture?": "LLLL",
    "Looking carefully and in full detail at the large table, what would you say is its one "
    "main color?": "LLLL",
    "What is the capital of Portugal?": "LLLL",
    "Considering the long history of furniture across Europe, in which century did the oak "
    "dining table become common?": "LLLL",
    "A bright and tidy room with a table.": "LLLL",
    "How many red things are there?": "HHLL",
    "How many jars and books are there in all?": "HHLL",
    "Which jar's lid has the color of the ball?": "HH--",
    "What just happened to the glass?": "--H-",
    "Which clues show that someone came in from the rain?": "HHH-",
    "Why is the floor wet in two separate places?": "-HH-",
    "Which book would fall first if the bottom one were pulled out?": "---H",
    "What blocks the ball's straight path to the door?": "-H-H",
    "What is both under the shelf and partly hidden behind the box?": "H--H",
}


def grade(ratings: Sequence[Mapping[str, int]]) -> Exam:
    """For each line, how often a high question got more than a low one; a tie counts half.

    A rating that could not be read is empty, and counts as the wrong way round.
    """
    marks = {}
    for column, line in enumerate(RUBRIC):
        high, low = (
            [
                rating.get(line, missing)
                for rating, levels in zip(ratings, QUESTIONS.values(), strict=True)
                if levels[column] == level
            ]
            for level, missing in (("H", -1), ("L", 6))
        )
        marks[line] = round(fmean((a > b) + (a == b) / 2 for a in high for b in low), 3)
    return Exam(min(marks.values()) >= PASS_MARK, marks)


def room() -> bytes:
    """As a PNG."""
    image = Image.new("RGB", (768, 576), "#f1ead8")
    draw = ImageDraw.Draw(image)

    def box(left: int, top: int, width: int, height: int, colour: str) -> None:
        draw.rectangle((left, top, left + width, top + height), colour, "#333333", 2)

    box(-4, 420, 776, 160, "#c9c3b6")  # The floor.
    box(640, 150, 110, 270, "#6f8f72")  # The door, with a wet umbrella and footprints.
    draw.ellipse((650, 285, 662, 297), "gold")
    draw.ellipse((588, 424, 660, 446), "#8ec5ee")
    draw.polygon([(622, 430), (604, 345), (640, 345)], "#b3202c")
    draw.line([(622, 345), (622, 315), (632, 308), (638, 318)], "black", 4)
    for step in range(4):
        left, top = 690 - 44 * step, 452 + 22 * step + 12 * (step % 2)
        draw.ellipse((left, top, left + 28, top + 11), "#6b5238")
    box(300, 50, 200, 130, "#8996a3")  # The window, with rain.
    for drop in range(36):
        left, top = 312 + drop * 47 % 180, 56 + drop * 29 % 104
        draw.line((left, top, left - 5, top + 14), "#e3f0ff", 2)
    draw.line((400, 50, 400, 180), "#333333", 4)
    box(20, 150, 190, 10, "#7a5230")  # The shelf and its jars.
    for place, lid in enumerate(("red", "green", "orange", "purple")):
        box(32 + 44 * place, 112, 30, 38, "#dfeef2")
        box(32 + 44 * place, 104, 30, 8, lid)
    draw.ellipse((60, 340, 130, 420), "#2f9e44", "#333333", 2)  # A vase behind a box.
    box(84, 316, 22, 30, "#2f9e44")
    box(18, 375, 80, 65, "#c8a165")
    draw.ellipse((120, 462, 166, 508), "orange", "#333333", 2)
    box(220, 310, 330, 26, "#8b5a2b")  # The table, its books and a spilled glass.
    box(235, 336, 24, 165, "#8b5a2b")
    box(511, 336, 24, 165, "#8b5a2b")
    for level, colour in enumerate(("#1c4fa1", "red", "gold")):
        box(245 + 16 * level, 292 - 18 * level, 90, 18, colour)
    draw.polygon([(440, 290), (495, 280), (495, 310), (440, 308)], "#eaf6ff", "#333333", 2)
    draw.line([(490, 306), (553, 308), (557, 470)], "#4aa3e8", 6)
    draw.ellipse((490, 505, 600, 530), "#8ec5ee")
    draw.line((557, 470, 557, 512), "#4aa3e8", 6)
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
