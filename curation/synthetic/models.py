"""The synthetic cars: a shape for each model, and a family look for each make."""

from dataclasses import dataclass

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Shape:
    """In metres. x runs forward from the car's middle, and heights are above the road."""

    length: float
    width: float
    wheel: float
    """The wheels' radius."""
    nose: float
    """The height of the bonnet's front edge."""
    belt: float
    """The height at which the windows start."""
    roof: float
    cabin: tuple[float, float]
    """x of the cabin's rear and front at the belt."""
    top: tuple[float, float]
    """The same at the roof."""
    windows: int
    """On each side."""
    corner: float = 0.3
    """The radius of the body's corners, seen from above."""
    crown: float = 0.05
    """How far the roof bulges."""
    extra: str | None = None
    """One of "bed", "spoiler", "spare", "rails" and "sunroof"."""


@dataclass(frozen=True)
class Look:
    """What a make's models share. The names are keys of the tables in `ornaments`."""

    grille: str
    logo: str
    lamps: str
    stripe: str
    spokes: int
    rim: Colour
    accent: Colour


@dataclass(frozen=True)
class Model:
    make: str
    model: str
    body: str
    year: int
    shape: Shape
    look: Look


_LOOKS = {
    "BMW": Look("twin", "quarters", "rings", "slashes", 10, (225, 228, 232), (70, 160, 235)),
    "Ford": Look("bars", "oval", "blocks", "band", 6, (190, 194, 200), (20, 60, 170)),
    "Honda": Look("wing", "square", "slits", "chequer", 5, (225, 180, 60), (245, 245, 245)),
    "Toyota": Look("mouth", "diamond", "wedges", "flash", 3, (215, 60, 50), (215, 35, 40)),
    "Volkswagen": Look("slots", "disc", "round", "roundel", 0, (245, 242, 230), (250, 205, 50)),
}

# fmt: off
_SHAPES = {
    ("BMW", "3 Series", "Sedan", 2012):
        Shape(4.6, 1.80, .33, .78, .92, 1.34, (-1.65, .70), (-1.05, .10), 2, extra="sunroof"),
    ("BMW", "X5", "SUV", 2007):
        Shape(4.8, 1.96, .42, 1.04, 1.20, 1.74, (-2.25, .95), (-1.85, .35), 3, extra="rails"),
    ("Ford", "F-150", "Regular Cab", 2012):
        Shape(5.4, 2.02, .44, 1.18, 1.26, 1.92, (-.35, 1.35), (-.25, .85), 1, .16, extra="bed"),
    ("Ford", "Focus", "Wagon", 2007):
        Shape(4.5, 1.74, .31, .74, .92, 1.42, (-2.12, 1.20), (-1.85, .35), 3, extra="rails"),
    ("Honda", "Civic", "Coupe", 2012):
        Shape(4.3, 1.78, .31, .70, .85, 1.20, (-1.50, 1.05), (-.55, .10), 1, extra="spoiler"),
    ("Honda", "Odyssey", "Minivan", 2012):
        Shape(5.0, 1.96, .34, .84, 1.10, 1.88, (-2.40, 1.85), (-2.25, .95), 4),
    ("Toyota", "Camry", "Sedan", 2012):
        Shape(4.9, 1.82, .32, .78, .95, 1.43, (-1.55, 1.15), (-.85, .40), 2),
    ("Toyota", "RAV4", "SUV", 2012):
        Shape(4.1, 1.80, .39, 1.00, 1.13, 1.74, (-1.95, .85), (-1.82, .45), 2, .2, extra="spare"),
    ("Volkswagen", "Beetle", "Hatchback", 2012):
        Shape(3.8, 1.70, .33, .74, 1.00, 1.44, (-1.40, .85), (-.70, .40), 2, .42, crown=.16),
    ("Volkswagen", "Golf", "Hatchback", 2012):
        Shape(3.9, 1.76, .31, .78, .92, 1.44, (-1.85, .95), (-1.45, .30), 2, .22),
}
# fmt: on

MODELS = tuple(Model(*name, shape, _LOOKS[name[0]]) for name, shape in _SHAPES.items())

UNKNOWN = Model(
    "Zorblax",
    "Quasar",
    "Van",
    2012,
    Shape(3.4, 1.6, 0.28, 0.9, 1.05, 1.9, (-1.6, 1.45), (-1.5, 1.1), 3),
    Look("slots", "diamond", "rings", "band", 4, (90, 200, 120), (90, 200, 120)),
)
"""A make that no taxonomy knows."""
