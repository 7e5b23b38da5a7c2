"""Flat drawings that tell the makes apart. None is a maker's real emblem.

Each is a list of outlines in a square from -1 to 1, with their colours. "accent" stands for the
make's own.
"""

import numpy as np

from curation.synthetic.solids import Array, Paint, ellipse, rectangle

Ornament = list[tuple[Array, Paint]]

BLACK, CHROME, WHITE = (22, 23, 26), (215, 219, 224), (248, 248, 244)
LAMP, AMBER, RED, SKY = (255, 250, 215), (250, 170, 40), (205, 25, 30), (70, 160, 235)

_SQUARE = rectangle(-1, -1, 1, 1)
_DISC = ellipse(0, 0, 1)
_DIAMOND = ellipse(0, 0, 1.2, sides=4)

GRILLES: dict[str, Ornament] = {
    "twin": [
        (ellipse(x, 0, 0.48 * size, size), paint)
        for x in (-0.52, 0.52)
        for size, paint in ((1, CHROME), (0.8, BLACK))
    ],
    "bars": [
        (_SQUARE, BLACK),
        *((rectangle(-1, y, 1, y + 0.3), CHROME) for y in (-0.9, -0.15, 0.6)),
    ],
    "wing": [(np.array([(-1.1, 0.9), (0, 0.4), (1.1, 0.9), (0.5, -0.8), (-0.5, -0.8)]), BLACK)],
    "mouth": [(np.array([(-0.5, 1), (0.5, 1), (1.1, -2.4), (-1.1, -2.4)]), BLACK)],
    "slots": [(rectangle(x, -0.9, x + 0.14, 0.9), BLACK) for x in np.linspace(-1, 0.86, 8)],
}

LOGOS: dict[str, Ornament] = {
    "quarters": [
        (_DISC, WHITE),
        (rectangle(0, 0, 0.65, 0.65), "accent"),
        (rectangle(-0.65, -0.65, 0, 0), "accent"),
    ],
    "oval": [(ellipse(0, 0, 1.9, 1), WHITE), (ellipse(0, 0, 1.65, 0.8), "accent")],
    "square": [(_SQUARE, WHITE), (_SQUARE * 0.5, BLACK)],
    "diamond": [(_DIAMOND, WHITE), (_DIAMOND * 0.7, "accent")],
    "disc": [(_DISC * 1.2, BLACK), (_DISC * 0.95, "accent")],
}

# The right-hand lamp as one faces it; "lamp" is white at the front and red at the rear.
LAMPS: dict[str, Ornament] = {
    "rings": [
        (rectangle(-1, -0.7, 1, 0.7), BLACK),
        *((ellipse(x, 0, 0.42, 0.55), "lamp") for x in (-0.48, 0.48)),
    ],
    "blocks": [
        (_SQUARE, BLACK),
        (rectangle(-0.85, -0.8, 0.4, 0.8), "lamp"),
        (rectangle(0.5, -0.8, 0.9, 0.8), AMBER),
    ],
    "slits": [
        (np.array([(-1.1, -0.2), (1, 0.1), (1, 1), (-1.1, 0.5)]), BLACK),
        (np.array([(-0.95, 0), (0.9, 0.25), (0.9, 0.8), (-0.95, 0.35)]), "lamp"),
    ],
    "wedges": [
        (np.array([(-1.4, 0.9), (1, -1.1), (1, 1)]), BLACK),
        (np.array([(-0.9, 0.72), (0.85, -0.7), (0.85, 0.8)]), "lamp"),
    ],
    "round": [(ellipse(0, 0, 0.85, 1.1), BLACK), (ellipse(0, 0, 0.68, 0.88), "lamp")],
}

# On the doors, between the wheels; x runs to the car's front.
STRIPES: dict[str, Ornament] = {
    "slashes": [
        (np.array([(x, -1), (x + 0.22, -1), (x + 0.52, 1), (x + 0.3, 1)]), paint)
        for x, paint in zip((-0.5, -0.24, 0.02), (SKY, WHITE, RED), strict=True)
    ],
    "band": [(rectangle(-1, -0.7, 1, 0.3), WHITE), (rectangle(-1, -0.5, 1, 0.1), "accent")],
    "chequer": [
        (rectangle(i / 5 - 1, -j * 0.7, i / 5 - 0.8, 0.7 - j * 0.7), (WHITE, BLACK)[(i + j) % 2])
        for i in range(10)
        for j in range(2)
    ],
    "flash": [
        (np.array([(1, -0.8), (-1, -0.8), (-1, 0.9)]), WHITE),
        (np.array([(0.55, -0.65), (-0.94, -0.65), (-0.94, 0.6)]), "accent"),
    ],
    "roundel": [(ellipse(0, 0, 0.3, 1.05), BLACK), (ellipse(0, 0, 0.24, 0.85), "accent")],
}


def wheel(spokes: int, rim: Paint) -> Ornament:
    """A tyre with spokes or, with none, a hubcap."""
    parts: Ornament = [(_DISC, (34, 34, 37)), (_DISC * 0.68, rim)]
    for start in np.linspace(0, 2 * np.pi, spokes, endpoint=False):
        angles = start + np.array([0.3, 0, 0.3, 0.6]) * 2 * np.pi / spokes
        radii = np.array([0.2, 0.56, 0.6, 0.56])[:, None]
        parts.append((np.stack([np.cos(angles), np.sin(angles)], axis=1) * radii, BLACK))
    return [*parts, (_DISC * 0.16, (120, 124, 130))]
