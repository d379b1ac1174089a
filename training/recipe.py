"""The stages that lead to the five fold models."""

from random import Random

from training import stages
from training.corpus import FOLDS
from training.fit import Schedule, Stage
from training.pools import Pools
from training.pretrained import STUDENT, TEACHER


def by_fold(pools: Pools, shared: Stage, schedule: Schedule) -> list[Stage]:
    return [
        Stage(
            f"{shared.name}{fold}",
            shared.encoder,
            stages.final(pools, fold, Random(20 + fold)),
            schedule,
            shared,
        )
        for fold in FOLDS
    ]


def untaught(pools: Pools) -> list[Stage]:
    """From the labels alone, which is within reach of a CPU."""
    shared = Stage("untaught", STUDENT, stages.shared(pools, 1.4, Random(1)), Schedule(3e-4, 48))
    return by_fold(pools, shared, Schedule(8e-5, 32, frozen_layers=2))


def taught(pools: Pools) -> list[Stage]:
    """Each fold has its own teacher, so no model hears of the rows that it is scored on."""
    teacher = Stage("teacher", TEACHER, stages.shared(pools, 2, Random(1)), Schedule(3e-5, 128))
    teachers = by_fold(pools, teacher, Schedule(1.5e-5, 64))
    examples = stages.shared_with_teacher(pools, Random(2))
    shared = Stage("student", STUDENT, examples, Schedule(6e-4, 384, passes=3), teacher=teacher)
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
