"""Whether something is there."""

from askance.programs.picking import Picker
from askance.programs.scene import AMBIGUOUS, FALSE_PREMISE, NoAnswer, Scene
from askance.programs.skills.skill import Answers, Form, Skill, either, name_of, option
from askance.programs.steps import Find, Program, Step


class Presence(Skill):
    of_sets = True
    forms = (
        Form(
            "",
            (
                "Is there {a:an} in the picture?",
                "Can you see {a:an} in the picture?",
                "Does the picture show {a:an}?",
            ),
            weight=2,
        ),
        Form(
            "both",
            (
                "Can you see both {a:an} and {b:an}?",
                "Does the picture show both {a:an} and {b:an}?",
                "Is there {a:an} as well as {b:an} in the picture?",
            ),
            ("is there {a:an} and {b:an}",),
        ),
        Form(
            "which",
            (
                "Which is in the picture, {a:an} or {b:an}?",
                "Which can you see, {a:an} or {b:an}?",
                "Which of these appears in the picture: {a:an} or {b:an}?",
            ),
            naming=True,
        ),
        Form(
            "which",
            (
                "Which is in the picture: {a:an}, {b:an} or {c:an}?",
                "Which can you see: {a:an}, {b:an} or {c:an}?",
                "Which of these appears in the picture: {a:an}, {b:an} or {c:an}?",
            ),
            naming=True,
        ),
    )

    def answer(self, program: Program, scene: Scene) -> Answers:
        found = [_there(step, scene) for step in program.things]
        if program.way == "which":
            if sum(found) != 1:
                raise NoAnswer(AMBIGUOUS if any(found) else FALSE_PREMISE)
            return option(program.things, found.index(True))
        if not all(found):
            there = (step for step, yes in zip(program.things, found, strict=True) if yes)
            scene.idle |= {f"presence of {name_of(step)}" for step in there}
        return either(all(found))

    def things(self, picker: Picker, form: Form) -> tuple[Step, ...]:
        groups = list(picker.facts.groups)
        several = [group for group in groups if group.things[1:]]
        if form.size == 1 and several and (picker.chain or picker.random.random() < 0.6):
            return (picker.condition(Find(picker.group(several).name)),)
        wanted = [picker.random.random() < 0.5, True][: form.size]
        if form.naming:
            wanted = [True, False, False][: form.size]
        picker.random.shuffle(wanted)
        pools = ([group for group in groups if (group.there > 0) == yes] for yes in wanted)
        return tuple(Find(picker.group(pool).name) for pool in pools)

    def option(self, picker: Picker) -> Step:
        return Find(picker.group([g for g in picker.facts.groups if g.there < 0]).name)


def _there(step: Step, scene: Scene) -> bool:
    group = scene.group(name := name_of(step))
    if isinstance(step, Find):
        scene.evidence += group.things
        return scene.there(name)
    if group.there <= 0 or not (found := scene.all(step)):
        return bool(scene.count(step, name))
    scene.evidence += found
    # One that fits is enough, so the others matter only if it is the only one.
    for thing in group.things:
        if [thing] != found:
            scene.idle |= {f"{fact} of {scene.labels[thing]}" for fact in ("place", "colour")}
    return True
