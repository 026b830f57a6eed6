"""An image's findings as the store holds them, in any released format."""

import json
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from askance.facts.instruments import ONE_SIDE
from askance.facts.records import Facts, Group, Thing
from askance.recipes.records import Findings
from askance.runs.store import Store

FINDINGS = TypeAdapter(Findings)


def read_findings(stored: str, store: Store) -> Findings:
    try:
        found = FINDINGS.validate_json(stored)
    except ValidationError as error:
        raise store.damaged(error.errors()[0]["msg"]) from None
    if store.format == 1 and (places := json.loads(stored)["scene"].get("places")):
        return replace(found, scene=replace(found.scene, measured=_from_sides(places)))
    return found


def _from_sides(places: dict[str, float]) -> Facts:
    """Format 1 knew only how much more a thing is in the right half than in the left."""

    def group(name: str, lead: float) -> Group:
        box = (0.58, 0, 0.98, 1) if lead > 0 else (0.02, 0, 0.42, 1)
        return Group(name, 1, "probes", things=(Thing(name, box, abs(lead) / ONE_SIDE, "crops"),))

    return Facts(tuple(group(*place) for place in places.items()))
