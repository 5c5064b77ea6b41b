"""The parts of an observation that are not cards, as inputs of a size that suits a network."""

from collections.abc import Iterator, Sequence

import numpy as np

from kaartspel.agents.features.recipes import CardRecipe, parts_named
from kaartspel.envs.jit import entry
from kaartspel.envs.layout import Layout, Part

FEW = 8  # A number with no more values than this above its lowest gets an input for each.
SMALL = (1, 2, 3, 4)  # Any other number gets one for each of these.
FAR = 5  # A counter that has come this far, or has this far to go, counts as just that.
LARGEST = 4  # No input goes further from zero than about this.
_BYTES = np.arange(256).astype(np.int8).astype(np.float32)  # Every value, by its bits.
Term = tuple[int, np.ndarray]  # A place in the observation, and what each value there adds.


def seats_of(layout: Layout, part: Part) -> list[tuple[str, int, int]]:
    """The name, place and size of each seat's stretch of `part`, or of the whole part."""
    first, size = layout.dtype.fields[part.name][1], layout.dtype[part.name].itemsize  # type: ignore[index]
    if not part.by_seat:
        return [(part.name, first, size)]
    size //= part.shape[0]
    return [(f"{part.name} {seat}", first + seat * size, size) for seat in range(part.shape[0])]


class Numbers:
    """Turns `parts` into the last columns of a table, which have these `names`.

    A counter in the recipe's `limits` is read up to `FAR`, and its limit as how far off that is. So
    what is learned under a low limit also holds near a high one, which training seldom reaches.
    """

    def __init__(self, layout: Layout, parts: Sequence[Part], recipe: CardRecipe) -> None:
        self._layout, self._limits = layout, recipe.limits
        parts_named(layout, [*recipe.limits, *recipe.limits.values()])  # They have to be there.
        inputs = dict(it for part in parts for it in _inputs(layout, part, recipe.round_scale))
        self.names = list(inputs)
        terms = [(i - len(inputs), *term) for i, it in enumerate(inputs.values()) for term in it]
        self._columns, self._places = (np.array([it[i] for it in terms], np.int64) for i in (0, 1))
        self._tables = np.array([it[2] for it in terms], np.float32).reshape(-1, len(_BYTES))

    def fill(self, observations: np.ndarray, out: np.ndarray) -> None:
        """Add to columns that hold zeros."""
        if self._limits:
            named = self._layout.named(observations := observations.copy())
            for counter, limit in self._limits.items():
                named[limit] = np.minimum(named[limit] - named[counter], FAR)
                named[counter] = np.minimum(named[counter], FAR)
        _add_terms(observations.view(np.uint8), self._columns, self._places, self._tables, out)


def _inputs(layout: Layout, part: Part, round_scale: float) -> Iterator[tuple[str, list[Term]]]:
    step = 2 if part.holds == "wide" else 1
    for stem, first, size in seats_of(layout, part):
        for place in range(first, first + size, step):
            name = stem if size == step else f"{stem}[{(place - first) // step}]"
            if part.holds == "wide":
                unit = 2 * round_scale
                hundreds = (100 * _BYTES / unit).clip(-LARGEST, LARGEST)
                yield name, [(place, hundreds), (place + 1, _BYTES / unit)]
            elif part.holds == "choice" or part.high - part.low <= FEW:
                for value in range(part.low, part.high + 1):
                    if value or part.high - part.low > 1:
                        yield f"{name} is {value}", [(place, np.equal(_BYTES, value))]
            else:  # The first input tells large amounts apart, and the others small ones.
                yield name, [(place, np.arcsinh(_BYTES / 4) / 2)]
                yield f"{name}, small", [(place, np.sign(_BYTES) * 2 / (1 + np.abs(_BYTES)))]
                for value in SMALL:
                    yield f"{name} is {value}", [(place, np.equal(_BYTES, value))]


@entry
def _add_terms(
    observations: np.ndarray,
    columns: np.ndarray,
    places: np.ndarray,
    tables: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(out)):
        for term in range(len(columns)):
            out[row, columns[term]] += tables[term, observations[row, places[term]]]
