"""Components that the tests share. Being in a module, they can be pickled."""

import enum
from dataclasses import dataclass, field
from typing import Annotated

import quoin


@dataclass
class Position:
    x: quoin.f32 = 0
    y: quoin.f32 = 0


@dataclass
class Velocity:
    x: quoin.f32 = 0
    y: quoin.f32 = 0


@dataclass
class Health:
    hp: quoin.i32 = 10
    alert: bool = False


class Mood(enum.IntEnum):
    CALM = 1
    ANGRY = 5


@dataclass
class Everything:
    small: quoin.u8 = 7
    large: quoin.u64 = 0
    real: float = 0.5
    mood: Mood = Mood.CALM
    friend: quoin.Entity | None = None
    word: str = "hi"
    at: Position = field(default_factory=lambda: Position(1, 2))
    size: Annotated[list[quoin.f32], quoin.Length(3)] = field(default_factory=lambda: [1, 2, 3])
    route: list[Position] = field(default_factory=list)
