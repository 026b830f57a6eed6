"""The kinds of question. To add one, write its file and list it here."""

from askance.programs.skills.attribute import Attribute
from askance.programs.skills.between import Between
from askance.programs.skills.count import Count
from askance.programs.skills.extreme import Extreme
from askance.programs.skills.height import Height
from askance.programs.skills.larger import Larger
from askance.programs.skills.more import More
from askance.programs.skills.nearest import Closest
from askance.programs.skills.neighbour import Neighbour
from askance.programs.skills.order import Order
from askance.programs.skills.presence import Presence
from askance.programs.skills.same import Same
from askance.programs.skills.side import Side
from askance.programs.skills.skill import Skill

SKILLS: dict[str, Skill] = {
    "presence": Presence(),
    "side": Side(),
    "order": Order(),
    "height": Height(),
    "between": Between(),
    "nearest": Closest(),
    "neighbour": Neighbour(),
    "extreme": Extreme(),
    "larger": Larger(),
    "count": Count(),
    "more": More(),
    "attribute": Attribute(),
    "same": Same(),
}
