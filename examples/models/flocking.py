"""The boids of Reynolds (1987).

Each flies at one speed, and steers towards those that it sees, away from those that are too close,
and the way that they all head. Flocks form with no leader.
"""

import numpy as np

import quoin


def flocking(count=400, sight=5, room=2, cohesion=0.03, separation=0.3, alignment=0.2, seed=0):
    world, size = quoin.World(seed), 4 * count**0.5
    world.component("Position", "x: f64, y: f64")
    world.component("Heading", "x: f64, y: f64")
    world.component("Crowd", "near: i32")
    world.space("Position", wrap=(size, size))
    angle, at = (
        world.random().uniform(0, 2 * np.pi, count),
        world.random().uniform(0, size, (count, 2)),
    )
    world.spawn_many(count, "Crowd", Position=at, Heading={"x": np.cos(angle), "y": np.sin(angle)})

    @world.system("mut Position Heading")
    def fly(boids, dt):
        pairs = world.pairs("Position", sight)
        heading = world.get_many(pairs.entities, "Heading").matrix
        pull = cohesion - separation * (pairs.distance < room)
        heading = heading + pairs.mean(
            pull[:, None] * pairs.offset + alignment * heading[pairs.target]
        )
        heading /= np.linalg.norm(heading, axis=1, keepdims=True)
        world.set_many(pairs.entities, Heading=heading, Crowd={"near": pairs.count})
        boids.update(".x = (.x + Heading.x) % $size, .y = (.y + Heading.y) % $size", size=size)

    headings = world.query("Heading")
    return quoin.Recorder(
        world,
        neighbours=("Crowd", "mean(Crowd.near)"),
        order=lambda world: np.hypot(*headings.arrays()["Heading"].matrix.mean(axis=0)),
    )


if __name__ == "__main__":
    from figure import figure

    with figure(flocking(), steps=150) as (world, ax):
        quoin.plot_space(world, "Position", arrows="Heading", color="Crowd.near", ax=ax)
