"""The stages that lead to the five fold models."""

from random import Random

from training import stages
from training.corpus import FOLDS
from training.fit import Schedule, Stage
from training.pools import Pools
from training.pretrained import STUDENT, TEACHER, Pretrained


def from_labels(
    pools: Pools, name: str, encoder: Pretrained, first: Schedule, last: Schedule
) -> list[Stage]:
    shared = Stage(name, encoder, stages.shared(pools, Random(1)), first)
    return [
        Stage(f"{name}{fold}", encoder, stages.final(pools, fold, Random(20 + fold)), last, shared)
        for fold in FOLDS
    ]


def untaught(pools: Pools) -> list[Stage]:
    """Less accurate, but within reach of a CPU."""
    return from_labels(pools, "untaught", STUDENT, Schedule(3e-4, 48), Schedule(8e-5, 32))


def taught(pools: Pools) -> list[Stage]:
    """Each fold has its own teacher, so no model hears of the rows that it is scored on."""
    teachers = from_labels(pools, "teacher", TEACHER, Schedule(3e-5, 128), Schedule(1.5e-5, 64))
    examples = stages.shared_with_teacher(pools, Random(2))
    schedule = Schedule(6e-4, 384, passes=3)
    shared = Stage("student", STUDENT, examples, schedule, teacher=teachers[0].parent)
    return [
        Stage(
            f"student{fold}",
            STUDENT,
            stages.final_with_teacher(pools, fold, Random(30 + fold)),
            Schedule(2e-4, 256, passes=2),
            shared,
            teachers[fold],
        )
        for fold in FOLDS
    ]
